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


def normalize(case, s, spread):
    epsilon = float(case.attributes.get("epsilon", 1e-5))
    if case.op == "scale_shift":
        return s
    if reference.has_given_statistics(case):
        return (s - spread("mean")) / torch.sqrt(spread("variance") + epsilon)
    if case.op in ("layer_norm", "rms_norm"):
        axes = [axis % s.ndim for axis in case.attributes.get("axes", [-1])]
        last = list(range(s.ndim - len(axes), s.ndim))
        rows = s.movedim(axes, last)[..., None]
        norm = functional.layer_norm if reference.subtracts_mean(case) else functional.rms_norm
        return norm(rows, rows.shape[-len(axes) - 1 :], eps=epsilon)[..., 0].movedim(last, axes)
    channel = case.attributes.get("channel_axis", 1) % s.ndim
    if case.op == "batch_norm":
        first = s.movedim(channel, 0)[None].contiguous()
        h = torch.batch_norm(first, None, None, None, None, True, 0.0, epsilon, False)
        return h[0].movedim(0, channel)
    first = s.movedim(channel, 1).contiguous()
    groups = case.attributes.get("num_groups", first.shape[1])
    return torch.group_norm(first, groups, None, None, epsilon).movedim(1, channel)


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
