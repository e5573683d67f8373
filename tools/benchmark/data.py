"""A case's buffers, which every contender shares, and its f64 result."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from .cases import EPSILON, Case

Array = NDArray[Any]
DTYPES: dict[str, Any] = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16}
LAST_PLACE = {"f32": 0.0, "f16": 2.0**-10, "bf16": 2.0**-7}


@dataclass(frozen=True)
class Contender:
    run: Callable[[], object]
    result: Callable[[], Array]  # runs once more, and gives the output in the order of memory


def aligned(shape: tuple[int, ...], dtype: Any) -> Array:
    """On a cache line, as every framework allocates."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return np.asarray(raw[start : start + size].view(dtype).reshape(shape))


class Data:
    def __init__(self, case: Case, mean: float = 0.0) -> None:
        self.case = case
        self.output = aligned(case.shape, DTYPES[case.element])
        self.operands: dict[str, Array] = {}
        rng = np.random.default_rng(0)
        for name in case.operands:
            shape = case.shape if name in ("x", "residual") else (case.channels,)
            if name in ("scale", "variance"):
                values = rng.uniform(0.5, 1.5, shape)
            else:
                values = rng.standard_normal(shape) + (mean if name in ("x", "mean") else 0)
            self.operands[name] = aligned(shape, DTYPES[case.element])
            self.operands[name][...] = values
        self._expected = self._evaluate()

    def contender(self, run: Callable[[], object]) -> Contender:
        """For a function that writes to `output`."""

        def result() -> Array:
            self.output[...] = np.nan
            run()
            return self.output

        return Contender(run, result)

    def error(self, result: Array) -> float:
        """The worst error relative to 1 + |y|, beyond a half type's last place. NaN is infinite."""
        expected = self._expected
        excess = np.abs(result.astype(np.float64) - expected)
        excess -= LAST_PLACE[self.case.element] * np.abs(expected)
        worst = float(np.max(excess / (1 + np.abs(expected))))
        return math.inf if math.isnan(worst) else worst

    def _evaluate(self) -> Array:
        case = self.case
        axis = case.parameter_axis
        along_axis = [-1 if each == axis else 1 for each in range(len(case.shape))]
        wide = {
            name: values.astype(np.float64).reshape(along_axis if values.ndim == 1 else case.shape)
            for name, values in self.operands.items()
        }
        if case.op == "batch":
            y = (wide["x"] - wide["mean"]) / np.sqrt(wide["variance"] + EPSILON)
        else:
            y = self._normalize(wide["x"])
        y = y * wide["scale"] + wide.get("bias", 0)
        return np.asarray(np.maximum(y + wide["residual"], 0) if case.fused else y)

    def _normalize(self, x: Array) -> Array:
        case = self.case
        axis = case.parameter_axis
        axes: tuple[int, ...] = (axis,)
        if case.has_channels:
            x = x.reshape(*case.shape[:axis], case.groups, -1, *case.shape[axis + 1 :])
            first = 0 if case.op == "batch_train" else 1
            axes = tuple(each for each in range(first, x.ndim) if each != axis)
        for _ in range(0 if case.op == "rms" else 2):
            x = x - x.mean(axes, keepdims=True)
        x = x / np.sqrt((x * x).mean(axes, keepdims=True) + EPSILON)
        return np.asarray(x.reshape(case.shape))
