# REQUIRES: full
# RUN: %python %s %plugin
"""A Flax norm under jax.vjp leaves a forward and a gradient op, which match JAX."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from support.frameworks.flax_blocks import BLOCKS
from support.ir import programs

with tempfile.TemporaryDirectory() as folder:
    exported, optimized = Path(folder, "exported.mlir"), Path(folder, "optimized.mlirbc")
    for name, block in BLOCKS.items():
        exported.write_text(block.export_joint())
        text = programs.stock_mlir_opt(sys.argv[1], exported, optimized, "norm-optimize")
        assert programs.count_norm_ops(text) == {block.op: 1, f"{block.op}_grad": 1}, text
        assert not programs.count_reductions(text), text
        inputs = block.joint_inputs()
        expected = [np.asarray(each) for each in block.joint_function(*inputs)]
        actual = programs.run_all(optimized, inputs, len(expected))
        problem = programs.first_mismatch(actual, expected)
        assert not problem, f"{name}: {problem}"
