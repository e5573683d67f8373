# RUN: %python %s %{fewer} --paths simd
# RUN: %python %s %{fewer} --paths simd --vector-bits 512 --guard before --every 2
"""A dynamic length picks its loops at run time: every length up to the longest short row and past
it, on fewer rows than a vector has lanes and on more than a tile has."""

import numpy as np

from support.cases.case import Case, Tensor
from support.running import harness

ROW_COUNTS = (1, 3, 8, 9, 67, 131, 300)
rng = np.random.default_rng(0)


def dynamic(values, element="f32"):
    return Tensor(values, element, range(np.ndim(values)))


def normal(shape, element="f32"):
    return dynamic(rng.standard_normal(shape), element)


def rows(count, length):
    x = rng.normal(1e6, 1, (count, length))
    x[count // 2] = x[count // 2, 0]
    # The pivot is the mean of both ends, which can't be farther off than this.
    x[0, :4] = x[0, -4:] = 1e6 + 1e3
    yield Case("layer", "layer_norm", dynamic(x), scale=normal(length), statistics=True)
    yield Case(
        "f64",
        "layer_norm",
        dynamic(x, "f64"),
        bias=Tensor(rng.standard_normal((count, 1)), "f64", [0]),
    )
    half, skip = normal(x.shape, "bf16"), normal(x.shape, "bf16")
    yield Case("sum", "rms_norm", half, scale=normal(length), skip=skip, return_sum=True)
    backward = {"grad": normal(x.shape), "wrt": ["input", "scale", "bias"]}
    yield Case(
        "gradient", "layer_norm", dynamic(x), scale=normal(length), bias=normal(length), **backward
    )


def planes(count, length):
    channels = 9 * (1 + count % 4)
    x = normal((2 + count % 30, channels, length))
    affine = {"scale": normal(channels), "bias": normal(channels)}
    backward = {"grad": normal(x.values.shape), "wrt": ["input", "scale", "bias"]}
    yield Case("groups", "group_norm", x, num_groups=9, **affine)
    yield Case("smooth", "group_norm", x, num_groups=9, activation="silu", **affine, **backward)
    given = {"mean": normal(channels), "variance": dynamic(rng.uniform(1, 2, channels))}
    yield Case("frozen", "batch_norm", x, **affine, **given, **backward)


def cases():
    for length in range(1, 52):
        for count in rng.choice(ROW_COUNTS, 2, replace=False):
            yield from rows(count, length)
            yield from planes(count, length)


harness.main(__doc__, cases)
