"""The norms of torch.nn.functional, each with what a kernel can fuse around it."""

import math
from collections.abc import Sequence
from typing import Any, Literal, TypedDict, Unpack

import torch
from torch import Tensor

from ._layer import ACTIVATIONS, Layer, Tensors, in_pytorch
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


def _fuse(start: tuple[Any, ...], fused: Any) -> tuple[Layer, Tensors]:
    residual, skip, gate = (
        fused.pop("residual", None),
        fused.pop("skip", None),
        fused.pop("gate", None),
    )
    layer = Layer(*start, **fused)
    for name in (layer.activation, layer.gate_activation):
        if name not in ACTIVATIONS:
            raise ValueError(f"an activation must be one of {list(ACTIVATIONS)}, not {name!r}")
    if layer.gate_at not in ("input", "output"):
        raise ValueError(f"gate_at must be 'input' or 'output', not {layer.gate_at!r}")
    if layer.return_sum and skip is None and (gate is None or layer.gate_at != "input"):
        raise ValueError("return_sum needs a skip, or a gate at the input")
    return layer, (residual, skip, gate)


def _normalize(layer: tuple[Any, ...], tensors: Tensors, fused: Fused) -> Any:
    layer, more = _fuse(layer, fused) if fused else (layer, (None, None, None))
    tensors = (*tensors, *more)
    results = run(layer, tensors)
    if results is None:
        return in_pytorch(Layer(*layer), tensors)
    return results[0] if len(results) == 1 else tuple(results)


def _train(kind: str, eps: float, momentum: float, tensors: Tensors, fused: Fused) -> Any:
    """The momentum stays out of the kernel, since it may change at every step."""
    x, weight, bias, mean, variance = tensors
    if mean is None and variance is None:
        return _normalize((kind, False, eps), tensors, fused)
    layer, more = _fuse((kind, True, eps), fused)
    fits = all(type(t) is Tensor and t.is_cpu and t.shape == x.shape[1:2] for t in (mean, variance))
    results = run(layer, (x, weight, bias, None, None, *more)) if fits else None
    if results is None:
        return in_pytorch(layer, (*tensors, *more), momentum)
    y, new_mean, new_variance, *s = results
    count = math.prod(x.shape[2:]) * (len(x) if kind == "batch" else 1)
    if kind == "instance":
        new_mean, new_variance = new_mean.mean(0), new_variance.mean(0)
    for old, new, factor in ((mean, new_mean, 1), (variance, new_variance, count / (count - 1))):
        # PyTorch's own update is not one that autograd sees, and rounds once.
        torch.add(new.mul_(momentum * factor), old.data, alpha=1 - momentum, out=old.data)
    return (y, *s) if s else y


def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    **fused: Unpack[Fused],
) -> Any:
    return _normalize(
        ("layer", tuple(normalized_shape), eps), (input, weight, bias, None, None), fused
    )


def rms_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    eps: float | None = None,
    **fused: Unpack[Fused],
) -> Any:
    return _normalize(
        ("rms", tuple(normalized_shape), eps), (input, weight, None, None, None), fused
    )


def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    **fused: Unpack[Fused],
) -> Any:
    return _normalize(("group", num_groups, eps), (input, weight, bias, None, None), fused)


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
    if use_input_stats:
        return _train(
            "instance", eps, momentum, (input, weight, bias, running_mean, running_var), fused
        )
    return _normalize(
        ("given", 0, eps), (input.contiguous(), weight, bias, running_mean, running_var), fused
    )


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
    tensors = input, weight, bias, running_mean, running_var
    if training:
        return _train("batch", eps, momentum, tensors, fused)
    return _normalize(("given", 0, eps), tensors, fused)
