# The Python package needs an interpreter that was built with the sanitizers.
# UNSUPPORTED: sanitizers
# RUN: %python %s
"""A wrong size, index or divisor stops the call, also where no check before the call sees it."""

import tempfile
from pathlib import Path

import norm_mlir
import numpy as np

from support.running.compiled_functions import UnoptimizedRunner
from support.running.guarded_buffer import GuardedBuffer
from support.running.runners import RunError

T = "tensor<?xf32>"
TOO_LARGE = "sizes and their product must lie between 0 and 2\\^48"
# Each gives %s from %t, which has 4 elements, and from %b and %k. Then come a length of %b and a
# value of %k that fit, some that don't, and the message.
CASES = [
    (
        f"%s = linalg.add ins(%t, %b : {T}, {T}) outs(%t : {T}) -> {T}",
        [(4, 0), (2, 0), (5, 0)],
        "line 7: the sizes of linalg.add's operands must agree",
    ),
    (f"%s = arith.addf %t, %b : {T}", [(4, 0), (0, 0)], "operands must agree"),
    (
        f"""%w = arith.constant dense<1.0> : tensor<3xf32>
            %s = linalg.conv_1d ins(%b, %w : {T}, tensor<3xf32>) outs(%t : {T}) -> {T}""",
        [(6, 0), (5, 0)],
        "operands must agree",
    ),
    (
        f"""%e = tensor.extract %b[%k] : {T}
            %s = tensor.insert %e into %t[%i] : {T}""",
        [(3, 2), (3, 3), (3, -1), (0, 0)],
        "an index must lie inside its tensor",
    ),
    (
        f"%s = tensor.insert %zero into %t[%k] : {T}",
        [(1, 3), (1, 4), (1, -1)],
        "an index must lie inside its tensor",
    ),
    (
        f"""%p = tensor.extract_slice %b[%k] [2] [2] : {T} to tensor<2xf32>
            %s = tensor.insert_slice %p into %t[%i] [2] [1] : tensor<2xf32> into {T}""",
        [(4, 1), (4, 2), (4, -1)],
        "a slice must lie inside its tensor",
    ),
    (
        f"""%p = tensor.extract_slice %b[0] [%k] [1] : {T} to {T}
            %s = tensor.insert_slice %p into %t[0] [%k] [1] : {T} into {T}""",
        [(0, 0), (9, 5), (2, 3), (4, -1)],
        "a slice must lie inside its tensor",
    ),
    (
        f"%s = tensor.insert_slice %b into %t[0] [%k] [1] : {T} into {T}",
        [(3, 3), (2, 3), (4, 3)],
        "a tensor must have the sizes of the place that it is put in",
    ),
    (
        f"""%p = tensor.cast %b : {T} to tensor<3xf32>
            %q = norm.rms_norm %p : (tensor<3xf32>) -> tensor<3xf32>
            %s = tensor.insert_slice %q into %t[%i] [3] [1] : tensor<3xf32> into {T}""",
        [(3, 0), (2, 0)],
        "a cast gives an axis a static size that it doesn't have",
    ),
    (
        f"""%p = tensor.expand_shape %b [[0, 1]] output_shape [%k, 2] : {T} into tensor<?x2xf32>
            %e = tensor.extract %p[%i, %i] : tensor<?x2xf32>
            %s = tensor.insert %e into %t[%i] : {T}""",
        [(4, 2), (2, 2)],
        "a reshape must keep the number of elements",
    ),
    (
        f"""%list = tensor.from_elements %k, %c2 : tensor<2xindex>
            %p = tensor.reshape %b(%list) : ({T}, tensor<2xindex>) -> tensor<?x?xf32>
            %e = tensor.extract %p[%i, %i] : tensor<?x?xf32>
            %s = tensor.insert %e into %t[%i] : {T}""",
        [(4, 2), (2, 2)],
        "a reshape must keep the number of elements",
    ),
    (
        f"""%p = tensor.generate %k {{ ^bb0(%j: index): tensor.yield %zero : f32 }} : {T}
            %q = norm.rms_norm %p : ({T}) -> {T}
            %e = tensor.extract %q[%i] : {T}
            %s = tensor.insert %e into %t[%i] : {T}""",
        [(1, 2), (1, -1)],
        TOO_LARGE,
    ),
    (
        f"""%p = tensor.extract_slice %b[0] [%k] [1] : {T} to {T}
            %s = norm.scale_shift %t bias(%p) : ({T}, {T}) -> {T}""",
        [(4, 4), (2, 4)],
        "a slice must lie inside its tensor",
    ),
    (
        f"""%p = tensor.extract_slice %b[0] [9] [%k] : {T} to tensor<9xf32>
            %q = norm.rms_norm %p : (tensor<9xf32>) -> tensor<9xf32>
            %e = tensor.extract %q[%i] : tensor<9xf32>
            %s = tensor.insert %e into %t[%i] : {T}""",
        [(17, 2), (17, 1 << 61)],
        "a slice must lie inside its tensor",
    ),
    *(
        (
            f"""%s = linalg.generic {{iterator_types = ["parallel"],
                    indexing_maps = [affine_map<(j) -> ({index})>, affine_map<(j) -> (j)>]}}
                    ins(%b : {T}) outs(%t : {T}) {{
                  ^bb0(%in: f32, %out: f32):
                    linalg.yield %in : f32
                }} -> {T}""",
            [(length, 0), (length - 1, 0)],
            "operands must agree",
        )
        for index, length in [("j mod 3", 3), ("3 - j", 4), ("j floordiv 2 + j mod 2 * 2", 4)]
    ),
    *(
        (
            f"{op}\n%s = norm.scale_shift %t bias(%p) : ({T}, tensor<4xf32>) -> {T}",
            [(2, 0), (1, 0)],
            message,
        )
        for op, message in [
            (f"%p = tensor.concat dim(0) %b, %b : ({T}, {T}) -> tensor<4xf32>", "concatenation"),
            (
                f"%p = tosa.concat %b, %b {{axis = 0 : i32}} : ({T}, {T}) -> tensor<4xf32>",
                "concatenation",
            ),
            (
                f"""%p = tensor.pad %b low[1] high[1]
                    {{ ^bb0(%j: index): tensor.yield %zero : f32 }} : {T} to tensor<4xf32>""",
                "a padded tensor",
            ),
        ]
    ),
    (
        f"""%p = tensor.expand_shape %b [[0, 1]] output_shape [%k, %k] : {T} into tensor<?x?xf32>
            %e = tensor.extract %p[%i, %i] : tensor<?x?xf32>
            %s = tensor.insert %e into %t[%i] : {T}""",
        [(4, 2), (4, -2), (0, 1 << 32)],
        TOO_LARGE,
    ),
    (
        f"""%empty = tensor.empty(%k, %k) : tensor<?x?xf32>
            %p = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x?xf32>) -> tensor<?x?xf32>
            %q = norm.rms_norm %p : (tensor<?x?xf32>) -> tensor<?x?xf32>
            %e = tensor.extract %q[%i, %i] : tensor<?x?xf32>
            %s = tensor.insert %e into %t[%i] : {T}""",
        [(1, 2), (1, 1 << 32)],
        TOO_LARGE,
    ),
    (
        f"""%column = tensor.expand_shape %b [[0, 1]] output_shape [%c2, 1]
                : {T} into tensor<?x1xf32>
            %j = tensor.dim %column, %k : tensor<?x1xf32>
            %s = tensor.insert %zero into %t[%j] : {T}""",
        [(2, 1), (2, 2)],
        "an axis must be below its tensor's rank",
    ),
    *(
        (
            f"{op}\n%s = tensor.insert %zero into %t[%j] : {T}",
            [(1, 1), (1, 0)],
            "an integer must not be divided by zero",
        )
        for op in [
            "%j = affine.apply affine_map<(d)[s] -> (d floordiv s)>(%i)[%k]",
            "%j = index.divs %i, %k",
            """%all = vector.broadcast %k : index to vector<2x2xindex>
               %ones = vector.from_elements %i, %i, %c1, %c1 : vector<2x2xindex>
               %q = arith.divsi %ones, %all : vector<2x2xindex>
               %j = vector.extract %q[1, %i] : index from vector<2x2xindex>""",
        ]
    ),
    *(
        (
            f"""%mask = vector.create_mask %k : vector<4xi1>
                {op}
                %s = vector.transfer_write %v, %t[%c0] : vector<4xf32>, {T}""",
            [(3, 3), (3, 4)],
            "an index must lie inside its tensor",
        )
        for op in [
            f"""%v = vector.transfer_read %b[%c0], %zero, %mask {{in_bounds = [true]}}
                : {T}, vector<4xf32>""",
            f"""%zeros = vector.broadcast %zero : f32 to vector<4xf32>
                %steps = arith.constant dense<[0, 1, 2, 3]> : vector<4xi32>
                %v = vector.gather %b[%c0] [%steps], %mask, %zeros
                    : {T}, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>""",
        ]
    ),
    *(
        (
            f"""%least = arith.constant -9223372036854775808 : index
                %q = arith.{op} %least, %k : index
                %bit = arith.andi %q, %c1 : index
                %s = tensor.insert %zero into %t[%bit] : {T}""",
            [(1, 1), (1, k)],
            message,
        )
        for op, k, message in [
            ("divui", 0, "an integer must not be divided by zero"),
            ("floordivsi", 0, "an integer must not be divided by zero"),
            ("remsi", -1, "the quotient of two integers must fit their type"),
        ]
    ),
    (
        f"""%v = vector.transfer_read %b[%k], %zero {{in_bounds = [true]}} : {T}, vector<2xf32>
            %s = vector.transfer_write %v, %t[%k] : vector<2xf32>, {T}""",
        [(5, 3), (4, 3), (4, -1)],
        "an index must lie inside its tensor",
    ),
]


