# RUN: %python %s --flags='--threads 2'
"""A `grad` of noise keeps the f32 kernel, and one with a mean does not.

A tiny `grad` always keeps it, and a power of two changes no rounding. So the same kernel ran
exactly if the results are the same but for that power.
"""

import tempfile

import numpy as np

from support.cases.gradient_cases import gradient_case
from support.running import harness

TINY = 2.0**-20
LAYERS = [
    ("batch", (8, 70, 31 * 31), "f32", []),
    ("batch, channels last", (3000, 40), "bf16", []),
    ("layer", (300, 500), "f32", [0, 1]),
]

options = harness.argument_parser(__doc__).parse_args()
rng = np.random.default_rng(0)
with tempfile.TemporaryDirectory() as folder:
    for kind, shape, element, dynamic in LAYERS:
        x, noise = rng.standard_normal((2, *shape))
        cases = [
            gradient_case(np.random.default_rng(0), kind, x, element, dynamic, grad)
            for grad in (noise, noise * TINY, noise + 1, (noise + 1) * TINY)
        ]
        runner = harness.load(cases[0].function("main"), "simd", folder, options)
        plain, tiny, shifted, tiny_shifted = (runner.run("main", case)[0] for case in cases)
        assert np.array_equal(plain * TINY, tiny), kind
        assert not np.array_equal(shifted * TINY, tiny_shifted), kind
