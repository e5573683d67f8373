"""The norms of torch.nn.functional, each with what a kernel can fuse around it."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict, Unpack

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling

from .._native import blend, copy_bytes
from ._layer import ACTIVATIONS, FLOATS, MEAN, VARIANCE, Layer, Tensors, in_pytorch
from ._run import run


class Fused(TypedDict, total=False):
    """With g = gate_activation(gate) in one of the two lines, which `gate_at` chooses:

        s = input * g + skip
        y = activation(norm(s) + residual) * g

    y has `dtype`, or else the input's type. With `return_sum`, the result is (y, s).
    """

    skip: Tensor | None
    residual: Tensor | None
    gate: Tensor | None
    gate_at: Literal["input", "output"]
    gate_activation: str | None
    activation: str | None
    negative_slope: float
    return_sum: bool
    dtype: torch.dtype | None


_KEYWORDS = tuple(Fused.__annotations__)


def _fuse(start: tuple[Any, ...], tensors: Tensors, fused: Any) -> tuple[Layer, Tensors]:
    if unknown := [name for name in fused if name not in _KEYWORDS]:
        raise TypeError(f"a norm got the unexpected keyword argument {unknown[0]!r}")
    residual, skip, gate = [fused.pop(role, None) for role in ("residual", "skip", "gate")]
    layer = Layer(*start, **fused)
    for name in (layer.activation, layer.gate_activation):
        if name not in ACTIVATIONS:
            raise ValueError(f"an activation must be one of {list(ACTIVATIONS)}, not {name!r}")
    if layer.gate_at not in ("input", "output"):
        raise ValueError(f"gate_at must be 'input' or 'output', not {layer.gate_at!r}")
    if layer.return_sum and skip is None and (gate is None or layer.gate_at != "input"):
        raise ValueError("return_sum needs a skip, or a gate at the input")
    return layer, (*tensors[: VARIANCE + 1], residual, skip, gate)


def _can_update(running: Any, x: Tensor) -> bool:
    return (
        copy_bytes(running) is not None
        and running.dtype in FLOATS
        and not running.requires_grad
        and running.shape == x.shape[1:2]
    )


def _train(layer: tuple[Any, ...], tensors: Tensors, momentum: float) -> Tensors | None:
    """The momentum stays out of the kernel, since it may change at every step."""
    x, weight, bias, mean, variance, *more = tensors
    if not (_can_update(mean, x) and _can_update(variance, x)):
        return None
    results = run((layer[0], True, *layer[2:]), (x, weight, bias, None, None, *more))
    if results is None:
        return None
    y, new_mean, new_variance, *s = results
    count = x.numel() // new_mean.numel()
    if is_instance_norm := layer[0] == "instance":
        new_mean, new_variance = new_mean.mean(0), new_variance.mean(0)
    for old, new, factor in ((mean, new_mean, 1), (variance, new_variance, count / (count - 1))):
        # PyTorch's own update rounds once, and autograd sees only that of an instance norm.
        if is_instance_norm or not blend(old, 1 - momentum, new, momentum * factor):
            target = old if is_instance_norm else old.data
            torch.add(new.mul_(momentum * factor), target, alpha=1 - momentum, out=target)
    return y, *s


def normalize(layer: tuple[Any, ...], tensors: Tensors, fused: Fused, momentum: float = 0) -> Any:
    """Takes the first fields of a Layer, and a tensor or None for each role up to the gate."""
    if fused:
        layer, tensors = _fuse(layer, tensors, fused)
    if is_dynamo_compiling():
        results = None
    elif (tensors[MEAN] is None and tensors[VARIANCE] is None) or layer[0] == "given":
        results = run(layer, tensors)
    else:
        results = _train(layer, tensors, momentum)
    if results is None:
        return in_pytorch(Layer(*layer), tensors, momentum)
    return results[0] if len(results) == 1 else results


def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    **fused: Unpack[Fused],
) -> Any:
    layer = "layer", tuple(normalized_shape), eps
    tensors = input, weight, bias, None, None, None, None, None
    # PyTorch's own op is so quick on one row that a further Python call would show.
    if not fused and not is_dynamo_compiling() and (results := run(layer, tensors)):
        return results[0]
    return normalize(layer, tensors, fused)


def rms_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    eps: float | None = None,
    **fused: Unpack[Fused],
) -> Any:
    tensors = input, weight, None, None, None, None, None, None
    return normalize(("rms", tuple(normalized_shape), eps), tensors, fused)


def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    **fused: Unpack[Fused],
) -> Any:
    tensors = input, weight, bias, None, None, None, None, None
    return normalize(("group", num_groups, eps), tensors, fused)


def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
    **fused: Unpack[Fused],
) -> Any:
    tensors = input.contiguous(), weight, bias, running_mean, running_var, None, None, None
    layer = ("instance", 0, eps) if use_input_stats else ("given", True, eps)
    return normalize(layer, tensors, fused, momentum)


def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
    **fused: Unpack[Fused],
) -> Any:
    tensors = input, weight, bias, running_mean, running_var, None, None, None
    return normalize(("batch" if training else "given", 0, eps), tensors, fused, momentum)
