"""docs/ops.md in NumPy and f64. It is naive on purpose, and shares nothing with the product."""

import math
from dataclasses import dataclass

import numpy as np

from .element_types import arithmetic_type, round_to

_ACTIVATIONS = {
    None: lambda y: y,
    "relu": lambda y: np.where(y < 0, 0.0, y),
    "silu": lambda y: y / (1 + np.exp(-y)),
    "gelu": lambda y: y / 2 * (1 + np.vectorize(math.erf, otypes=[float])(y / math.sqrt(2))),
    "gelu_tanh": lambda y: y / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (y + 0.044715 * y**3))),
}


@dataclass
class Result:
    name: str
    values: np.ndarray
    deviation: np.ndarray | float = 0.0  # of the data behind a mean, whose error grows with it


def _mean(values, axes):
    """NumPy sums pairwise only along a contiguous last axis, so this makes one."""
    kept = [axis for axis in range(values.ndim) if axis not in axes]
    shape = [1 if axis in axes else n for axis, n in enumerate(values.shape)]
    count = math.prod(values.shape[axis] for axis in axes)
    rows = np.ascontiguousarray(values.transpose([*kept, *axes])).reshape(math.prod(shape), count)
    return (rows.sum(axis=1) / np.float64(count)).reshape(shape)


def _center(s, axes, subtract_mean=True):
    """Gives s - mean, the mean and the variance."""
    if not subtract_mean:
        variance = _mean(s * s, axes)
        return s, np.zeros_like(variance), variance
    estimate = _mean(s, axes)
    centered = s - estimate
    correction = _mean(centered, axes)
    centered -= correction
    return centered, estimate + correction, _mean(centered * centered, axes)


def _channel_axis(case):
    return case.attributes.get("channel_axis", 1) % case.x.values.ndim


def _parameter(case, role):
    """Gives the operand in a shape that NumPy broadcasts as the op does."""
    tensor = case.operands[role]
    values = tensor.values
    if values.ndim != 1 or case.op not in ("instance_norm", "group_norm", "batch_norm"):
        return values
    shape, channel = case.x.values.shape, _channel_axis(case)
    if values.size == case.attributes.get("num_groups") and not tensor.type.dynamic:
        values = np.repeat(values, shape[channel] // values.size)
    return values.reshape([values.size if axis == channel else 1 for axis in range(len(shape))])


def _input_plus_skip(case):
    if "skip" not in case.operands:
        return case.x.values
    element = case.x.type.element
    wider = arithmetic_type(element, case.operands["skip"].type.element)
    return round_to(round_to(case.x.values + _parameter(case, "skip"), wider), element)


def _running_statistics(case, mean, variance, count):
    momentum = float(case.attributes.get("momentum", 0.9))
    if case.attributes.get("unbiased") and count > 1:
        variance = variance * count / (count - 1)

    def updated(role, batch):
        old = case.operands[role].values
        return momentum * old + (1 - momentum) * batch.reshape(old.shape) if count else old

    deviation = np.sqrt(variance).reshape(case.operands["mean"].values.shape) if count else 0.0
    return [
        Result("running mean", updated("mean", mean), deviation),
        Result("running variance", updated("variance", variance)),
    ]


def _normalize(case, s):
    """Gives the normalized input and the statistics that the case asks for."""
    attributes = case.attributes
    epsilon = float(attributes.get("epsilon", 1e-5))
    if case.op == "scale_shift":
        return s, []

    if "mean" in case.operands and not attributes.get("training"):
        mean, variance = (_with_range(_parameter(case, role)) for role in ("mean", "variance"))
        return (s - mean) / np.sqrt(variance + epsilon), []

    if case.op in ("layer_norm", "rms_norm"):
        axes = [axis % s.ndim for axis in attributes.get("axes", [-1])]
        is_layer = case.op == "layer_norm"
        centered, mean, variance = _center(s, axes, attributes.get("subtract_mean", is_layer))
        results = [Result("mean", mean, np.sqrt(variance))] if is_layer else []
        results.append(Result("variance", variance))
        return centered / np.sqrt(variance + epsilon), results if case.statistics else []

    channel = _channel_axis(case)
    if case.op == "batch_norm":
        axes = [axis for axis in range(s.ndim) if axis != channel]
        centered, mean, variance = _center(s, axes)
        count = math.prod(s.shape[axis] for axis in axes)
        results = _running_statistics(case, mean, variance, count) if case.statistics else []
        return centered / np.sqrt(variance + epsilon), results

    channels = s.shape[channel]
    groups = attributes.get("num_groups", channels)
    split = (groups, channels // groups if groups else 1)
    grouped = s.reshape(s.shape[:channel] + split + s.shape[channel + 1 :])
    centered, _, variance = _center(grouped, [a for a in range(1, grouped.ndim) if a != channel])
    return (centered / np.sqrt(variance + epsilon)).reshape(s.shape), []


def _with_range(values):
    """Takes values whose squares may leave f64 to the C type long double, which holds them."""
    is_extreme = np.abs(np.frexp(values)[1]).max(initial=0) > 400
    return values.astype(np.longdouble) if is_extreme else values


def evaluate(case):
    """Gives the op's results, unrounded."""
    with np.errstate(all="ignore"):
        s = _input_plus_skip(case)
        y, statistics = _normalize(case, _with_range(s))
        for role, apply in (("scale", np.multiply), ("bias", np.add), ("residual", np.add)):
            if role in case.operands:
                y = apply(y, _parameter(case, role))
        y = _ACTIVATIONS[case.attributes.get("activation")](y.astype(float, copy=False))
        statistics = [
            Result(each.name, each.values.astype(float), np.float64(each.deviation))
            for each in statistics
        ]
    sums = [Result("sum", s)] if case.attributes.get("return_sum") else []
    return [Result("y", y), *statistics, *sums]
