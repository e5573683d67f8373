# RUN: %python %s --paths simd linalg
"""The accuracy table on data that defeats careless sums, in each kind of loop structure."""

import numpy as np

from support import harness
from support.case import Case, Tensor

LAYOUTS = {
    "rows": ((3, 768), [1]),
    "long rows": ((2, 70001), [1]),
    "columns": ((5000, 19), [0]),
    "small planes": ((700, 5, 3), [0, 2]),
    "large planes": ((9, 3, 1000), [0, 2]),
}


def distributions(rng, shape, axes):
    noise = rng.standard_normal(shape)
    for mean in (0, 1e2, -1e4, 1e6):
        yield f"mean {mean:g}", mean + noise
    yield "small deviation", 1e3 + 1e-3 * noise
    yield "large deviation", 1e15 + 1e12 * noise
    yield "constant", np.full(shape, 1e6 + 0.1)
    # These mislead a kernel that estimates the mean from the first elements.
    ordered = np.sort(noise, axis=axes[0])
    yield "sorted", 1e4 + ordered
    yield "step", np.where(ordered < -1.5, 0, 1e4) + noise
    for count in (1, 8):
        outliers = noise.copy()
        start = [slice(1) if axis in axes else slice(None) for axis in range(len(shape))]
        start[axes[0]] = slice(count)
        outliers[tuple(start)] = 1e6
        yield f"{count} leading outliers", outliers


def computed_statistics(rng):
    for layout, (shape, axes) in LAYOUTS.items():
        for kind, values in distributions(rng, shape, axes):
            for element in ("f32", "f64"):
                name, x = f"{layout}, {kind}, {element}", Tensor(values, element)
                yield Case(name, "layer_norm", x, axes=axes, statistics=True)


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


def far_mean(rng):
    """A plain f64 sum would miss this mean by hundreds of deviations."""
    x = Tensor(rng.uniform(1e15, 2e15, (2, 1)) + rng.standard_normal((2, 70001)), "f64")
    yield Case("far f64 mean", "layer_norm", x, statistics=True)


def cases():
    for kind in (computed_statistics, given_statistics, half_types, short_constants, far_mean):
        yield from kind(np.random.default_rng(0))


harness.main(__doc__, cases)
