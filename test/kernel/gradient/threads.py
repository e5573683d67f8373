# RUN: %python %s %{fewer} --paths simd --flags='--threads 3'
# RUN: env OMP_NUM_THREADS=5 %python %s %{fewer} --paths simd --flags='--threads 0' \
# RUN:   --without 'instance'
"""Threads share a gradient's sums, and two runs give the same bits."""

import tempfile

import numpy as np

from support.cases.gradient_cases import gradient_case
from support.running import harness

SHAPES = (
    ("layer", (1009, 100)),
    ("layer", (2, 50003)),
    ("batch", (37, 2, 1500)),
    ("batch, channels last", (4001, 24)),
    ("instance", (1, 2, 50001)),
    ("instance, channels last", (2, 9001, 6)),
    ("group", (5, 6, 3001)),
    ("group, channels last", (1, 3001, 40)),
)

rng = np.random.default_rng(0)
cases = []
for index, (kind, shape) in enumerate(SHAPES):
    # A drift gives each part of a split reduction a mean of its own.
    x = 1e4 + np.sort(rng.standard_normal(shape), axis=1)
    more = {"activation": "silu"} if index % 3 == 0 else {}
    cases.append(gradient_case(rng, kind, x, dynamic=range(len(shape) * (index % 2)), **more))
x = rng.standard_normal((7, 151, 100))
by_sample = {"scale": rng.uniform(1, 2, (7, 1, 100)), "bias": np.zeros((7, 1, 100))}
cases.append(gradient_case(rng, "layer", x, label="scaled by sample", **by_sample))

options = harness.argument_parser(__doc__).parse_args()
with tempfile.TemporaryDirectory() as folder:
    source = cases[0].function("rows") + cases[-2].function("columns")
    runner = harness.load(source, "simd", folder, options)
    runs = [[runner.run("rows", cases[0]), runner.run("columns", cases[-2])] for _ in range(4)]
for run in runs[1:]:
    np.testing.assert_equal(run, runs[0])
harness.check(cases, options)
