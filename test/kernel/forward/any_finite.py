# RUN: %python %s %{fewer} --paths simd linalg
# RUN: %python %s --paths decomposed-simd --only 'running variance'
"""The accuracy table holds over each type's whole range, beside rows that are not finite."""

import numpy as np

from support.cases import extreme_data
from support.cases.case import Case, Tensor
from support.cases.element_types import LARGEST
from support.cases.extreme_data import among_ordinary, huge_fibers, not_finite_fibers, tiny_fibers
from support.running import harness

LAYOUTS = {
    "pipelined rows": ((203, 768), [1]),
    "short rows": ((101, 3), [1]),
    "long rows": ((3, 9001), [1]),
    "columns": ((300, 37), [0]),
    "small planes": ((70, 25, 3), [0, 2]),
    "large planes": ((3, 25, 100), [0, 2]),
}
ELEMENTS = ("f32", "bf16", "f64")
KINDS = (huge_fibers, not_finite_fibers)


def epsilons(rng):
    """With none, a constant row is NaN."""
    for element, tiny in (("f32", 1e-60), ("f64", 1e-320)):
        for axis, epsilon in enumerate((0.0, tiny)):
            for x in among_ordinary(rng, (40, 40), [axis], element, (huge_fibers, tiny_fibers)):
                name = f"{element}, epsilon {epsilon:g}"
                yield Case(name, "layer_norm", Tensor(x, element), axes=[axis], epsilon=epsilon)
    for epsilon in (0.0, 2.0**-280):
        yield Case("subnormals", "layer_norm", [2.0**-140, -(2.0**-140)], epsilon=epsilon)


def wider_statistics(rng):
    x = next(among_ordinary(rng, (30, 50), [1], "f32", KINDS))
    yield Case("returned in f64", "layer_norm", x, statistics="f64")
    old = {role: Tensor(rng.uniform(1, 2, 30), "f64") for role in ("mean", "variance")}
    yield Case("running in f64", "batch_norm", x.T, **old, training=True, statistics=True)
    x = rng.uniform(-1, 1, (9, 4)) * LARGEST["f32"]
    mean, variance = [0, 1e38, -1e45, 1e100], [1e76, 1e80, 1e90, 1e200]
    given = {"mean": Tensor(mean, "f64"), "variance": Tensor(variance, "f64")}
    yield Case("given in f64", "batch_norm", x, **given)


def cases():
    rng = np.random.default_rng(0)
    yield from extreme_data.written_out()
    yield from extreme_data.in_each_layout(rng, LAYOUTS, ELEMENTS, KINDS)
    for element in ELEMENTS:
        yield from extreme_data.in_each_op(rng, element, KINDS)
        yield from extreme_data.with_given_statistics(rng, element)
        yield from extreme_data.running_variance(element)
    yield from epsilons(rng)
    yield from wider_statistics(rng)
    yield from extreme_data.huge_epsilons(rng, ELEMENTS)


harness.main(__doc__, cases)
