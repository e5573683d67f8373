# RUN: %python %s %{fewer} --paths simd
"""Gradients at far means, with tails of every length, with few channels and over long sums."""

import numpy as np

from support.cases import extreme_data
from support.cases.gradient_cases import gradient_case
from support.running import harness

SHAPES = {
    "layer": (70, 300),
    "rms": (70, 300),
    "batch": (9, 4, 130),
    "batch, channels last": (700, 20),
    "instance": (3, 4, 330),
    "instance, channels last": (2, 333, 6),
    "group": (3, 6, 170),
    "group, channels last": (2, 333, 12),
}


def far_means(rng):
    for kind, shape in SHAPES.items():
        for more in ({}, {"activation": "silu"}):
            for mean in (0, 1e2, 1e4, 1e6):
                x = rng.normal(mean, 1, shape)
                yield gradient_case(rng, kind, x, label=f"at {mean:g} {more}", **more)


def tails(rng):
    """An element that is done twice shows in a sum. One kernel serves all the sizes of a kind."""
    for element in ("f32", "bf16"):
        for n in range(1, 140):
            for kind, shape in (
                ("layer", (n % 70 + 1, n)),
                ("group", (2, 4, n)),
                ("group, channels last", (2, 16 + n % 9, 2 * n)),
            ):
                x = rng.standard_normal(shape)
                yield gradient_case(rng, kind, x, element, range(len(shape)), prefix="tail of ")
    for rows, length in ((67, 33), (131, 100), (7, 1001)):
        yield gradient_case(rng, "layer", rng.standard_normal((rows, length)))


def few_channels(rng):
    for element in ("f16", "bf16"):
        for kind in ("batch, channels last", "instance, channels last"):
            for channels in (1, 2, 3, 5, 8, 24):
                x = rng.normal(3, 1, (2, 1031, channels))
                yield gradient_case(rng, kind, x, element, range(3), activation="hardswish")
            yield gradient_case(rng, kind, rng.normal(3, 1, (2, 1031, 3)), element)


def long_sums(rng):
    """With a constant gradient, every rounding of a sum goes the same way, and dscale cancels."""
    for kind, shape in (
        ("layer", (200003, 5)),
        ("batch", (4, 2, 250001)),
        ("batch, channels last", (500001, 2)),
        ("instance, channels last", (1, 500001, 2)),
        ("group", (1, 2, 500001)),
        ("scale_shift", (200003, 5)),
    ):
        yield gradient_case(rng, kind, rng.normal(0, 1, shape), grad=1.1, label="constant")


def huge_rows(rng):
    for kind, shape, axes in (("layer", (40, 50), [1]), ("batch, channels last", (50, 40), [0])):
        kinds = [extreme_data.huge_fibers]
        for x in extreme_data.among_ordinary(rng, shape, axes, "f32", kinds):
            for more in ({}, {"activation": "gelu"}):
                yield gradient_case(rng, kind, x, label=f"huge {more}", **more)


def cases():
    rng = np.random.default_rng(0)
    for kind in (far_means, tails, few_channels, long_sums, huge_rows):
        yield from kind(rng)


harness.main(__doc__, cases)
