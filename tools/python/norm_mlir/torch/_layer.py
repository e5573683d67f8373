"""What a call computes, and the same in PyTorch's own ops."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

# A call's tensors, in this order and with None for those that are absent. A gradient has all.
ROLES = "input", "scale", "bias", "mean", "variance", "residual", "skip", "gate", "grad", "sum_grad"
INPUT, SCALE, BIAS, MEAN, VARIANCE, RESIDUAL, SKIP, GATE = range(8)
Tensors = tuple[Any, ...]
# Those that are not as large as the input.
PARAMETERS = range(1, 5)
FLOATS = {torch.float16: "f16", torch.bfloat16: "bf16", torch.float32: "f32", torch.float64: "f64"}

ACTIVATIONS: dict[str | None, Callable[[Tensor], Tensor]] = {
    None: lambda x: x,
    "relu": F.relu,
    "relu6": F.relu6,
    "hardswish": F.hardswish,
    "sigmoid": torch.sigmoid,
    "silu": F.silu,
    "gelu": F.gelu,
    "gelu_tanh": lambda x: F.gelu(x, approximate="tanh"),
    "leaky_relu": F.leaky_relu,
}


class Layer(NamedTuple):
    # "layer", "rms", "group", "instance", "batch" in training, or "given" statistics.
    kind: str
    # The normalized shape, or the number of groups. An RMS norm that was spelled out has a number
    # of axes. For "instance" and "batch", it is whether the statistics are results, and for
    # "given", whether the layer is an instance norm.
    extent: Any
    eps: Any
    activation: str | None = None
    negative_slope: float = 0.01
    dtype: torch.dtype | None = None
    gate_at: str = "output"
    gate_activation: str | None = None
    return_sum: bool = False
    # For a gradient, the positions of its results among the roles.
    wrt: tuple[int, ...] = ()

    @property
    def is_instance_norm(self) -> bool:
        return self.kind == "instance" or (self.kind == "given" and self.extent)


def row_shape(layer: Layer, x: Tensor) -> Any:
    return x.shape[-layer.extent :] if type(layer.extent) is int else layer.extent


def sum_type(layer: Layer, tensors: Tensors) -> torch.dtype:
    dtype = tensors[0].dtype
    for term in (tensors[SKIP], tensors[GATE] if layer.gate_at == "input" else None):
        if term is not None and layer.return_sum:
            dtype = torch.promote_types(dtype, term.dtype)
    return dtype


def _activate(name: str | None, x: Tensor, layer: Layer) -> Tensor:
    return F.leaky_relu(x, layer.negative_slope) if name == "leaky_relu" else ACTIVATIONS[name](x)


def _normalize(layer: Layer, s: Tensor, parameters: Tensors, momentum: float) -> Tensor:
    weight, bias, mean, variance = parameters
    if layer.kind == "layer":
        return F.layer_norm(s, layer.extent, weight, bias, layer.eps)
    if layer.kind == "rms":
        return F.rms_norm(s, row_shape(layer, s), weight, layer.eps)
    if layer.kind == "group":
        return F.group_norm(s, layer.extent, weight, bias, layer.eps)
    norm = F.instance_norm if layer.is_instance_norm else F.batch_norm
    return norm(s, mean, variance, weight, bias, layer.kind != "given", momentum, layer.eps)


def in_pytorch(layer: Layer, tensors: Tensors, momentum: float = 0.0) -> Any:
    """In training, the mean and the variance are running values, which this updates."""
    x, weight, bias, mean, variance, residual, skip, gate = tensors
    if gate is not None:
        gate = _activate(layer.gate_activation, gate, layer)
    s = x * gate if gate is not None and layer.gate_at == "input" else x
    s = s if skip is None else s + skip
    if s is not x:
        s = s.to(sum_type(layer, tensors))
    parameters = weight, bias, mean, variance
    types = {p.dtype for p in parameters if p is not None}
    # PyTorch's ops take mixed types only as f32 parameters on a half type.
    fits = types <= {x.dtype} or (types == {torch.float32} and x.itemsize == 2)
    are_floats = all(each in FLOATS for each in (x.dtype, *types))
    if not are_floats or (fits and s is x and layer.dtype is None):
        y = _normalize(layer, s, parameters, momentum)
    else:
        wide = torch.promote_types(s.dtype, torch.float32)
        widened = tuple(p if p is None else p.to(wide) for p in parameters)
        y = _normalize(layer, s.to(wide), widened, momentum)
        for running, updated in zip((mean, variance), widened[2:], strict=True):
            if updated is not running and layer.kind != "given":
                running.data.copy_(updated)
    y = _activate(layer.activation, y if residual is None else y + residual, layer)
    y = (y * gate if gate is not None and layer.gate_at == "output" else y).to(
        layer.dtype or x.dtype
    )
    return (y, s) if layer.return_sum else y
