# REQUIRES: full
# RUN: %python %s %plugin
"""Each norm that torch-mlir exports is raised by stock mlir-opt, and gives PyTorch's results."""

import sys

from support.frameworks import exported_blocks
from support.frameworks.torch_blocks import BLOCKS

found = []
for name, block in BLOCKS.items():
    # A dynamic program runs at another size than it was exported with.
    inputs = block.inputs(batch=5 if block.dynamic_batch else None)
    reference = block.reference or block.function
    expected = reference(*(x.double() for x in inputs)).to(block.dtype).numpy()
    arrays = [x.numpy() for x in inputs]
    source = str(block.export())
    found += exported_blocks.problems(sys.argv[1], name, source, block.op, arrays, expected)
sys.exit("\n".join(found) or None)
