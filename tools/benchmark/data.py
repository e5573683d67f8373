"""A case's buffers, which every contender shares, and the error of a contender's results."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

from .cases import QUANT_SCALE, Case
from .reference import Array, evaluate

DTYPES: dict[str, Any] = {
    "f32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "i8": np.int8,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
}
LAST_PLACE = {"f16": 2.0**-10, "bf16": 2.0**-7}
# The elements that are compared at a time, so that the temporaries stay in cache.
BLOCK = 1 << 15


@dataclass(frozen=True)
class Contender:
    run: Callable[[], object]
    # Runs once more, and gives the case's results in the order of memory.
    results: Callable[[], Sequence[Array]]


def aligned(shape: tuple[int, ...], dtype: Any) -> Array:
    """On a cache line, as every framework allocates."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return np.asarray(raw[start : start + size].view(dtype).reshape(shape))


def _worst_error(found: Array, expected: Array, floor: float, last_place: float) -> float:
    found, expected = found.reshape(-1), expected.reshape(-1)
    worst = []
    for start in range(0, expected.size, BLOCK):
        part = slice(start, start + BLOCK)
        size = np.abs(expected[part])
        excess = np.abs(found[part].astype(np.float64) - expected[part]) - last_place * size
        worst.append(np.max(excess / (floor + size)))
    return math.inf if np.isnan(worst).any() else float(max(worst))


def _dequantize(codes: Array, element: str, scale: Array, expected: Array) -> Array:
    """Of the values that round to each code, the nearest to the expected one."""
    codes = codes.astype(np.float64)
    half_step = 0.5 if element == "i8" else np.maximum(np.abs(codes), 2.0**-6) / 16
    return np.clip(expected, (codes - half_step) * scale, (codes + half_step) * scale)


class Data:
    def __init__(self, case: Case, mean: float = 0.0) -> None:
        self.case = case
        self.outputs = {n: aligned(t.shape, DTYPES[t.element]) for n, t in case.results.items()}
        self.operands = {n: aligned(t.shape, DTYPES[t.element]) for n, t in case.operands.items()}
        rng = np.random.default_rng(0)
        for name, array in self.operands.items():
            if name in ("scale", "variance"):
                array[...] = rng.uniform(0.5, 1.5, array.shape)
            elif name == "quant_scale":
                array[...] = QUANT_SCALE
            else:
                array[...] = rng.standard_normal(array.shape) + mean * (name in ("x", "mean"))
        self._expected = evaluate(case, self.operands)

    def contender(self, run: Callable[[], object]) -> Contender:
        """For a function that writes to `outputs`."""

        def results() -> list[Array]:
            for output in self.outputs.values():
                output.view(np.uint8)[...] = 0xFF  # NaN in a float type
            run()
            return list(self.outputs.values())

        return Contender(run, results)

    def error(self, contender: Contender) -> float:
        """The worst error relative to √n + |y|, where y is a sum of n terms, beyond a half type's
        last place or half a quantized step. NaN is infinite."""
        errors = []
        results = dict(zip(self.case.results, contender.results(), strict=True))
        for name, tensor in self.case.results.items():
            found, expected = results[name], self._expected[name]
            if found.shape != tensor.shape:
                return math.inf
            if name == "y" and self.case.is_quantized:
                scale = (self.operands | results)["quant_scale"]
                found = _dequantize(found, tensor.element, scale, expected)
            terms = math.prod(self.case.shape) / found.size if self.case.gradient else 1
            last_place = LAST_PLACE.get(tensor.element, 0)
            errors.append(_worst_error(found, expected, math.sqrt(terms), last_place))
        return max(errors)
