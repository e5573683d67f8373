# RUN: %python %s
"""Programs on which upstream's bufferization, left to itself, writes where it must not."""

import numpy as np

from support.running.compiled_functions import CompiledFunctions

T = "tensor<4xf32>"
X = np.float32([1, 2, 4, 8])


def double(value):
    return f"linalg.add ins({value}, {value} : {T}, {T}) outs({value} : {T}) -> {T}"


# Each body gives %a and %b. %n is 2, which the compiler can't tell.
CASES = {
    "a loop yields one tensor twice": (
        f"""%p, %b = scf.for %i = %c0 to %n step %c1 iter_args(%u = %x, %v = %x) -> ({T}, {T}) {{
              %s = arith.addf %u, %v : {T}
              scf.yield %s, %s : {T}, {T}
            }}
            %a = {double("%p")}""",
        (8 * X, 4 * X),
    ),
    "a loop yields a tensor and a view of it": (
        f"""%p, %q = scf.for %i = %c0 to %n step %c1 iter_args(%u = %x, %v = %square)
                -> ({T}, tensor<2x2xf32>) {{
              %s = arith.addf %u, %u : {T}
              %t = tensor.expand_shape %s [[0, 1]] output_shape [2, 2] : {T} into tensor<2x2xf32>
              scf.yield %s, %t : {T}, tensor<2x2xf32>
            }}
            %a = {double("%p")}
            %b = tensor.collapse_shape %q [[0, 1]] : tensor<2x2xf32> into {T}""",
        (8 * X, 4 * X),
    ),
    "a loop yields a view from outside": (
        f"""%both = tensor.expand_shape %x [[0, 1]] output_shape [2, 2] : {T} into tensor<2x2xf32>
            %last = scf.for %i = %c0 to %n step %c1 iter_args(%u = %square) -> tensor<2x2xf32> {{
              %s = linalg.add ins(%u, %u : tensor<2x2xf32>, tensor<2x2xf32>)
                  outs(%u : tensor<2x2xf32>) -> tensor<2x2xf32>
              %e = tensor.extract %s[%c0, %c0] : tensor<2x2xf32>
              %fine = arith.cmpf ord, %e, %e : f32
              cf.assert %fine, "a use of the sum"
              scf.yield %both : tensor<2x2xf32>
            }}
            %changed = tensor.insert %second into %both[%c0, %c0] : tensor<2x2xf32>
            %a = tensor.collapse_shape %changed [[0, 1]] : tensor<2x2xf32> into {T}
            %b = arith.negf %x : {T}""",
        ([2, 2, 4, 8], -X),
    ),
    "a while loop yields an input": (
        f"""%i, %a = scf.while (%j = %c0, %u = %x) : (index, {T}) -> (index, {T}) {{
              %s = {double("%u")}
              %more = arith.cmpi ult, %j, %n : index
              scf.condition(%more) %j, %s : index, {T}
            }} do {{
            ^bb0(%j: index, %v: {T}):
              %k = arith.addi %j, %c1 : index
              scf.yield %k, %x : index, {T}
            }}
            %b = arith.negf %x : {T}""",
        (2 * X, -X),
    ),
    "a switch yields an input": (
        f"""%s = scf.index_switch %n -> {T}
            case 1 {{
              %t = arith.negf %x : {T}
              scf.yield %t : {T}
            }}
            default {{ scf.yield %x : {T} }}
            %a = {double("%s")}
            %b = arith.negf %x : {T}""",
        (2 * X, -X),
    ),
    "a switch looks at all of its index": (
        f"""%far = arith.constant 4294967296 : index
            %k = arith.addi %n, %far : index
            %b = arith.negf %x : {T}
            %a = scf.index_switch %k -> {T}
            case 2 {{ scf.yield %b : {T} }}
            default {{ scf.yield %x : {T} }}""",
        (X, -X),
    ),
    "a loop of jumps writes to what it started from": (
        f"""%b = arith.negf %x : {T}
            cf.br ^turn(%c0, %b : index, {T})
          ^turn(%i: index, %a: {T}):
            %more = arith.cmpi ult, %i, %n : index
            cf.cond_br %more, ^body, ^end
          ^body:
            %s = {double("%a")}
            %j = arith.addi %i, %c1 : index
            cf.br ^turn(%j, %s : index, {T})
          ^end:""",
        (-4 * X, -X),
    ),
    "a loop's body writes to the empty tensor that the loop starts from": (
        f"""%empty = tensor.empty() : {T}
            %c4 = arith.constant 4 : index
            %a = scf.for %i = %c0 to %c4 step %c1 iter_args(%u = %empty) -> {T} {{
              %y, %s = norm.scale_shift.into %x bias(%x) skip(%x) outs(%empty, %empty)
                  {{return_sum = true}} : ({T}, {T}, {T}, {T}, {T}) -> ({T}, {T})
              %e = tensor.extract %s[%i] : {T}
              %v = tensor.insert %e into %u[%i] : {T}
              scf.yield %v : {T}
            }}
            %b = arith.negf %x : {T}""",
        (2 * X, -X),
    ),
    "a forall swaps its two tensors": (
        f"""%y = arith.negf %x : {T}
            %a, %b = scf.forall (%i) in (4) shared_outs(%u = %x, %v = %y) -> ({T}, {T}) {{
              %p = tensor.extract_slice %u[%i] [1] [1] : {T} to tensor<1xf32>
              %q = tensor.extract_slice %v[%i] [1] [1] : {T} to tensor<1xf32>
              scf.forall.in_parallel {{
                tensor.parallel_insert_slice %q into %u[%i] [1] [1] : tensor<1xf32> into {T}
                tensor.parallel_insert_slice %p into %v[%i] [1] [1] : tensor<1xf32> into {T}
              }}
            }}""",
        (-X, X),
    ),
    "two ops write only a part of their destination": (
        f"""%half = tensor.extract_slice %x[2] [2] [1] : {T} to tensor<2xf32>
            %a = linalg.generic {{iterator_types = ["parallel"],
                indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (2 * i)>]}}
                ins(%half : tensor<2xf32>) outs(%x : {T}) {{
              ^bb0(%in: f32, %out: f32):
                linalg.yield %in : f32
            }} -> {T}
            %rows = tensor.expand_shape %x [[0, 1]] output_shape [2, 2] : {T} into tensor<2x2xf32>
            %nines = arith.constant dense<9.0> : vector<2xf32>
            %p = vector.transfer_write %nines, %rows[%c0, %c0] : vector<2xf32>, tensor<2x2xf32>
            %b = tensor.collapse_shape %p [[0, 1]] : tensor<2x2xf32> into {T}""",
        ([4, 2, 8, 8], [9, 9, 4, 8]),
    ),
    "a concatenation of fills has a dynamic type": (
        f"""%empty = tensor.empty() : tensor<2xf32>
            %half = linalg.fill ins(%second : f32) outs(%empty : tensor<2xf32>) -> tensor<2xf32>
            %p = tensor.concat dim(0) %half, %half : (tensor<2xf32>, tensor<2xf32>) -> tensor<?xf32>
            %q = norm.scale_shift %p bias(%x) : (tensor<?xf32>, {T}) -> tensor<?xf32>
            %a = tensor.cast %q : tensor<?xf32> to {T}
            %b = arith.negf %x : {T}""",
        (X + 2, -X),
    ),
    # Upstream's time would double with each of these.
    "40 nested loops": (
        "%t0 = arith.negf %x : tensor<4xf32>\n%once = arith.subi %n, %c1 : index\n"
        + "".join(
            f"%r{i} = scf.for %i{i} = %c0 to %once step %c1 "
            f"iter_args(%t{i + 1} = %t{i}) -> {T} {{\n"
            for i in range(40)
        )
        + f"%r40 = {double('%t40')}\n"
        + "".join(f"scf.yield %r{i} : {T} }}\n" for i in range(40, 0, -1))
        + f"%a = {double('%r0')}\n%b = arith.negf %t0 : {T}",
        (-4 * X, X),
    ),
    "40 loops in a row, inside another": (
        f"%a = scf.for %i = %c1 to %n step %c1 iter_args(%t0 = %x) -> {T} {{\n"
        + "".join(
            f"""%t{i + 1} = scf.for %j = %c1 to %n step %c1 iter_args(%u = %t{i}) -> {T} {{
                  %s = {double("%u")}
                  scf.yield %s : {T}
                }}\n"""
            for i in range(40)
        )
        + f"scf.yield %t40 : {T} }}\n%b = arith.negf %x : {T}",
        (2.0**40 * X, -X),
    ),
}


def function(body):
    return f"""func.func @f(%x: {T}) -> ({T}, {T}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %square = arith.constant dense<0.0> : tensor<2x2xf32>
      %second = tensor.extract %x[%c1] : {T}
      %two = arith.fptosi %second : f32 to i32
      %n = arith.index_cast %two : i32 to index
      {body}
      return %a, %b : {T}, {T}
    }}\n"""


compiled = CompiledFunctions([function(body) for body, _ in CASES.values()], "")
for index, (name, (_, right)) in enumerate(CASES.items()):
    print(name, flush=True)
    np.testing.assert_array_equal(compiled.call_for_all(index, [X]), right)
