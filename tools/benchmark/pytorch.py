"""PyTorch's eager kernels, which allocate their own output."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch.nn import functional

from .cases import EPSILON, LARGEST, NEGATIVE_SLOPE, QUANT_SCALE, Activation, Case
from .data import Contender, Data
from .reference import Array

Tensors = dict[str, torch.Tensor]
Layer = Callable[[Tensors], Sequence[torch.Tensor]]

aten = torch.ops.aten
DTYPES = {
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "i8": torch.int8,
    "f8E4M3FN": torch.float8_e4m3fn,
}
IN_PLACE: dict[Activation, Callable[[torch.Tensor], torch.Tensor]] = {
    "relu": torch.relu_,
    "relu6": functools.partial(functional.relu6, inplace=True),
    "hardswish": functools.partial(functional.hardswish, inplace=True),
    "leaky_relu": lambda v: functional.leaky_relu_(v, NEGATIVE_SLOPE),
    "silu": functools.partial(functional.silu, inplace=True),
    "gelu": aten.gelu_.default,
    "gelu_tanh": functools.partial(aten.gelu_.default, approximate="tanh"),
}
BACKWARD: dict[Activation, Callable[[torch.Tensor, torch.Tensor], torch.Tensor]] = {
    "relu": lambda dy, v: aten.threshold_backward.default(dy, v, 0),
    "silu": aten.silu_backward.default,
}


def norm(case: Case, x: torch.Tensor, t: Tensors) -> torch.Tensor:
    scale, bias = (None, None) if case.parameter_shape else (t["scale"], t.get("bias"))
    if case.op == "layer":
        y = torch.layer_norm(x, [case.channels], scale, bias, EPSILON)
    elif case.op == "rms":
        y = torch.rms_norm(
            x.float() if case.parameter_element else x, [case.channels], scale, EPSILON
        )
    elif case.op in ("instance", "group"):
        # This is faster than its instance norm, which goes through a batch norm.
        y = torch.group_norm(x, case.groups, scale, bias, EPSILON)
    else:
        given = t.get("mean"), t.get("variance")
        y = torch.batch_norm(x, scale, bias, *given, case.op == "batch_train", 0.1, EPSILON, True)
    if not case.parameter_shape:
        return y
    return torch.addcmul(t["bias"], y, t["scale"]) if "bias" in t else y.mul_(t["scale"])


def _quantize(
    case: Case, y: torch.Tensor, scale: torch.Tensor | None
) -> tuple[torch.Tensor, torch.Tensor]:
    """Up to the cast. A found scale leaves nothing to clamp."""
    element = case.results["y"].element
    largest = LARGEST[element]
    if scale is None:
        scale = y.abs().amax(-1, keepdim=True).float() / largest
    y = y.float().mul_(1 / scale)
    y = y.round_() if element == "i8" else y
    return y if case.finds_scale else y.clamp_(-largest, largest), scale


def forward(case: Case, t: Tensors) -> Sequence[torch.Tensor]:
    s, gate = t["x"], t.get("gate")
    if case.sliced_from:
        s = s[tuple(map(slice, case.shape))]
    if case.gate and case.gate.activation:
        gate = getattr(functional, case.gate.activation)(gate)
    if case.gate and case.gate.at == "input":
        s = torch.addcmul(t["skip"], s, gate) if case.skip else s * gate
    elif case.skip:
        s = s + t["skip"]
    y = norm(case, s, t)
    if case.residual:
        y = y.add_(t["residual"])
    if case.activation:
        y = IN_PLACE[case.activation](y)
    if case.gate and case.gate.at == "output":
        y = y.mul_(gate)
    found = {"s": s}
    if case.is_quantized:
        y, found["quant_scale"] = _quantize(case, y, t.get("quant_scale"))
    found["y"] = y.to(DTYPES[case.results["y"].element])
    return [found[name] for name in case.results]


def _to_quantized_tensor(case: Case, t: Tensors) -> Sequence[torch.Tensor]:
    y, *others = forward(replace(case, result_element="f32"), t)
    return torch.quantize_per_tensor(y, QUANT_SCALE, 0, torch.qint8), *others


def _group_sizes(case: Case, x: torch.Tensor) -> tuple[int, ...]:
    return x.shape[0], case.channels, math.prod(x.shape[2:]), case.groups


def _saved_statistics(case: Case, t: Tensors) -> Tensors:
    x, scale, bias = t["x"], t["scale"], t.get("bias")
    if case.op == "rms":
        return {"r": (x.float().square().mean(-1, keepdim=True) + EPSILON).rsqrt()}
    if case.op == "batch":
        return {}
    if case.op == "layer":
        _, m, r = aten.native_layer_norm(x, [case.channels], scale, bias, EPSILON)
    elif case.op == "batch_train":
        _, m, r = aten.native_batch_norm(x, scale, bias, None, None, True, 0.1, EPSILON)
    else:
        _, m, r = aten.native_group_norm(x, scale, bias, *_group_sizes(case, x), EPSILON)
    return {"m": m, "r": r}


def _saved(case: Case, t: Tensors) -> Tensors:
    """What the forward pass leaves for the backward pass."""
    bare = replace(case, gradient=False, activation=None)
    return _saved_statistics(case, t) | ({"v": forward(bare, t)[0]} if case.activation else {})


def _norm_backward(case: Case, dy: torch.Tensor, t: Tensors) -> Any:
    x, scale, wanted = t["x"], t["scale"], [True] * 3
    saved = t.get("m"), t.get("r")
    if case.op == "rms":
        # The CPU has no kernel for it. This takes fewer sweeps than autograd does.
        h = x * t["r"]
        terms = dy * h
        mean = (terms * scale).mean(-1, True)
        return (dy * scale).addcmul_(h, mean, value=-1).mul_(t["r"]), terms.sum(0)
    if case.op == "layer":
        sizes = [case.channels]
        return aten.native_layer_norm_backward.default(
            dy, x, sizes, *saved, scale, t["bias"], wanted
        )
    if case.op in ("instance", "group"):
        groups = _group_sizes(case, x)
        return aten.native_group_norm_backward.default(dy, x, *saved, scale, *groups, wanted)
    given, training = (t.get("mean"), t.get("variance")), case.op == "batch_train"
    return aten.native_batch_norm_backward.default(
        dy, x, scale, *given, *saved, training, EPSILON, wanted
    )


def _backward(case: Case, t: Tensors) -> Any:
    """The ops that autograd would call, without the engine's cost."""
    dy = BACKWARD[case.activation](t["grad"], t["v"]) if case.activation else t["grad"]
    return *_norm_backward(case, dy, t), *[dy] * case.residual


