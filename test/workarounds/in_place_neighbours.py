# RUN: %python %s
"""Upstream's clean-ups after the tuned lowering must not let an op overwrite a norm's operand."""

import tempfile
from pathlib import Path

import numpy as np

from support.ir.programs import run
from support.running.runners import run_tool

DOUBLE = "norm.scale_shift {0} residual({0}) : (!x, !x) -> !x"
# Each body, and what it multiplies %a by.
PROGRAMS = {
    "a result that is written, and then read by a norm": (
        f"""%y = {DOUBLE.format("%a")}
        %z = arith.addf %y, %a : !x
        %w = {DOUBLE.format("%y")}
        %r = arith.addf %z, %w : !x""",
        7,
    ),
    "an input that is written between two norms": (
        f"""%x = arith.addf %a, %a : !x
        %y = {DOUBLE.format("%x")}
        %z = arith.addf %x, %y : !x
        %w = norm.scale_shift %x residual(%z) : (!x, !x) -> !x
        %r = arith.addf %w, %a : !x""",
        9,
    ),
    "an input that is written in the loop that reads it": (
        f"""%x = arith.addf %a, %a : !x
        %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%sum = %a) -> !x {{
          %y = {DOUBLE.format("%x")}
          %z = linalg.add ins(%y, %a : !x, !x) outs(%x : !x) -> !x
          %next = arith.addf %sum, %z : !x
          scf.yield %next : !x
        }}""",
        11,
    ),
}
PASSES = ["--convert-norm-to-affine", "--canonicalize", "--cse", "--loop-invariant-code-motion"]

a = np.arange(8, dtype=np.float32).reshape(2, 4)
constants = "".join(f"%c{i} = arith.constant {i} : index\n" for i in range(3))
with tempfile.TemporaryDirectory() as folder:
    module = Path(folder, "module.mlir")
    for name, (body, factor) in PROGRAMS.items():
        module.write_text(
            "!x = tensor<2x4xf32>\n"
            f"func.func @main(%a: !x) -> !x {{\n{constants}{body}\nreturn %r : !x\n}}"
        )
        run_tool("norm-opt", module, *PASSES, "-o", module)
        np.testing.assert_array_equal(run(module, [a]), factor * a, err_msg=name)
