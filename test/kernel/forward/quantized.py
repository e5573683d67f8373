# RUN: %python %s %{fewer} --paths simd linalg
"""Quantized results: ties, saturation, every code of the 8-bit floats, and rows with no scale."""

import numpy as np

from support.cases.case import Case, Tensor
from support.cases.element_types import QUANTIZED, decode
from support.running import harness

INF, NAN = np.inf, np.nan


def cast(name, x, element, literal, scale=1.0, zero=None, source="f32"):
    """Nothing is rounded before the quantization, so the result is exact."""
    operands = {"quant_scale": scale} | ({"zero_point": Tensor(zero, element)} if zero else {})
    x, literal = (np.tile(each, 5) for each in (x, literal))  # both in vectors and in a remainder
    common = {"output_type": element, "literal": [literal]}
    return Case(f"{name} to {element}", "scale_shift", Tensor(x, source), **operands, **common)


def integers():
    ties = [-2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 126.5]
    yield cast("ties", ties, "i8", [-2, -2, 0, 0, 2, 2, 126])
    yield cast("ties, odd zero point", ties, "ui8", [1, 1, 3, 3, 5, 5, 129], zero=3)
    yield cast("ties of a quotient", [10.5, 17.5, 24.5], "i8", [2, 2, 4], scale=7.0)
    yield cast("near ties", [0.5 + 1e-12, 1.5 - 1e-12], "i8", [1, 1], source="f64")
    far = [-INF, -3e38, -(2.0**23), -200, NAN, 300, 2.0**31, 3e38, INF]
    yield cast("saturation", far, "i8", [*[-128] * 4, -5, *[127] * 4], zero=-5)
    yield cast("saturation", far, "ui8", [*[0] * 4, 9, *[255] * 4], zero=9)
    yield cast("negative scale", [1, -2, 100], "i8", [-2, 4, -128], scale=-0.5)


def floats(element):
    values = decode(np.arange(128, dtype=np.uint8), element)
    values = values[np.isfinite(values)]
    ties = (values[:-1] + values[1:]) / 2
    even = values[(np.arange(len(ties)) + 1) // 2 * 2]
    far = [values[-1] * 1.1, 3e38, INF, NAN]
    for source, step in (("f32", 2e-7), ("f64", 1e-15)):
        x = np.r_[values, ties, ties * (1 - step), ties * (1 + step), far]
        y = np.r_[values, even, values[:-1], values[1:], [values[-1]] * 3, NAN]
        yield cast(f"every code, {source}", np.r_[x, -x], element, np.r_[y, -y], source=source)
    yield cast(
        "zero point",
        [0.2, -2, 1e9],
        element,
        [2 + (element == "f8E4M3FN") / 4, 0, values[-1]],
        zero=2,
    )


def found_scales(rng, element):
    for length, axis in ((3, 1), (70, 1), (19, 0)):
        x = rng.normal(size=(21, length))
        x[1], x[2], x[4, -1], x[7, 0], x[9, 1] = 0, 3, NAN, INF, -INF
        x[11] *= 1e-36
        x[12] *= 1e30
        common = {"axes": [axis], "output_type": element}
        x = x if axis else x.T
        yield Case(f"odd rows of {length} to {element}", "layer_norm", x, **common)
        for scale in (1e-42, 1e36):
            name = f"scale of {scale:g}, {length} to {element}"
            yield Case(name, "rms_norm", rng.normal(size=x.shape), scale=scale, **common)


def special_scales(rng):
    x = rng.normal(size=(3, 40))
    residual = np.zeros((3, 40))
    residual[0, 39], residual[1, 0] = -INF, NAN
    yield Case("infinite output", "rms_norm", x, residual=residual, output_type="i8")
    zeros = {"scale": 0.0, "output_type": "i8", "literal": [0, 1]}
    yield Case("zero output", "layer_norm", x, **zeros)
    for shape in ((0, 5), (5, 0)):
        for dynamic in ((), (0, 1)):
            empty = Tensor(np.zeros(shape), dynamic=dynamic)
            yield Case(f"empty {shape}", "rms_norm", empty, output_type="i8", literal=[0, 1])
    # Threads and workgroups share these rows.
    long = rng.normal(size=(2, 150_001))
    long[0, -1], long[1, 70_000] = -40, 30
    yield Case("long rows", "layer_norm", long, output_type="i8")
    yield Case("long columns", "layer_norm", long.T, axes=[0], output_type="f8E4M3FN")


def cases():
    rng = np.random.default_rng(0)
    yield from integers()
    for element in QUANTIZED:
        yield from floats(element) if element.startswith("f8") else ()
        yield from found_scales(rng, element) if element != "ui8" else ()
    yield from special_scales(rng)


harness.main(__doc__, cases)