def _share(array: Array, element: str, channels_last: bool) -> torch.Tensor:
    tensor = torch.from_numpy(array.view(f"i{array.itemsize}")).view(DTYPES[element])
    return tensor.movedim(-1, 1) if channels_last and array.ndim > 1 else tensor


def prepare(data: Data, threads: int) -> tuple[Layer, Tensors]:
    """Gives the case as a function, and its argument."""
    case = data.case
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    tensors = {
        name: _share(data.operands[name], tensor.element, case.channels_last)
        for name, tensor in case.operands.items()
    }
    if case.gradient:
        return functools.partial(_backward, case), tensors | _saved(case, tensors)
    return functools.partial(forward, case), tensors


def contender(case: Case, run: Callable[[], Sequence[torch.Tensor]]) -> Contender:
    def results() -> list[Array]:
        moved = (y.movedim(1, -1) if case.channels_last and y.ndim > 1 else y for y in run())
        return [(y.int_repr() if y.is_quantized else y).float().numpy() for y in moved]

    return Contender(run, results)


def forms(data: Data, threads: int) -> list[Contender]:
    layer, tensors = prepare(data, threads)
    runs = [functools.partial(layer, tensors)]
    if "quant_scale" in tensors and data.case.result_element == "i8":
        runs.append(functools.partial(_to_quantized_tensor, data.case, tensors))
    return [contender(data.case, run) for run in runs]


def version() -> str:
    return str(torch.__version__)
