# RUN: %python %s %{fewer} --paths simd linalg
"""The accuracy table at its limit: 2^24 reduced elements, a million deviations from zero."""

import numpy as np

from support.cases.case import Case, Tensor
from support.running import harness


def cases():
    values = np.random.default_rng(0).normal(1e6, 1, (2, 2**24))
    for element in ("f32", "f64"):
        row, columns = Tensor(values[:1], element), Tensor(values.reshape(-1, 2), element)
        yield Case(f"{element} row", "layer_norm", row, statistics=True)
        yield Case(f"{element} columns", "layer_norm", columns, axes=[0], statistics=True)


harness.main(__doc__, cases)
