"""Decides, once for each layer and set of shapes, how a kernel computes it."""

import json
import math
from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._prims_common import is_expandable_to, suggest_memory_format

from .. import _native
from .._program import compiling, pack_types
from ._cache import load_kernel
from ._layer import (
    FLOATS,
    GATE,
    MEAN,
    PARAMETERS,
    ROLES,
    VARIANCE,
    Layer,
    Tensors,
    row_shape,
    sum_type,
)

_OPS = {"rms": "rms_norm", "group": "group_norm", "given": "batch_norm"}


class Plan(NamedTuple):
    """The native module reads all but the last."""

    # What to call in place of the kernel, with the plan and the tensors.
    detour: Callable[["Plan", Tensors], Tensors | None] | None
    kernel: _native.Function | None
    types: bytes
    # For each, what allocates it, and the position of the tensor to call that with.
    results: tuple[tuple[Callable[[Tensor], Tensor], int], ...]
    layer: Layer


class _Port(NamedTuple):
    """A tensor as the kernel sees it. A negative size is dynamic."""

    dtype: torch.dtype
    sizes: tuple[int, ...]

    def __str__(self) -> str:
        sizes = "".join("?x" if size < 0 else f"{size}x" for size in self.sizes)
        return f"tensor<{sizes}{FLOATS[self.dtype]}>"


def is_supported(layer: Layer, tensors: Tensors) -> bool:
    """PyTorch gets the rest, and so raises its own errors."""
    x = tensors[0]
    if x is None or x.numel() == 0 or (layer.dtype or x.dtype) not in FLOATS:
        return False
    if layer.kind in ("layer", "rms"):
        shape = row_shape(layer, x)
        fits = len(shape) > 0 and all(isinstance(size, Integral) for size in shape)
        fits = fits and x.shape[-len(shape) :] == shape
        # Its result would be in an order that no kernel of rows writes.
        fits = fits and (layer.kind == "layer" or x.stride(-1) == 1 or x.is_contiguous())
    elif x.ndim < 2:
        return False
    else:
        shape = (x.shape[1],)
        each = layer.extent if layer.kind == "group" else x.shape[1]
        fibers = 0 if layer.kind == "given" else each if layer.kind == "batch" else each * len(x)
        fits = x.numel() > fibers
    if layer.kind == "group":
        fits = fits and isinstance(layer.extent, Integral) and int(layer.extent) > 0
        fits = fits and shape[0] % layer.extent == 0
    if layer.kind == "given":
        fits = fits and all(
            t is not None and not t.requires_grad for t in (tensors[MEAN], tensors[VARIANCE])
        )
    eps = 0 if layer.eps is None and layer.kind == "rms" else layer.eps
    fits = fits and isinstance(eps, int | float) and 0 <= eps < math.inf
    fits = fits and abs(layer.negative_slope) <= torch.finfo(torch.float32).max
    # Some versions of PyTorch refuse this.
    fits = fits and (eps > 0 or layer.kind not in ("batch", "given"))
    return fits and all(
        t.dtype in FLOATS
        and (t.shape == shape if i in PARAMETERS else is_expandable_to(t.shape, x.shape))
        for i, t in enumerate(tensors)
        if t is not None
    )


def _lay_out_input(layer: Layer, x: Tensor) -> Tensor:
    """In the layout of PyTorch's own result, since a view() may follow."""
    if layer.kind == "rms" and type(layer.extent) is int:
        leading = sorted(range(x.ndim - layer.extent), key=x.stride, reverse=True)
        order = (*leading, *range(len(leading), x.ndim))
        if x.permute(order).is_contiguous():
            return x
        if (dense := x.clone()).permute(order).is_contiguous():
            return dense
    if layer.kind in ("group", "batch", "given") and not x.is_contiguous():
        return x.contiguous(memory_format=suggest_memory_format(x))
    return x.contiguous()


def _lay_out_like(x: Tensor, t: Tensor) -> Tensor:
    steps = zip(x.shape, x.stride(), t.stride(), strict=False)
    if t.shape == x.shape and all(size == 1 or own == its for size, own, its in steps):
        return t
    return torch.empty_like(x, dtype=t.dtype).copy_(t)


def lay_out(layer: Layer, tensors: Tensors) -> Tensors:
    """Copies those that are not dense, or not in the input's shape and order."""
    x = _lay_out_input(layer, tensors[0])
    return x, *(
        t if t is None else t.contiguous() if i in PARAMETERS else _lay_out_like(x, t)
        for i, t in enumerate(tensors[1:], 1)
    )


