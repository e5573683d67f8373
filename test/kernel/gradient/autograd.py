# REQUIRES: full
# RUN: %python %s
"""The compiled gradients are those of PyTorch's autograd on its own layers, in f64."""

import tempfile

import numpy as np
import torch
from torch.nn import functional

from support.cases.small_gradients import small_gradients
from support.oracles import reference
from support.running import harness

ACTIVATIONS = {
    None: lambda v, slope: v,
    "gelu_tanh": lambda v, slope: functional.gelu(v, approximate="tanh"),
    "leaky_relu": functional.leaky_relu,
}


def activate(case, attribute, v):
    name = case.attributes.get(attribute)
    if name in ACTIVATIONS:
        return ACTIVATIONS[name](v, float(case.attributes.get("negative_slope", 0.01)))
    return getattr(functional, name)(v)


def divide(case, centered, deviation, epsilon):
    place = case.attributes.get("epsilon_at", "variance")
    if place == "variance":
        return centered / torch.sqrt(deviation**2 + epsilon)
    return centered / (
        deviation + epsilon if place == "deviation" else deviation.clamp(min=epsilon)
    )


def normalize_rows(case, rows, epsilon):
    """PyTorch has a layer only for epsilon at the variance."""
    is_centered = reference.subtracts_mean(case)
    if case.attributes.get("epsilon_at", "variance") == "variance":
        norm = functional.layer_norm if is_centered else functional.rms_norm
        return norm(rows, rows.shape[-1:], eps=epsilon)
    rows = rows - rows.mean(-1, keepdim=True) * is_centered
    return divide(case, rows, rows.norm(dim=-1, keepdim=True) / rows.shape[-1] ** 0.5, epsilon)


def normalize(case, s, spread):
    epsilon = float(case.attributes.get("epsilon", 1e-5))
    if case.op == "scale_shift":
        return s
    if reference.has_given_statistics(case):
        return divide(case, s - spread("mean"), spread("variance").sqrt(), epsilon)
    if case.op in ("layer_norm", "rms_norm"):
        axes = [axis % s.ndim for axis in case.attributes.get("axes", [-1])]
        last = list(range(s.ndim - len(axes), s.ndim))
        moved = s.movedim(axes, last)
        rows = moved.reshape(*moved.shape[: s.ndim - len(axes)], -1)
        return normalize_rows(case, rows, epsilon).reshape(moved.shape).movedim(last, axes)
    channel, place = case.attributes.get("channel_axis", 1) % s.ndim, int(case.op != "batch_norm")
    moved = s.movedim(channel, place)
    groups = case.attributes.get("num_groups", moved.shape[place])
    rows = moved.reshape(*moved.shape[:place], groups, -1)
    return normalize_rows(case, rows, epsilon).reshape(moved.shape).movedim(place, channel)


def autograd(case):
    leaves = {role: torch.tensor(t.values, requires_grad=True) for role, t in case.operands.items()}

    def spread(role, absent=None):
        if role not in leaves:
            return absent
        shape, leaf = reference.parameter(case, role).shape, leaves[role]
        repeats = np.prod(shape, dtype=int) // leaf.numel()
        return leaf.flatten().repeat_interleave(int(repeats)).reshape(shape)

    def gate(place):
        if not reference.gates_at(case, place):
            return 1
        return activate(case, "gate_activation", spread("gate"))

    s = leaves["x"] * gate("input") + spread("skip", 0)
    v = normalize(case, s, spread) * spread("scale", 1) + spread("bias", 0) + spread("residual", 0)
    y = activate(case, "activation", v) * gate("output")
    (y * spread("grad") + s * spread("sum_grad", 0)).sum().backward()
    return [leaves[role].grad.numpy() for role in case.differentiated_roles()]


cases = small_gradients(2, 80)
options = harness.argument_parser(__doc__).parse_args()
with tempfile.TemporaryDirectory() as folder:
    source = "".join(case.function(f"case{index}") for index, case in enumerate(cases))
    runner = harness.load(source, "simd", folder, options)
    for index, case in enumerate(cases):
        for ours, theirs in zip(runner.run(f"case{index}", case), autograd(case), strict=True):
            np.testing.assert_allclose(ours, theirs, 1e-9, 1e-9, err_msg=case.function("f"))
