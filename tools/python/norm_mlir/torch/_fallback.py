"""A layer in PyTorch's own ops, for the calls that no kernel serves."""

import math
from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch._prims_common import is_expandable_to

from .._layer import GATE, GRAD, QUANTIZED, SKIP, Layer, gates_input, name_of

Tensors = Sequence[Any]
FLOATS = torch.float16, torch.bfloat16, torch.float32, torch.float64


def views_of(layer: Layer, tensors: Tensors) -> list[Any]:
    """All operands, in the layer's shapes."""
    views: list[Any] = [*tensors, *[None] * (GRAD - len(tensors))]
    for role, shape in enumerate((*layer.shapes, *layer.shapes[:1] * 2)):
        if shape is not None and role < len(views) and views[role] is not None:
            views[role] = views[role].reshape(shape)
    return views


def sum_type(layer: Layer, tensors: Tensors) -> torch.dtype:
    dtype: torch.dtype = tensors[0].dtype
    for term in (tensors[SKIP], tensors[GATE] if gates_input(layer, tensors) else None):
        if term is not None and layer.return_sum:
            dtype = torch.promote_types(dtype, term.dtype)
    return dtype


def epsilon_of(layer: Layer, dtype: torch.dtype) -> Any:
    if layer.epsilon is None and layer.kind == "rms_norm":
        return torch.finfo(torch.promote_types(dtype, torch.float32)).eps
    return layer.epsilon


def _activate(name: str | None, x: Tensor, layer: Layer) -> Any:
    if name == "leaky_relu":
        return F.leaky_relu(x, layer.negative_slope)
    if name == "gelu_tanh":
        return F.gelu(x, approximate="tanh")
    return getattr(F, name)(x) if name else x


