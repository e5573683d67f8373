# REQUIRES: full
# RUN: %python %s %plugin
"""A joint graph leaves a forward and a gradient op for each norm, and matches autograd in f64."""

import re
import sys
import tempfile
from pathlib import Path

from support.frameworks.joint_blocks import BLOCKS
from support.ir import programs


def problems(name, block, folder):
    exported, optimized = Path(folder, f"{name}.mlir"), Path(folder, "optimized.mlirbc")
    exported.write_text(str(block.export()))
    text = programs.stock_mlir_opt(sys.argv[1], exported, optimized, "norm-optimize")
    gradients = [op for op in programs.norm_ops(text) if "_grad " in op]
    ops = {block.op: block.count} | ({f"{block.op}_grad": block.count} if block.wrt else {})
    if programs.count_norm_ops(text) != ops:
        yield f"{name} has {programs.norm_ops(text)}"
    found = [" ".join(re.findall(r'"(input|scale|bias)"', op)) or "input" for op in gradients]
    if [wrt for wrt in found if wrt != block.wrt] != ["input scale"] * block.shared_biases:
        yield f"{name} has the gradients {found}"
    if block.wrt and (programs.count_reductions(text) or "sqrt" in text):
        yield f"{name} still has a sum or a square root"

    # A dynamic program runs at another size than it was exported with.
    inputs = block.inputs(batch=5 if block.dynamic_batch else None)
    expected = block.function(*(each.double() for each in inputs))
    actual = programs.run_all(optimized, [each.detach().numpy() for each in inputs], len(expected))
    expected = [each.detach().to(block.dtype).numpy() for each in expected]
    if problem := programs.first_mismatch(actual, expected):
        yield f"{name}: {problem}"


with tempfile.TemporaryDirectory() as folder:
    names = sys.argv[2:] or BLOCKS
    found = [problem for name in names for problem in problems(name, BLOCKS[name], folder)]
sys.exit("\n".join(found) or None)
