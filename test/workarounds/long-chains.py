# RUN: %python %s
"""A long chain of ops in place is cut into short ones, at the cost of one whole copy at most."""

import re
import subprocess

WHOLE, ROW = "tensor<200x8xf32>", "tensor<1x8xf32>"
STEPS = 200
CHAIN = "".join(
    f"""%row{i} = tensor.extract_slice %t{i}[{i}, 0] [1, 8] [1, 1] : {WHOLE} to {ROW}
        %y{i} = norm.rms_norm.into %row{i} outs(%row{i}) : ({ROW}, {ROW}) -> {ROW}
        %t{i + 1} = tensor.insert_slice %y{i} into %t{i}[{i}, 0] [1, 8] [1, 1] : {ROW} into {WHOLE}
    """
    for i in range(STEPS)
)
LOOP = f"""%c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %r = scf.for %i = %c0 to %n step %c1 iter_args(%t0 = %x) -> {WHOLE} {{
      {CHAIN}
      scf.yield %t{STEPS} : {WHOLE}
    }}
    return %r : {WHOLE}"""
# The last op may not overwrite the buffer that the chain starts in.
SHARED = f"""%t0 = arith.negf %x : {WHOLE}
    {CHAIN}
    %other = linalg.add ins(%x, %x : {WHOLE}, {WHOLE}) outs(%t0 : {WHOLE}) -> {WHOLE}
    %r = arith.addf %t{STEPS}, %other : {WHOLE}
    return %r : {WHOLE}"""
STRAIGHT = f"%t0 = arith.negf %x : {WHOLE}\n{CHAIN}return %t{STEPS} : {WHOLE}"
WHILES = f"%t0 = arith.negf %x : {WHOLE}\n" + "".join(
    f"""%t{i + 1} = scf.while (%u = %t{i}) : ({WHOLE}) -> {WHOLE} {{
          %first = tensor.extract %u[%n, %n] : {WHOLE}
          %more = arith.cmpf uno, %first, %first : f32
          scf.condition(%more) %u : {WHOLE}
        }} do {{
        ^bb0(%v: {WHOLE}):
          %y = norm.rms_norm.into %v outs(%v) : ({WHOLE}, {WHOLE}) -> {WHOLE}
          scf.yield %y : {WHOLE}
        }}\n"""
    for i in range(20)
)


def opt(source, *flags):
    return subprocess.check_output(["norm-opt", *flags], input=source, text=True)


for body, copies in [(STRAIGHT, 0), (LOOP, 0), (SHARED, 1), (f"{WHILES}return %t20 : {WHOLE}", 0)]:
    source = f"func.func @f(%x: {WHOLE}, %n: index) -> {WHOLE} {{\n{body}\n}}"
    cut = opt(source, "--convert-elementwise-to-linalg", "--norm-separate-buffers")
    longest = max(part.count("insert_slice") for part in cut.split("bufferization.to_tensor"))
    assert longest <= 48, longest
    flags = "bufferize-function-boundaries allow-return-allocs-from-loops"
    flags += " function-boundary-type-conversion=identity-layout-map"
    buffers = opt(cut, f"--one-shot-bufferize={flags}", "--cse", "--canonicalize")
    whole_copies = re.findall(r"memref.copy .* to memref<200x8", buffers)
    assert len(whole_copies) == copies, whole_copies

# Nothing keeps a deep nest quick, so it is refused past a limit.
for depth in (64, 65):
    body = f"%r = scf.if %c -> {WHOLE} {{\n" * depth + f"%r = arith.negf %x : {WHOLE}\n"
    body += f"scf.yield %r : {WHOLE} }} else {{ scf.yield %x : {WHOLE} }}\n" * depth
    source = f"func.func @f(%x: {WHOLE}, %c: i1) -> {WHOLE} {{\n{body}return %r : {WHOLE}\n}}"
    command = ["norm-opt", "--norm-separate-buffers"]
    done = subprocess.run(command, input=source, text=True, capture_output=True, check=False)
    refusal = "lies inside 64 loops and branches that yield tensors"
    assert done.returncode == (refusal in done.stderr) == (depth > 64), done.stderr