def in_a_loop(ops):
    return f"""func.func @main(%a: {T}, %b: {T}, %k: index) -> {T} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %zero = arith.constant 0.0 : f32
      %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%t = %a) -> {T} {{
        {ops}
        scf.yield %s : {T}
      }}
      return %r : {T}
    }}"""


for ops, ((length, k), *misfits), message in CASES:
    print(ops, flush=True)
    function = norm_mlir.compile(in_a_loop(ops))
    assert np.isfinite(function(np.ones(4, "f"), np.ones(length, "f"), k)).all()
    for length, k in misfits:
        with np.testing.assert_raises_regex(norm_mlir.Error, message):
            function(np.ones(4, "f"), np.ones(length, "f"), k)

# Through the plain C interface, only the compiled code can notice a result that is too short.
for body in [f"%y = norm.rms_norm %x : ({T}) -> {T}\nreturn %y : {T}", f"return %x : {T}"]:
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "module.mlir")
        module.write_text(f"func.func @f(%x: {T}) -> {T} {{\n{body}\n}}")
        runner = UnoptimizedRunner(module)
    runner.call("f", [GuardedBuffer((n,), "f") for n in (9, 9)])
    with np.testing.assert_raises_regex(RunError, "SIGABRT"):
        runner.call("f", [GuardedBuffer((n,), "f") for n in (9, 8)])
