"""The norms of torch.nn.functional, each with what a kernel can fuse around it."""

from collections.abc import Sequence
from typing import Any, TypeAlias, Unpack

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling

from .._layer import QUANT_SCALE, QUANTIZED, ZERO_POINT, Fused, Layer, fuse, name_of
from ._fallback import in_pytorch
from ._run import plan_call, plans, run

Results: TypeAlias = Tensor | tuple[Tensor, ...]


def _read_quantization(layer: Layer, tensors: list[Any]) -> None:
    x, scale, zero = tensors[0], *tensors[QUANT_SCALE:]
    if name_of(layer.dtype) not in QUANTIZED:
        raise ValueError(f"quant_scale and zero_point need a dtype among {QUANTIZED}")
    if scale is None and (zero is not None or layer.dtype == torch.uint8 or not layer.training):
        raise ValueError("uint8, a zero_point and running statistics each need a quant_scale")
    if isinstance(scale, int | float):
        tensors[QUANT_SCALE] = x.new_tensor(
            scale, dtype=torch.promote_types(x.dtype, torch.float32)
        )
    if isinstance(zero, int | float):
        if torch.tensor(zero, device="cpu").to(layer.dtype).item() != zero:
            raise ValueError(f"zero_point must be a value of {layer.dtype}, not {zero}")
        tensors[ZERO_POINT] = x.new_tensor(zero, dtype=layer.dtype)


def _normalize(layer: tuple[Any, ...], tensors: tuple[Any, ...], fused: Any) -> Results:
    if fused:
        layer, all_of = fuse(layer, tensors, fused)
        is_byte = layer.dtype is not None and name_of(layer.dtype) in QUANTIZED
        if is_byte or all_of[QUANT_SCALE] is not None or all_of[ZERO_POINT] is not None:
            _read_quantization(layer, all_of)
        tensors = tuple(all_of)
    results = "" if is_dynamo_compiling() else run(plans, plan_call, layer, tensors)
    if isinstance(results, str):
        results = in_pytorch(Layer(*layer), tensors)
    return results[0] if len(results) == 1 else tuple(results)


def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    **fused: Unpack[Fused[Tensor, torch.dtype]],
) -> Results:
    """As torch.nn.functional.layer_norm, but `weight` and `bias` may be any that broadcast.

    The keywords fuse a skip, a residual, a gate, an activation, a cast or a quantization, and move
    epsilon. A sum or a found scale makes the result a tuple.
    """
    return _normalize(("layer_norm", tuple(normalized_shape), eps), (input, weight, bias), fused)


def rms_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    eps: float | None = None,
    **fused: Unpack[Fused[Tensor, torch.dtype]],
) -> Results:
    """As torch.nn.functional.rms_norm, with the weights and keywords of our layer_norm."""
    return _normalize(("rms_norm", tuple(normalized_shape), eps), (input, weight), fused)


def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    **fused: Unpack[Fused[Tensor, torch.dtype]],
) -> Results:
    """As torch.nn.functional.group_norm, with the keywords of our layer_norm. A weight or bias of
    rank 1 runs along the channels, and any other broadcasts."""
    return _normalize(("group_norm", num_groups, eps), (input, weight, bias), fused)


def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
    **fused: Unpack[Fused[Tensor, torch.dtype]],
) -> Results:
    """As torch.nn.functional.instance_norm, with the weights and keywords of our group_norm. An
    input with channels last gives a result with channels last."""
    tensors = input, weight, bias, None, None, None, running_mean, running_var
    return _normalize(("instance_norm", 0, eps, use_input_stats, momentum), tensors, fused)


def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
    **fused: Unpack[Fused[Tensor, torch.dtype]],
) -> Results:
    """As torch.nn.functional.batch_norm, with the weights and keywords of our group_norm."""
    tensors = input, weight, bias, None, None, None, running_mean, running_var
    return _normalize(("batch_norm", 0, eps, training, momentum), tensors, fused)
