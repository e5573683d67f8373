"""Decides, once for each layer and set of shapes, how a kernel computes it."""

from collections.abc import Callable, Iterator
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._prims_common import suggest_memory_format

from .. import _native
from .._layer import MEAN, VARIANCE, Layer, Planned, Shape, full_strides, plan_layer, strides_of
from ._fallback import Tensors, epsilon_of, sum_type, views_of

# A kernel's results, or the reason why PyTorch must run the call.
Outcome = list[Any] | str
Steps = tuple[tuple[int, Callable[[Any], Tensor]], ...]
NO_PICK = 255


class Plan(NamedTuple):
    """What the native module follows."""

    native: object
    kernel: _native.Function
    # For each, its sizes, strides and type, or else the operand that it updates.
    results: tuple[object, ...]
    event: str
    # For autograd, or None.
    tape: Any = None
    # Where each operand is among the tensors of a call, and what replaces some of them then.
    picks: bytes = b""
    steps: Steps = ()
    # Where a count of batches is, which each call adds 1 to, and whether it gives the momentum.
    counter: int = NO_PICK
    is_cumulative: bool = False
    # Takes the tensors of a call, and turns the kernel's results into the call's.
    finish: Callable[[Tensors, list[Any]], list[Any]] | None = None


def _why_not_rows(layer: Layer, x: Tensor) -> str:
    shape = layer.extent
    is_shape = bool(shape) and all(isinstance(n, Integral) for n in shape)
    if not is_shape or x.shape[-len(shape) :] != shape:
        return "the input does not have the normalized shape"
    is_innermost = x.stride(-1) == 1 or x.shape[-1] == 1
    if layer.kind == "rms_norm" and layer.order is None and not is_innermost:
        return "the last axis of an RMS norm is not the innermost in memory"
    return ""


def _why_not_channels(layer: Layer, x: Tensor, running: Tensors) -> str:
    channels = x.shape[layer.channel_axis(x.ndim)] if x.ndim > 1 else 0
    groups = layer.extent if layer.kind == "group_norm" else channels
    running_fit = all(t.shape == (channels,) for t in running)
    if not (channels and isinstance(groups, Integral) and running_fit):
        return "the channels don't fit"
    statistics = int(groups) * (1 if layer.kind == "batch_norm" else len(x))
    if layer.training and x.numel() <= statistics:
        return "a statistic has just one value"
    if layer.training and running and not 0 <= layer.momentum <= 1:
        return "its momentum is not between 0 and 1"
    # Some versions of PyTorch refuse this.
    if layer.epsilon == 0 and (layer.kind == "batch_norm" or not layer.training):
        return "its epsilon is 0"
    return ""


def why_not(layer: Layer, views: Tensors) -> str:
    """PyTorch's own rules, so that it raises its own errors. The library knows the rest."""
    x, running = views[0], [t for t in views[MEAN : VARIANCE + 1] if t is not None]
    if layer.has_channels and (reason := _why_not_channels(layer, x, running)):
        return reason
    if not layer.has_channels and layer.axis is None and (reason := _why_not_rows(layer, x)):
        return reason
    if any(t.requires_grad for t in running):
        return "a running value needs a gradient"
    return "" if isinstance(epsilon_of(layer, x.dtype), int | float) else "its epsilon is no number"


def order_of(x: Tensor) -> Shape:
    """Its axes, from the outermost in memory."""
    return tuple(sorted(range(x.ndim), key=x.stride, reverse=True))


def _result_order(layer: Layer, x: Tensor) -> Shape:
    """That of PyTorch's own result, since a view() may follow."""
    if layer.order is not None:
        return layer.order or order_of(x)
    is_last = layer.has_channels and suggest_memory_format(x) != torch.contiguous_format
    return (0, *range(2, x.ndim), 1) if is_last and not x.is_contiguous() else tuple(range(x.ndim))


def in_order(x: Tensor, order: Shape) -> Tensor:
    if order == tuple(range(x.ndim)):
        return x.contiguous()
    return x.permute(order).contiguous().permute(sorted(range(x.ndim), key=order.__getitem__))


def _with_strides(t: Tensor, strides: Shape) -> Tensor:
    return t.new_empty_strided(t.shape, full_strides(t.shape, strides)).copy_(t)


def updates_running(layer: Layer, tensors: Tensors) -> bool:
    return layer.training and len(tensors) > MEAN and tensors[MEAN] is not None


def _ways(layer: Layer, tensors: Tensors, planned: Planned) -> Iterator[object]:
    running = [MEAN, VARIANCE] if updates_running(layer, tensors) else []
    # The operand that each result is shaped like.
    roles = layer.wrt or [0, *running, *[0] * layer.return_sum, None]
    for role, (name, *layout) in zip(roles, planned.results, strict=False):
        layout = layout if role is None else [tuple(tensors[role].shape), tensors[role].stride()]
        is_in_place = role in running and not layer.returns_running
        yield role if is_in_place else (*layout, getattr(torch, name))


def plan_kernel(layer: Layer, tensors: Tensors) -> Plan | Steps | str:
    """Gives copies to make first, if a kernel can't read the operands. May raise Error."""
    x, views = tensors[0], views_of(layer, tensors)
    if reason := why_not(layer, views):
        return reason
    if not x.permute(order := _result_order(layer, x)).is_contiguous():
        return ((0, Tensor.clone if layer.order == () else partial(in_order, order=order)),)
    if views[0].data_ptr() != x.data_ptr():
        return "it reshapes its input across the order of memory"
    exact = layer._replace(epsilon=epsilon_of(layer, x.dtype))
    planned = plan_layer(exact, views, views[0].stride(), sum_type(layer, views))
    copies: dict[int, Any] = {}
    for role, strides in planned.strides.items():
        t, view = tensors[role], views[role]
        if view.data_ptr() == t.data_ptr() and strides_of(view.shape, view.stride()) == strides:
            continue
        if role in (MEAN, VARIANCE) and layer.training and not layer.returns_running:
            return "a running value is not dense"
        if view is t:
            is_row_major = strides == tuple(sorted(strides, reverse=True))
            copies[role] = (
                Tensor.contiguous if is_row_major else partial(_with_strides, strides=strides)
            )
        elif t.shape == x.shape and not t.permute(order).is_contiguous():
            copies[role] = partial(in_order, order=order)
        elif t.shape != x.shape and not t.is_contiguous():
            copies[role] = Tensor.contiguous
        else:
            return "it reshapes an operand across the order of memory"
    event = f"norm_mlir::{layer.kind}{'_grad' if layer.wrt else ''}"
    return tuple(copies.items()) or Plan(
        planned.native, planned.load(0, True), (*_ways(layer, tensors, planned),), event
    )
