# RUN: %python %s --paths simd linalg
# RUN: %python %s --paths simd --flags='--threads 3'
"""Results are the same to the bit from run to run, wherever the buffers lie."""

import tempfile

import numpy as np

from support import harness
from support.case import Case

values = np.random.default_rng(0).normal(3, 1, (37, 1001))
CASES = [Case(f"axis {a}", "layer_norm", values, axes=[a], statistics=True) for a in (0, 1)]

options = harness.argument_parser(__doc__).parse_args()
source = "".join(case.function(f"case{index}") for index, case in enumerate(CASES))
for path in options.paths:
    runs = []
    # A buffer that starts at a page is aligned, and one of this size that ends at a page is not.
    for options.guard in ("before", "after"):
        with tempfile.TemporaryDirectory() as folder:
            runner = harness.load(source, path, folder, options)
            runs.append([runner.run(f"case{index}", case) for index, case in enumerate(CASES)])
    np.testing.assert_equal(*runs, err_msg=path)
