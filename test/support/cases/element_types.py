"""The element types. Tests hold every value in f64 and encode it only to run a case."""

import numpy as np

TYPES = ("f16", "bf16", "f32", "f64")
QUANTIZED = {"i8": np.int8, "ui8": np.uint8, "f8E4M3FN": np.uint8, "f8E5M2": np.uint8}
STORAGE = {"f16": np.float16, "bf16": np.uint16, "f32": np.float32, "f64": np.float64, **QUANTIZED}
RANGES = {"i8": (-128, 127), "ui8": (0, 255), "f8E4M3FN": (-448, 448), "f8E5M2": (-57344, 57344)}
LARGEST = {
    "f16": 65504.0,
    "bf16": 255 * 2.0**120,
    "f32": float(np.finfo(np.float32).max),
    "f64": float(np.finfo(np.float64).max),
}
_FRACTION_BITS = {"f16": 10, "bf16": 7, "f32": 23, "f64": 52, "f8E4M3FN": 3, "f8E5M2": 2}
_MIN_EXPONENT = {"f16": -14, "bf16": -126, "f32": -126, "f64": -1022, "f8E4M3FN": -6, "f8E5M2": -14}


def arithmetic_type(*elements):
    return "f64" if "f64" in elements else "f32"


def unit_in_last_place(values, element):
    exponent = np.where(values == 0, _MIN_EXPONENT[element], np.frexp(values)[1] - 1)
    return np.ldexp(1.0, np.maximum(exponent, _MIN_EXPONENT[element]) - _FRACTION_BITS[element])


def round_to(values, element):
    """Rounds once, to nearest even."""
    values = np.asarray(values, np.float64)
    with np.errstate(all="ignore"):
        if element == "bf16":
            unit = unit_in_last_place(values, element)
            return round_to(np.rint(values / unit) * unit, "f32")
        if element.startswith("f8"):
            unit = unit_in_last_place(values, element)
            return np.asarray(np.rint(values / unit) * unit)
        return values.astype(STORAGE[element], copy=False).astype(np.float64, copy=False)


def _f8_magnitudes(element):
    """By their codes."""
    field, fraction = np.divmod(np.arange(128), 2 ** _FRACTION_BITS[element])
    significand = (field > 0) + fraction / 2 ** _FRACTION_BITS[element]
    values = np.ldexp(significand, np.maximum(field - 1, 0) + _MIN_EXPONENT[element])
    return np.where(values <= RANGES[element][1], values, np.where(fraction, np.nan, np.inf))


def encode(values, element):
    """Gives the storage of values that the type holds exactly."""
    if element.startswith("f8"):
        codes = np.searchsorted(_f8_magnitudes(element), np.abs(values))
        return np.asarray(codes + 128 * np.signbit(values), np.uint8)
    if element == "bf16":
        return np.asarray(values.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
    return values.astype(STORAGE[element], copy=False)


def decode(stored, element):
    if element.startswith("f8"):
        return _f8_magnitudes(element)[stored % 128] * np.where(stored < 128, 1, -1)
    if element == "bf16":
        stored = (stored.astype(np.uint32) << np.uint32(16)).view(np.float32)
    with np.errstate(invalid="ignore"):
        return stored.astype(np.float64)