def _spread(layer: Layer, x: Tensor, t: Any) -> Any:
    """Lays a parameter of rank 1 along the channels."""
    if t is None or t.ndim != 1 or not layer.has_channels:
        return t
    channel = layer.channel_axis(x.ndim)
    if layer.kind == "group_norm" and len(t) == layer.extent:
        t = t.repeat_interleave(x.shape[channel] // len(t))
    return t.reshape(-1, *[1] * (x.ndim - 1 - channel))


def _fibers(layer: Layer, x: Tensor) -> tuple[Tensor, list[int]]:
    """Gives x with any groups split off, and the axes that share their statistics."""
    if layer.kind != "group_norm":
        return x, list(layer.reduced_axes(x.ndim))
    channel = layer.channel_axis(x.ndim)
    axes = [axis for axis in range(1, x.ndim + 1) if axis != channel]
    return x.unflatten(channel, (layer.extent, -1)), axes


def _by_hand(layer: Layer, s: Tensor, mean: Any, variance: Any) -> Tensor:
    if layer.kind == "scale_shift":
        return s
    if layer.training:
        rows, axes = _fibers(layer, s)
        rows = rows if layer.kind == "rms_norm" else rows - rows.mean(axes, keepdim=True)
        count = math.prod(rows.shape[axis] for axis in axes)
        # Unlike a square root, this has a finite gradient at zero.
        deviation = torch.linalg.vector_norm(rows, dim=axes, keepdim=True) / math.sqrt(count)
    else:
        rows, deviation = s - _spread(layer, s, mean), _spread(layer, s, variance).sqrt()
    epsilon = epsilon_of(layer, s.dtype)
    if layer.epsilon_at == "variance":
        deviation = (deviation.square() + epsilon).sqrt()
    elif layer.epsilon_at == "floor":
        deviation = deviation.clamp(min=epsilon)
    else:
        deviation = deviation + epsilon
    y: Tensor = (rows / deviation).reshape(s.shape)
    return y


def _by_function(
    layer: Layer, s: Tensor, weight: Any, bias: Any, mean: Any, variance: Any
) -> Tensor:
    if layer.kind == "layer_norm":
        return F.layer_norm(s, layer.extent, weight, bias, layer.epsilon)
    if layer.kind == "rms_norm":
        y = F.rms_norm(s, layer.extent, weight, layer.epsilon)
        return y if bias is None else y + bias
    if layer.kind == "group_norm":
        return F.group_norm(s, layer.extent, weight, bias, layer.epsilon)
    norm = F.instance_norm if layer.kind == "instance_norm" else F.batch_norm
    return norm(s, mean, variance, weight, bias, layer.training, layer.momentum, layer.epsilon)


def _normalize(layer: Layer, s: Tensor, weight: Any, bias: Any, mean: Any, variance: Any) -> Tensor:
    usual = s.shape[1:2] if layer.has_channels else layer.extent
    factor, shift = _spread(layer, s, weight), _spread(layer, s, bias)
    # A shape that doesn't broadcast either gets PyTorch's error.
    broadcasts = any(
        t is not None and t.shape != usual and is_expandable_to(spread.shape, s.shape)
        for t, spread in ((weight, factor), (bias, shift))
    )
    if layer.axis is not None or layer.epsilon_at != "variance":
        y = _by_hand(layer, s, mean, variance)
        if layer.training and mean is not None:
            moved = s.detach().movedim(layer.channel_axis(s.ndim), 1)
            _by_function(layer, moved, None, None, mean, variance)
    elif broadcasts:
        y = _by_function(layer, s, None, None, mean, variance)
    else:
        return _by_function(layer, s, weight, bias, mean, variance)
    y = y if factor is None else y * factor
    return y if shift is None else y + shift


def _quantize(layer: Layer, y: Tensor, scale: Any, zero_point: Any) -> list[Tensor]:
    is_float = layer.dtype.is_floating_point
    limits: Any = torch.finfo(layer.dtype) if is_float else torch.iinfo(layer.dtype)
    if scale is None:
        rows, axes = _fibers(layer, y)
        greatest = rows.abs().amax(axes, keepdim=True)
        scale = (greatest / limits.max).float().clamp(min=torch.finfo(torch.float32).tiny)
        scale = torch.where(greatest == 0, 1, scale)
        steps = (rows / scale).reshape(y.shape)
        found = [scale.squeeze(layer.channel_axis(y.ndim) + 1) if rows.ndim > y.ndim else scale]
    else:
        steps, found = y / _spread(layer, y, scale), []
    steps = steps if is_float else steps.nan_to_num(0).round()
    steps = steps if zero_point is None else steps + _spread(layer, y, zero_point).float()
    return [steps.clamp(limits.min, limits.max).to(layer.dtype), *found]


def in_pytorch(layer: Layer, tensors: Tensors) -> list[Tensor]:
    """In training, the mean and the variance are running values, which this updates."""
    views = views_of(layer, tensors)
    x, weight, bias, residual, skip, gate, mean, variance, quant_scale, zero_point = views
    if gate is not None:
        gate = _activate(layer.gate_activation, gate, layer)
    s = x * gate if gates_input(layer, views) else x
    s = s if skip is None else s + skip
    if s is not x:
        s = s.to(sum_type(layer, views))
    parameters = weight, bias, mean, variance
    types = {p.dtype for p in parameters if p is not None}
    # PyTorch's ops take mixed types only as f32 parameters on a half type.
    fits = types <= {x.dtype} or (types == {torch.float32} and x.itemsize == 2)
    is_named = layer.axis is None and layer.epsilon_at == "variance"
    is_usual = is_named and s is x and layer.dtype is None
    if not all(each in FLOATS for each in (x.dtype, *types)) or (fits and is_usual):
        y = _normalize(layer, s, *parameters)
    else:
        wide = torch.promote_types(s.dtype, torch.float32)
        widened = [p if p is None else p.to(wide) for p in parameters]
        y = _normalize(layer, s.to(wide), *widened)
        for running, updated in zip((mean, variance), widened[2:], strict=True):
            if updated is not running and layer.training:
                running.data.copy_(updated)
    y = _activate(layer.activation, y if residual is None else y + residual, layer)
    y = y * gate if gate is not None and layer.gate_at == "output" else y
    if name_of(layer.dtype) in QUANTIZED:
        y, *found = _quantize(layer, y.detach(), quant_scale, zero_point)
    else:
        y, found = y.to(layer.dtype or x.dtype), []
    full = [y, s][: 1 + layer.return_sum]
    return [t.reshape(tensors[0].shape) for t in full] + found if layer.shapes else full + found
