# RUN: %python %s %{fewer} --paths simd linalg
"""The accuracy table on data that defeats careless sums, in each kind of loop structure."""

import numpy as np

from support.cases.case import Case, Tensor
from support.cases.hard_data import LAYOUTS, layer_norms
from support.running import harness


def computed_statistics(rng):
    for element in ("f32", "f64"):
        yield from layer_norms(rng, LAYOUTS, element)


def given_statistics(rng):
    for element, mean_element in (("f32", "f32"), ("f32", "f64"), ("f64", "f64")):
        for channel in (1, 2):
            mean = Tensor(1e6 + rng.standard_normal(19), mean_element)
            x = Tensor(1e6 + rng.standard_normal((2, 19, 19)), element)
            given = {"mean": mean, "variance": rng.uniform(0.5, 2, 19), "channel_axis": channel}
            yield Case(f"given {mean_element} mean, {element}", "batch_norm", x, **given)


def half_types(rng):
    """Sums and squares that would overflow f16, or stall in bf16."""
    for element in ("f16", "bf16"):
        x = Tensor(rng.normal(20000, 3000, (2, 70001)), element)
        yield Case(f"large {element} rows", "layer_norm", x, statistics=True)
        x = Tensor(x.values.T, element)
        yield Case(f"large {element} columns", "rms_norm", x, axes=[0], statistics=True)


def short_constants(rng):
    """An estimate of the mean that is one unit off would drown the bias."""
    column = (40, 1)
    x = np.repeat(rng.uniform(1e6, 2e6, column), 3, axis=1)
    scale, bias = rng.uniform(0.5, 2, column), rng.standard_normal(column)
    rows = Tensor(x, dynamic=[1])
    yield Case("constant rows", "layer_norm", rows, scale=scale, bias=bias, epsilon=1e-12)
    columns = {"scale": scale.T, "bias": bias.T, "axes": [0], "epsilon": 1e-12}
    yield Case("constant columns", "layer_norm", x.T, **columns)
    for element in ("f32", "f64"):
        x = Tensor(np.repeat([[1e9], [-3.3e14]], 49, axis=1), element)
        yield Case(f"49 equal {element}", "layer_norm", x, epsilon=1e-12, literal=[0])


def far_mean(rng):
    """A plain f64 sum would miss this mean by hundreds of deviations."""
    x = Tensor(rng.uniform(1e15, 2e15, (2, 1)) + rng.standard_normal((2, 70001)), "f64")
    yield Case("far f64 mean", "layer_norm", x, statistics=True)


def cases():
    for kind in (computed_statistics, given_statistics, half_types, short_constants, far_mean):
        yield from kind(np.random.default_rng(0))


harness.main(__doc__, cases)
