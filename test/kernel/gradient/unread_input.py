# RUN: %python %s
"""Gradients that don't depend on the input's values, of a `grad` that is broadcast: no tensor that
is read spans the dimensions that are summed."""

import numpy as np

from support.cases.case import Case, Tensor
from support.running import harness


def cases():
    rng = np.random.default_rng(0)
    for dynamic in ([], [0]):
        x = Tensor(rng.standard_normal((6, 5)), "f32", dynamic)
        for shape in ((5,), (1, 1)):
            common = {"grad": Tensor(rng.standard_normal(shape), "f32"), "bias": np.ones(5)}
            given = {"mean": np.ones(5), "variance": np.ones(5), "scale": np.full(5, 2.0)}
            for op, more, wrt in (
                ("scale_shift", {}, ["bias", "input"]),
                ("batch_norm", given, ["bias"]),
                ("layer_norm", {}, ["bias"]),
            ):
                yield Case(f"{op} {dynamic} {shape}", op, x, wrt=wrt, **common, **more)


harness.main(__doc__, cases)
