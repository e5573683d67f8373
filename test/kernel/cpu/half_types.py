# RUN: %python %s %{fewer} --paths simd
# RUN: %python %s %{fewer} --paths simd --vector-bits 512
"""Half types in the places where the kernels keep them in another order, or widen them early."""

import numpy as np

from support.cases.case import Case, Tensor
from support.running import harness

rng = np.random.default_rng(0)


def normal(shape, element="bf16", dynamic=()):
    return Tensor(rng.standard_normal(shape), element, dynamic)


def staged():
    for length, element, parameters, activation in (
        (16, "bf16", "bf16", "relu"),
        (75, "bf16", "f32", "silu"),
        (75, "f16", "f16", "relu"),
        (4099, "bf16", "f16", "gelu"),
        (8191, "f32", "bf16", "relu"),
    ):
        x = normal((5, length), element, [0] * (length == 75))
        scale, bias = normal(length, parameters), normal(length, parameters)
        name = f"{length} of {element} with {parameters}"
        yield Case(name, "layer_norm", x, scale=scale, bias=bias, activation=activation)
    x, scale = normal((9, 203)), normal(203, "f32")
    yield Case(
        "gradient", "rms_norm", x, scale=scale, grad=normal((9, 203)), wrt=["input", "scale"]
    )
    yield Case("sum", "rms_norm", x, scale=scale, skip=normal((9, 203)), return_sum=True)


def columns():
    for pixels, channels in ((70, 32), (33, 96), (5, 2080)):
        x, scale = normal((2, pixels, channels)), normal(channels, "f32")
        common = {"scale": scale, "bias": normal(channels, "f32"), "channel_axis": -1}
        backward = {"grad": normal(x.values.shape), "wrt": ["input", "scale", "bias"]}
        name = f"{pixels}x{channels}"
        yield Case(f"batch {name}", "batch_norm", x, training=True, activation="silu", **common)
        yield Case(f"group {name}", "group_norm", x, num_groups=8, **common, **backward)


def ends_of_the_range():
    """Rounding must keep a NaN, and may overflow."""
    x = Tensor(np.tile([-1, 1], (4, 16)), "bf16")
    scale = np.resize(np.uint32([0x7FFFFFFF, 0xFFFFFFFF, 0x7F7FFFFF, 0x7F7F0000]), 32)
    right = np.resize([np.nan, np.nan, -np.inf, 255 * 2.0**120], (4, 32))
    yield Case(
        "extremes", "rms_norm", x, scale=scale.view(np.float32), epsilon=0.0, literal=[right]
    )


harness.main(__doc__, lambda: [*staged(), *columns(), *ends_of_the_range()])
