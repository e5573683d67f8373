"""docs/ops.md in NumPy and f64. It is naive on purpose, and shares nothing with the product."""

import math
from dataclasses import dataclass

import numpy as np

from support.cases.element_types import RANGES, arithmetic_type, round_to

_ACTIVATIONS = {
    None: lambda y: y,
    "relu": lambda y: np.where(y < 0, 0.0, y),
    "silu": lambda y: y / (1 + np.exp(-y)),
    "gelu": lambda y: y / 2 * (1 + np.vectorize(math.erf, otypes=[float])(y / math.sqrt(2))),
    "gelu_tanh": lambda y: y / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (y + 0.044715 * y**3))),
    "relu6": lambda y: np.clip(y, 0, 6),
    "hardswish": lambda y: y * (np.clip(y + 3, 0, 6) / 6),
    "sigmoid": lambda y: 1 / (1 + np.exp(-y)),
}
# The error of a gate's activation, relative to 1 + its value.
GATE_ERROR = {"f32": 1e-6, "f64": 1e-13}


@dataclass
class Result:
    name: str
    values: np.ndarray
    deviation: np.ndarray | float = 0.0  # of the data behind a mean, whose error grows with it
    slack: np.ndarray | float = 0.0  # what the error of an input gate's activation can add
    size: np.ndarray | float = 1.0  # of its terms, which the bound is relative to


def activate(case, attribute, values):
    name = case.attributes.get(attribute)
    if name == "leaky_relu":
        return np.where(
            values < 0, values * float(case.attributes.get("negative_slope", 0.01)), values
        )
    return _ACTIVATIONS[name](values)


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