def _geometry(layer: Layer, x: Tensor) -> tuple[tuple[int, ...], tuple[int, ...], dict[str, Any]]:
    """Gives the sizes of the input and of a parameter, and the attributes that name axes. All but a
    row's length are dynamic, so that a model needs few kernels."""
    if layer.kind in ("layer", "rms"):
        length = math.prod(row_shape(layer, x))
        return (-(x.numel() // length), length), (length,), {}
    batch, channels, plane = -len(x), -x.shape[1], -math.prod(x.shape[2:])
    is_last = plane == -1 or not x.is_contiguous()
    sizes = (batch, plane, channels) if is_last else (batch, channels, plane)
    if layer.kind in _OPS:
        groups = {"num_groups": int(layer.extent)} if layer.kind == "group" else {}
        return sizes, (channels,), {"channel_axis": 2 if is_last else 1, **groups}
    axes = [0] * (layer.kind == "batch") + [1 if is_last else 2]
    return sizes, (channels,) if is_last else (channels, 1), {"axes": axes}


def _attributes(layer: Layer, tensors: Tensors, of_axes: dict[str, Any]) -> str:
    eps = layer.eps
    if eps is None:
        eps = torch.finfo(torch.promote_types(tensors[0].dtype, torch.float32)).eps
    values = {"epsilon": float(eps), "activation": layer.activation, **of_axes}
    if tensors[GATE] is not None:
        values |= {"gate_at": layer.gate_at, "gate_activation": layer.gate_activation}
    if "leaky_relu" in values.values():
        values["negative_slope"] = float(layer.negative_slope)
    values |= {"return_sum": layer.return_sum, "wrt": [ROLES[i] for i in layer.wrt]}

    def spell(name: str, value: Any) -> str:
        if name == "axes":
            return f"array<i64: {', '.join(map(str, value))}>"
        return f"{value:.17e}" if isinstance(value, float) else json.dumps(value)

    given = {name: v for name, v in values.items() if v or isinstance(v, float)}
    return ", ".join(f"{name} = {spell(name, value)}" for name, value in given.items())


def _program(layer: Layer, attributes: str, operands: dict[str, _Port], ports: list[_Port]) -> str:
    op = _OPS.get(layer.kind, "layer_norm") + "_grad" * bool(layer.wrt)
    named = " ".join(f"{role}(%{role})" for role in operands if role != "input")
    arguments = ", ".join(f"%{role}: {port}" for role, port in operands.items())
    results = ", ".join(map(str, ports))
    values = ", ".join(f"%{i}" for i in range(len(ports)))
    return f"""
      func.func @kernel({arguments}) -> ({results}) {{
        {values} = norm.{op} %input {named} {{{attributes}}}
            : ({", ".join(map(str, operands.values()))}) -> ({results})
        return {values} : {results}
      }}"""


def _allocator(dtype: torch.dtype, like: int | tuple[int, ...], tensors: Tensors) -> Any:
    if isinstance(like, tuple):
        return lambda x: x.new_empty(like, dtype=dtype), 0
    is_alike = tensors[like].dtype == dtype
    return torch.empty_like if is_alike else partial(torch.empty_like, dtype=dtype), like


def plan_kernel(layer: Layer, tensors: Tensors) -> Plan:
    """For tensors that are supported and laid out."""
    x = tensors[0]
    full, parameter, of_axes = _geometry(layer, x)
    operands = {
        ROLES[i]: _Port(t.dtype, parameter if i in PARAMETERS else full)
        for i, t in enumerate(tensors)
        if t is not None
    }
    results: list[tuple[_Port, Any]] = [(operands[ROLES[i]], i) for i in layer.wrt]
    if not layer.wrt:
        results.append((_Port(layer.dtype or x.dtype, full), 0))
        if "axes" in of_axes and layer.extent:
            sizes = tuple(1 if axis in of_axes["axes"] else n for axis, n in enumerate(full))
            shape = (len(x),) * (layer.kind == "instance") + (x.shape[1],)
            results += [(_Port(torch.promote_types(x.dtype, torch.float32), sizes), shape)] * 2
        if layer.return_sum:
            results.append((_Port(sum_type(layer, tensors), full), 0))
    ports = [port for port, _ in results]
    with compiling:
        kernel = load_kernel(_program(layer, _attributes(layer, tensors, of_axes), operands, ports))
    everything = *operands.values(), *ports
    types = [(str(p.dtype).removeprefix("torch."), [*map(abs, p.sizes)]) for p in everything]
    allocators = tuple(_allocator(port.dtype, like, tensors) for port, like in results)
    return Plan(None, kernel, pack_types(types), allocators, layer)
