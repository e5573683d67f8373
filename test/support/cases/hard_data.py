"""Data that defeats careless sums, and the kinds of loop structure to try it in."""

import math

import numpy as np

from support.cases.case import Case, Tensor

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
    # Every step of a chain of sums rounds these the same way.
    yield "two values", np.where(ordered < 0, 100.1, 100.3)
    yield "one unit apart", np.where(noise < 3, 1e9, 1e9 + 64)


def patterned(rng, shape):
    """Values of order 1 that repeat, so that their rounding errors do too."""
    levels = rng.uniform(-1.5, 1.5, rng.integers(2, 5))
    noise = rng.standard_normal(shape)
    kind = rng.choice(["constant", "mean", "relu", "levels", "regions", "stripes"])
    if kind in ("constant", "mean"):
        return levels[0] + noise * (kind == "mean") / 2
    if kind == "relu":
        return np.maximum(noise + levels[0], 0)
    if kind == "levels":
        return rng.choice(levels, shape)
    # Regions follow the order of memory. Stripes repeat along all axes but one or two.
    axes = rng.integers(len(shape), size=2) if kind == "stripes" and len(shape) else None
    own = [n if axes is None or axis in axes else 1 for axis, n in enumerate(shape)]
    place = np.linspace(0, 1, math.prod(own)).reshape(own)
    if kind == "stripes":
        place = (place * rng.choice([1, 3, 1000]) + rng.random(own[-1:]) * rng.integers(2)) % 1
    values = levels[np.searchsorted(np.sort(rng.random(len(levels) - 1)), place)]
    values = np.broadcast_to(values, shape)
    # Half of the time the regions cancel, which leaves a sum nothing but its error.
    return values - (values.mean() if values.size and rng.integers(2) else 0)


def layer_norms(rng, layouts, element="f32", is_dynamic=False):
    """Each distribution in each layout, with the statistics returned."""
    for layout, (shape, axes) in layouts.items():
        for kind, values in distributions(rng, shape, axes):
            x = Tensor(values, element, range(len(shape)) if is_dynamic else ())
            name = f"{'dynamic ' * is_dynamic}{layout}, {kind}, {element}"
            yield Case(name, "layer_norm", x, axes=axes, statistics=True)
