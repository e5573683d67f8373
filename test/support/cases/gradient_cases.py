"""Gradient cases that ask for the input's gradient and for both parameters'."""

import numpy as np

from support.cases.case import Case, Tensor

# For each, the op, its attributes, and the axis that the parameters run along.
KINDS = {
    "layer": ("layer_norm", {}, -1),
    "rms": ("rms_norm", {}, -1),
    "batch": ("batch_norm", {"training": True}, 1),
    "batch, channels last": ("batch_norm", {"training": True, "channel_axis": -1}, -1),
    "instance": ("instance_norm", {}, 1),
    "instance, channels last": ("instance_norm", {"channel_axis": -1}, -1),
    "group": ("group_norm", {"num_groups": 2}, 1),
    "group, channels last": ("group_norm", {"num_groups": 2, "channel_axis": -1}, -1),
    "scale_shift": ("scale_shift", {}, -1),
}


def gradient_case(rng, kind, x, element="f32", dynamic=(), grad=None, label="", prefix="", **more):
    op, attributes, axis = KINDS[kind]
    x = np.asarray(x)
    own = [0] if axis % x.ndim in dynamic else []
    parameters = {
        role: Tensor(rng.uniform(0.5, 1.5, x.shape[axis]), element, own)
        for role in ("scale", "bias")
    }
    grad = rng.standard_normal(x.shape) if grad is None else np.broadcast_to(grad, x.shape)
    name = f"{prefix}{kind} {'x'.join(map(str, x.shape))} {element} {label}".strip()
    keywords = {**parameters, **attributes, "wrt": ["input", "scale", "bias"], **more}
    return Case(
        name, op, Tensor(x, element, dynamic), grad=Tensor(grad, element, dynamic), **keywords
    )
