# RUN: %python %s %{fewer} --paths simd --flags='--threads 3'
"""Threads share huge rows: by tiles, and by splitting each kind of reduction."""

import numpy as np

from support.cases import extreme_data
from support.cases.case import Case
from support.cases.extreme_data import huge_fibers, not_finite_fibers
from support.running import harness


def cases():
    rng = np.random.default_rng(0)
    kinds = (huge_fibers, not_finite_fibers)
    yield from extreme_data.in_each_layout(
        rng, extreme_data.THREADED_LAYOUTS, ("f32", "f64"), kinds
    )
    x = rng.uniform(-3e38, 3e38, (900, 2, 70))
    yield Case("inference", "batch_norm", x, mean=[0, 3e38], variance=[3, 5e30])


harness.main(__doc__, cases)
