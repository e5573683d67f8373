# RUN: %python %s %{fewer} --paths simd linalg
"""NaN and infinity stay in their own row, and activations hold at the ends of their range."""

import numpy as np

from support.cases.case import Case, Tensor
from support.cases.element_types import TYPES
from support.cases.random_cases import ACTIVATIONS
from support.running import harness

LAYOUTS = {
    "rows": ((5, 37), [1]),
    "short rows": ((19, 3), [1]),
    "columns": ((37, 11), [0]),
    "small planes": ((70, 6, 3), [0, 2]),
}


def contained():
    rng = np.random.default_rng(0)
    for layout, (shape, axes) in LAYOUTS.items():
        for special in (np.nan, np.inf, -np.inf):
            for position in (0, 40, -1):
                x = rng.standard_normal(shape)
                x.flat[position] = special
                name = f"{special} at {position} in {layout}"
                yield Case(name, "layer_norm", x, axes=axes, activation="relu")
                yield Case(name, "rms_norm", x, axes=axes)


def activations():
    magnitudes = np.concatenate([np.linspace(0, 12, 1201), np.geomspace(1e-30, 6e4, 400)])
    for element in TYPES:
        x = Tensor([np.nan, -np.inf, np.inf, -1, 2], element)
        right = [np.nan, 0, np.inf, 0, 2]
        yield Case(f"{element} relu", "scale_shift", x, activation="relu", literal=[right])
        huge = [] if element == "f16" else [1e30, -1e30]
        x = Tensor([np.nan, np.inf, *huge, *magnitudes, *-magnitudes], element)
        for activation in ACTIVATIONS[1:]:
            yield Case(f"{element} {activation}", "scale_shift", x, activation=activation)


def rounding():
    """The sum is compared exactly, so it shows how a store rounds ties, overflow and NaN."""
    for element, unit, largest in (("f16", 2.0**-10, 65504), ("bf16", 2.0**-7, 255 * 2.0**120)):
        x = Tensor([1, 1 + unit, 1, 1, largest, np.nan, np.inf], element)
        for skip_element, nudge in (("f32", 2.0**-23), ("f64", 2.0**-40)):
            ties = [unit / 2, unit / 2, unit / 2 + nudge, unit / 2 - nudge]
            skip = Tensor([*ties, largest, 0, 0], skip_element)
            name = f"{element} plus {skip_element}"
            yield Case(name, "scale_shift", x, skip=skip, return_sum=True)


def full_nan():
    """Rounding this NaN to bf16 by adding to its bits would carry into the sign, and give zero."""
    nan = np.full(37, 0x7FFFFFFF, np.uint32).view(np.float32)
    x = Tensor(np.ones(37), "bf16")
    yield Case("NaN with every bit set", "scale_shift", x, scale=nan, literal=[[np.nan] * 37])


harness.main(__doc__, lambda: [*contained(), *activations(), *rounding(), *full_nan()])
