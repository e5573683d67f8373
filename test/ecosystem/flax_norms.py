# REQUIRES: full
# RUN: %python %s %plugin
"""Flax's norms, through StableHLO to linalg, are raised by stock mlir-opt and match Flax."""

import sys

import numpy as np

from support.frameworks import exported_blocks
from support.frameworks.flax_blocks import BLOCKS

found = []
for name, block in BLOCKS.items():
    inputs = block.inputs()
    expected = np.asarray(block.function(*inputs))
    found += exported_blocks.problems(sys.argv[1], name, block.export(), block.op, inputs, expected)
sys.exit("\n".join(found) or None)