def parameter(case, role):
    """Gives the operand in a shape that NumPy broadcasts as the op does."""
    tensor = case.operands[role]
    values = tensor.values
    if values.ndim != 1 or case.op not in ("instance_norm", "group_norm", "batch_norm"):
        return values
    shape, channel = case.x.values.shape, _channel_axis(case)
    if values.size == case.attributes.get("num_groups") and not tensor.type.dynamic:
        values = np.repeat(values, shape[channel] // values.size)
    return values.reshape([values.size if axis == channel else 1 for axis in range(len(shape))])


def gates_at(case, place):
    return "gate" in case.operands and case.attributes.get("gate_at", "output") == place


def gate_factor(case, place):
    if not gates_at(case, place):
        return 1.0
    return activate(case, "gate_activation", parameter(case, "gate"))


def source(case):
    """Gives s, and how far the error of the gate's activation can move it."""
    roles = {"x", "skip", "gate" * gates_at(case, "input")} & set(case.operands)
    wide = arithmetic_type(case.sum_type, *(case.operands[role].type.element for role in roles))

    def gated_by(gate):
        s = round_to(case.x.values * gate, wide)
        if "skip" in roles:
            s = round_to(s + parameter(case, "skip"), wide)
        return round_to(s, case.sum_type)

    if roles == {"x"}:
        return case.x.values, 0.0
    gate = gate_factor(case, "input")
    s = gated_by(gate)
    if "gate" not in roles or "gate_activation" not in case.attributes:
        return s, 0.0
    error = GATE_ERROR[wide] * (1 + np.abs(gate))
    return s, np.maximum(np.abs(gated_by(gate + error) - s), np.abs(gated_by(gate - error) - s))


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


def has_given_statistics(case):
    return "mean" in case.operands and not case.attributes.get("training")


def fiber_mean(case, values):
    """Gives each element the mean of all that share its statistics."""
    shape = case.x.values.shape
    grouped, axes = _grouping(case)
    means = _mean(np.broadcast_to(values, shape).reshape(grouped), axes)
    return np.broadcast_to(means, grouped).reshape(shape)


def _grouping(case):
    """Gives a shape for the input in which the statistics are taken over whole axes, and those."""
    shape = case.x.values.shape
    if case.op in ("layer_norm", "rms_norm"):
        return shape, [axis % len(shape) for axis in case.attributes.get("axes", [-1])]
    channel = _channel_axis(case)
    if case.op == "batch_norm":
        return shape, [axis for axis in range(len(shape)) if axis != channel]
    groups = case.attributes.get("num_groups", shape[channel])
    split = (groups, shape[channel] // groups if groups else 1)
    grouped = shape[:channel] + split + shape[channel + 1 :]
    return grouped, [axis for axis in range(1, len(grouped)) if axis != channel]


def subtracts_mean(case):
    return case.attributes.get("subtract_mean", case.op != "rms_norm")


def epsilon_of(case):
    """Gives its value and its place."""
    attributes = case.attributes
    return float(attributes.get("epsilon", 1e-5)), attributes.get("epsilon_at", "variance")


def _divisor(case, variance):
    epsilon, place = epsilon_of(case)
    if place == "variance":
        return np.sqrt(variance + epsilon)
    return (np.add if place == "deviation" else np.maximum)(np.sqrt(variance), epsilon)


def fiber_deviation(case, s):
    """Gives each element the deviation of all that share its statistics."""
    grouped, axes = _grouping(case)
    variance = _center(s.reshape(grouped), axes, subtracts_mean(case))[2]
    return np.broadcast_to(np.sqrt(variance), grouped).reshape(s.shape).astype(float)


def normalize(case, s):
    """Gives the normalized input, 1 / its deviation, and the statistics that the case asks for."""
    if case.op == "scale_shift":
        return s, 1.0, []
    if has_given_statistics(case):
        mean, variance = (with_range(parameter(case, role)) for role in ("mean", "variance"))
        deviation = _divisor(case, variance)
        return (s - mean) / deviation, 1 / deviation, []

    grouped, axes = _grouping(case)
    centered, mean, variance = _center(s.reshape(grouped), axes, subtracts_mean(case))
    results = []
    if case.statistics and case.op == "batch_norm":
        count = math.prod(s.shape[axis] for axis in axes)
        results = _running_statistics(case, mean, variance, count)
    elif case.statistics:
        results = [Result("mean", mean, np.sqrt(variance))] * (case.op == "layer_norm")
        results.append(Result("variance", variance))
    deviation = np.broadcast_to(_divisor(case, variance), grouped)
    return (centered / deviation).reshape(s.shape), (1 / deviation).reshape(s.shape), results


def computes_statistics(case):
    return case.op != "scale_shift" and not has_given_statistics(case)


def normalized_slack(case, slack, normalized, inverse):
    """The mean and the deviation each move by no more than the root mean square of s's slack."""
    if computes_statistics(case):
        slack = slack + (1 + np.abs(normalized)) * np.sqrt(fiber_mean(case, np.square(slack)))
    return slack * inverse


def _pass_on_slack(case, s, slack, normalized, inverse, statistics):
    """Gives y's slack, and sets that of the statistics."""
    if statistics:
        grouped, axes = _grouping(case)
        moved = np.sqrt(_mean(np.square(slack).reshape(grouped), axes))
        deviation = np.sqrt(_center(s.reshape(grouped), axes, subtracts_mean(case))[2])
        for each in statistics:
            # An unbiased variance is up to twice the other.
            own = moved if "mean" in each.name else 2 * moved * (2 * deviation + moved)
            each.slack = np.nan_to_num(own.reshape(each.values.shape))
    steepest = 1.5 if "activation" in case.attributes else 1
    steepest = max(steepest, abs(float(case.attributes.get("negative_slope", 0))))
    scale = parameter(case, "scale") if "scale" in case.operands else 1
    return (normalized_slack(case, slack, normalized, inverse) * np.abs(scale) * steepest).astype(
        float
    )


def with_range(values):
    """Takes values whose squares may leave f64 to the C type long double, which holds them."""
    is_extreme = np.abs(np.frexp(values)[1]).max(initial=0) > 400
    return values.astype(np.longdouble) if is_extreme else values


def before_activation(case, normalized):
    for role, apply in (("scale", np.multiply), ("bias", np.add), ("residual", np.add)):
        if role in case.operands:
            normalized = apply(normalized, parameter(case, role))
    return normalized.astype(float, copy=False)


def _found_scale(case, y):
    grouped, axes = _grouping(case)
    largest = RANGES[case.output_type][1]

    def greatest(values):
        values = np.abs(np.broadcast_to(values, y.values.shape)).reshape(grouped)
        return values.max(tuple(axes), initial=0).reshape(case.result_types()[-1].shape)

    scale = np.where(greatest(y.values) == 0, 1, greatest(y.values) / largest)
    return Result("found scale", scale, slack=greatest(y.slack) / largest, size=1 / largest)


def quantize(case, v, found_scale=None):
    """By the case's own operands, or by the scale that the op has found."""
    shape = case.x.values.shape
    if case.finds_scale():
        grouped, axes = _grouping(case)
        kept = [1 if axis in axes else n for axis, n in enumerate(grouped)]
        scale = np.broadcast_to(found_scale.reshape(kept), grouped).reshape(shape)
    else:
        scale = parameter(case, "quant_scale")
    zero = parameter(case, "zero_point") if "zero_point" in case.operands else 0
    with np.errstate(all="ignore"):
        steps, limits = v / scale, RANGES[case.output_type]
        if case.output_type.startswith("f8"):
            return round_to(np.clip(steps + zero, *limits), case.output_type)
        return np.clip(np.where(np.isnan(steps), 0, np.rint(steps)) + zero, *limits)


def evaluate(case):
    """Gives a forward op's results, neither rounded nor quantized."""
    with np.errstate(all="ignore"):
        s, slack = source(case)
        normalized, inverse, statistics = normalize(case, with_range(s))
        y = activate(case, "activation", before_activation(case, normalized))
        y = Result("y", y * gate_factor(case, "output"))
        statistics = [
            Result(each.name, each.values.astype(float), np.float64(each.deviation))
            for each in statistics
        ]
        if np.any(slack):
            y.slack = _pass_on_slack(case, s, slack, normalized, inverse, statistics)
    sums = [Result("sum", s, slack=slack)] if case.attributes.get("return_sum") else []
    return [y, *statistics, *sums, *([_found_scale(case, y)] if case.finds_scale() else [])]
