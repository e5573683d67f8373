# REQUIRES: full
# RUN: %python %s --paths simd linalg
"""A tensor of more than 2^31 elements, which 32-bit indices would wrap around."""

import tempfile

import numpy as np

from support.running import harness
from support.running.guarded_buffer import GuardedBuffer

SHAPE = (524289, 4096)
TYPE = f"tensor<{SHAPE[0]}x{SHAPE[1]}xf16>"
SOURCE = f"""
func.func @large(%x: {TYPE}) -> {TYPE} {{
  %y = norm.layer_norm %x : ({TYPE}) -> {TYPE}
  return %y : {TYPE}
}}
"""

options = harness.argument_parser(__doc__).parse_args()
row = np.resize(np.float16([1, -1]), SHAPE[1])
x, y = GuardedBuffer(SHAPE, np.float16), GuardedBuffer(SHAPE, np.float16)
x.array[:] = row
# An index that wrapped would read the first row in place of the last.
x.array[0] = -row
x.make_read_only()

for path in options.paths:
    y.array[:] = 0
    with tempfile.TemporaryDirectory() as folder:
        harness.load(SOURCE, path, folder, options).call("large", [x, y])
    np.testing.assert_array_equal(y.array[-1], row, err_msg=path)
    # 1 / sqrt(1 + 1e-5) rounds to 1 in f16, so the result is the input.
    for start in range(0, SHAPE[0], 4096):
        rows = slice(start, start + 4096)
        same = np.array_equal(y.array[rows].view(np.uint64), x.array[rows].view(np.uint64))
        assert same, f"{path}: wrong rows from {start}"
