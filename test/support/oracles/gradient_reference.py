"""The gradients of docs/ops.md in NumPy and f64, with its names."""

import math

import numpy as np

from support.oracles import reference
from support.oracles.reference import Result, fiber_mean, parameter

KINKED = ("relu", "relu6", "hardswish", "leaky_relu")


def through_activation(case, attribute, v, grad):
    name = case.attributes.get(attribute)
    if name in KINKED:
        leak = grad * float(case.attributes.get("negative_slope", 0.01))
        return {
            "relu": np.where(v <= 0, 0, grad),
            "relu6": np.where((v <= 0) | (v >= 6), 0, grad),
            "hardswish": np.where(v <= -3, 0, np.where(v >= 3, grad, grad * (v / 3 + 0.5))),
            "leaky_relu": np.where(v > 0, grad, leak),
        }[name]
    if name == "gelu":
        erf = np.vectorize(math.erf, otypes=[float])(v / math.sqrt(2))
        return grad * ((1 + erf) / 2 + v * np.exp(-v * v / 2) / math.sqrt(2 * math.pi))
    if name == "gelu_tanh":
        v, factor = np.clip(v, -1e30, 1e30), math.sqrt(2 / math.pi)
        bend = np.tanh(factor * (v + 0.044715 * v**3))
        return grad * ((1 + bend) / 2 + v / 2 * (1 - bend**2) * factor * (1 + 3 * 0.044715 * v**2))
    if name is None:
        return grad
    sigmoid = 1 / (1 + np.exp(-v))
    return grad * sigmoid * (1 + v * (1 - sigmoid) if name == "silu" else 1 - sigmoid)


def _sum_onto(case, role, terms):
    """Adds up the terms that share an element of the operand."""
    shape, own = case.x.values.shape, case.operands[role].values
    terms = np.broadcast_to(terms, shape).astype(np.longdouble)
    if role == "x":
        return terms.astype(float)
    spread = parameter(case, role).shape
    spread = (1,) * (len(shape) - len(spread)) + spread
    sums = terms.sum(axis=tuple(axis for axis, n in enumerate(spread) if n == 1))
    # The channels of a group may share one value.
    sums = sums.reshape(own.size, -1).sum(axis=1) if own.size and sums.size else np.zeros(own.size)
    return sums.reshape(own.shape).astype(float)


def _k(case, s, moved):
    """Gives k and its slack, where the deviation may have `moved` so far."""
    epsilon, place = reference.epsilon_of(case)
    if place == "variance":
        return 1.0, 0.0
    deviation = reference.fiber_deviation(case, reference.with_range(s))
    if place == "floor":
        reach = moved + 10 * reference.GATE_ERROR[case.arithmetic] * epsilon
        return 1.0 * (deviation >= epsilon), 1.0 * (np.abs(deviation - epsilon) <= reach)
    # Past 1e200, the term that k multiplies is far below any bound.
    share = np.where(deviation > 0, np.minimum(epsilon / deviation, 1e200), 0)
    return (deviation > 0) + share, np.nan_to_num(share * moved / deviation)


def _terms(case):
    """For each role: the terms of its gradient, their slack and their size."""

    def operand(role, absent):
        return parameter(case, role) if role in case.operands else absent

    s, s_slack = reference.source(case)
    h, r, _ = reference.normalize(case, reference.with_range(s))
    h, r = h.astype(float), np.asarray(r, float)
    h_slack = reference.normalized_slack(case, s_slack, h, r) if np.any(s_slack) else 0.0
    scale, grad = operand("scale", 1.0), parameter(case, "grad")
    v, v_slack = reference.before_activation(case, h), h_slack * np.abs(scale)

    # So near a kink, rounding picks the side.
    reach = v_slack
    if case.attributes.get("activation") in KINKED and not case.literal:
        parts = np.abs(h * scale) + np.abs(operand("bias", 0)) + np.abs(operand("residual", 0))
        reach = reach + reference.GATE_ERROR[case.arithmetic] * (1 + parts)
    gated = grad * reference.gate_factor(case, "output")
    t, low, high = (
        through_activation(case, "activation", v + d, gated) for d in (0, -reach, reach)
    )
    t_slack = np.nan_to_num(np.maximum(np.abs(low - t), np.abs(high - t)))

    u, u_slack = t * scale, t_slack * np.abs(scale)
    ds, ds_slack = r * u, r * u_slack
    if reference.computes_statistics(case):
        mean_u = fiber_mean(case, u) if reference.subtracts_mean(case) else 0
        mean_uh = fiber_mean(case, u * h)
        moved = np.sqrt(fiber_mean(case, np.square(s_slack)))
        k, k_slack = _k(case, s, moved)
        ds = r * (u - mean_u - k * h * mean_uh)
        of_mean_uh = fiber_mean(case, u_slack * np.abs(h) + np.abs(u) * h_slack)
        of_product = np.abs(h) * of_mean_uh + h_slack * np.abs(mean_uh)
        of_means = fiber_mean(case, u_slack) + k * of_product + k_slack * np.abs(h * mean_uh)
        ds_slack = ds_slack + r * (of_means + np.abs(ds) * moved)
    ds = ds + operand("sum_grad", 0)

    x, size, g = case.x.values, np.maximum(1, r), reference.gate_factor(case, "input")
    if reference.gates_at(case, "input"):
        dg, dg_slack, dg_size = ds * x, ds_slack * x, size * np.maximum(1, np.abs(x))
    else:
        steepest = max(1.5, abs(float(case.attributes.get("negative_slope", 0))))
        dg, dg_slack = reference.activate(case, "activation", v) * grad, steepest * v_slack * grad
        dg_size = 1.0
    gate = operand("gate", 0.0)
    dgate = [through_activation(case, "gate_activation", gate, each) for each in (dg, dg_slack)]
    return {
        "x": (ds * g, ds_slack * g, size),
        "scale": (t * h, t_slack * np.abs(h) + np.abs(t) * h_slack, 1.0),
        "bias": (t, t_slack, 1.0),
        "residual": (t, t_slack, 1.0),
        "skip": (ds, ds_slack, size),
        "gate": (*dgate, dg_size),
    }


def differentiate(case):
    """Gives a gradient op's results, unrounded."""
    results = []
    with np.errstate(all="ignore"):
        all_terms = _terms(case)
        for role in case.differentiated_roles():
            terms, slack, size = all_terms[role]
            values, slack = _sum_onto(case, role, terms), _sum_onto(case, role, np.abs(slack))
            size = np.sqrt(_sum_onto(case, role, np.square(size)))
            results.append(Result(f"d{role}", values, slack=np.nan_to_num(slack), size=size))
    return results


def evaluate(case):
    """Gives the results of any op."""
    return differentiate(case) if case.is_gradient else reference.evaluate(case)
