"""A case's results in f64."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from .cases import EPSILON, LARGEST, NEGATIVE_SLOPE, Activation, Case

Array = NDArray[Any]


def _erf(v: Array) -> Array:
    return np.asarray(torch.from_numpy(v).erf())


ACTIVATIONS: dict[Activation | None, Callable[[Array], Any]] = {
    None: lambda v: v,
    "relu": lambda v: np.maximum(v, 0),
    "relu6": lambda v: np.clip(v, 0, 6),
    "hardswish": lambda v: v * np.clip(v + 3, 0, 6) / 6,
    "leaky_relu": lambda v: np.where(v < 0, v * NEGATIVE_SLOPE, v),
    "silu": lambda v: v / (1 + np.exp(-v)),
    "gelu": lambda v: v / 2 * (1 + _erf(v / math.sqrt(2))),
    "gelu_tanh": lambda v: v / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (v + 0.044715 * v**3))),
}


def _mean(case: Case, v: Array) -> Array:
    """Over the elements that share their statistics, in a shape that broadcasts onto x."""
    axis = case.parameter_axis
    if not case.has_channels:
        return np.asarray(v.mean(axis, keepdims=True))
    v = v.reshape(*case.shape[:axis], case.groups, -1, *case.shape[axis + 1 :])
    first = 0 if case.op == "batch_train" else 1
    v = v.mean(tuple(each for each in range(first, v.ndim) if each != axis), keepdims=True)
    return np.asarray(v.squeeze(axis + 1).repeat(case.channels // case.groups, axis))


def _normalize(case: Case, s: Array, wide: Mapping[str, Array]) -> tuple[Array, Array]:
    """Gives the normalized values and the inverse deviation."""
    if case.op == "batch":
        s, variance = s - wide["mean"], wide["variance"]
    else:
        for _ in range(0 if case.op == "rms" else 2):
            s = s - _mean(case, s)
        variance = _mean(case, s * s)
    r = 1 / np.sqrt(variance + EPSILON)
    return s * r, r


def _forward(case: Case, wide: Mapping[str, Array], sum_type: Any) -> dict[str, Array]:
    gate = {case.gate.at: ACTIVATIONS[case.gate.activation](wide["gate"])} if case.gate else {}
    s = wide["x"][tuple(map(slice, case.shape))]
    if case.skip or "input" in gate:
        s = s * gate.get("input", 1) + wide.get("skip", 0)
        s = s.astype(np.float32).astype(sum_type).astype(np.float64)
    v = _normalize(case, s, wide)[0] * wide["scale"] + wide.get("bias", 0) + wide.get("residual", 0)
    found = {"y": ACTIVATIONS[case.activation](v) * gate.get("output", 1), "s": s}
    if case.finds_scale:
        greatest = np.abs(found["y"]).max(-1, keepdims=True)
        found["quant_scale"] = greatest / LARGEST[case.results["y"].element]
    return found


def _backward(case: Case, wide: Mapping[str, Array]) -> dict[str, Array]:
    h, r = _normalize(case, wide["x"], wide)
    t = wide["grad"]
    if case.activation:
        activation, step = ACTIVATIONS[case.activation], 2.0**-28
        v = h * wide["scale"] + wide.get("bias", 0) + wide.get("residual", 0)
        t = t * (activation(v + step) - activation(v - step)) / (2 * step)
    u = t * wide["scale"]
    if case.op != "batch":
        u = u - h * _mean(case, u * h) - (0 if case.op == "rms" else _mean(case, u))
    others = tuple(axis for axis in range(t.ndim) if axis != case.parameter_axis)
    return {"dx": r * u, "dscale": (t * h).sum(others), "dbias": t.sum(others), "dresidual": t}


def evaluate(case: Case, operands: Mapping[str, Array]) -> dict[str, Array]:
    wide = {
        name: array.astype(np.float64).reshape(case.along_channels)
        if array.ndim == 1
        else array.astype(np.float64)
        for name, array in operands.items()
    }
    found = _backward(case, wide) if case.gradient else _forward(case, wide, operands["x"].dtype)
    return {name: found[name] for name in case.results}
