"""Calls the kernels, with autograd. Every line here counts on a small tensor."""

import ctypes
from typing import Any

import torch
from torch import Tensor, empty_like, is_grad_enabled
from torch.autograd import forward_ad
from torch.compiler import is_compiling

from .. import _native
from ._layer import Layer, Tensors, in_pytorch
from ._plan import Plan, lay_out, make_plan

_MOST_PLANS = 4096
_plans: dict[tuple[object, bytes | None], Plan | None] = {}


def _lend_pytorch() -> None:
    if torch.__version__ < "2.10":
        raise ImportError(f"norm_mlir.torch needs PyTorch 2.10 or later, not {torch.__version__}")
    # Functions of its stable C ABI, found among the libraries that its module needs.
    library = ctypes.CDLL(torch._C.__file__)
    functions = library.torch_get_num_threads, library.torch_parallel_for
    addresses = [ctypes.cast(function, ctypes.c_void_p).value or 0 for function in functions]
    _native.use_torch(Tensor, torch.nn.Parameter, Tensor.__dlpack_c_exchange_api__, *addresses)


_lend_pytorch()
_is_tracing, _count_modes = torch._C._is_tracing, torch._C._len_torch_dispatch_stack
_has_function_mode = torch._C._is_torch_function_mode_enabled
_is_transformed = torch._C._are_functorch_transforms_active


def is_watched() -> bool:
    """Whether something records or transforms PyTorch's ops, and would not see a kernel."""
    return bool(
        is_compiling()
        or _is_tracing()
        or _count_modes()
        or _has_function_mode()
        or _is_transformed()
        or forward_ad._current_level >= 0
    )


def _compute(plan: Any, tensors: Tensors) -> list[Tensor]:
    results = []
    for dtype, like in plan.results:
        if type(like) is not int:
            results.append(tensors[0].new_empty(like, dtype=dtype))
        elif tensors[like].dtype is dtype:
            results.append(empty_like(tensors[like]))
        else:
            results.append(empty_like(tensors[like], dtype=dtype))
    plan.kernel.call(plan.types, *tensors, *results)
    return results


def run(layer: tuple[Any, ...], tensors: Tensors) -> list[Tensor] | None:
    """Gives y, any statistics and any sum, or None where no kernel serves. `layer` is the first
    fields of a Layer."""
    if is_watched():
        return None
    key = layer, _native.fingerprint(is_grad_enabled(), *tensors)
    try:
        plan = _plans[key]
    except KeyError:
        if len(_plans) >= _MOST_PLANS:
            _plans.clear()
        plan = _plans[key] = None if key[1] is None else make_plan(Layer(*layer), tensors)
    if plan is None:
        return None
    if plan.kernel is None:
        return run(layer, lay_out(plan.layer, tensors))
    if not plan.records_gradient:
        return _compute(plan, tensors)
    y, statistics, *rest = _Differentiable.apply(plan, *tensors)
    return [y, *statistics, *rest]


def _gradients_in_pytorch(layer: Layer, tensors: Tensors, grads: Tensors) -> Tensors:
    keeps_graph = is_grad_enabled()
    with torch.enable_grad():
        # One operand may come of another, or be passed twice.
        own = [t.view_as(t) if i in layer.wrt else t for i, t in enumerate(tensors)]
        results = in_pytorch(layer, own)
    pairs = zip(results if layer.return_sum else [results], grads, strict=True)
    outputs, grads = zip(*[pair for pair in pairs if pair[0].requires_grad], strict=True)
    wanted = [own[i] for i in layer.wrt]
    return list(torch.autograd.grad(outputs, wanted, grads, create_graph=keeps_graph))


class _Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, plan: Plan, *tensors: Any) -> tuple[Any, ...]:
        ctx.layer = plan.layer
        y, *statistics = _compute(plan, tensors)
        s = [statistics.pop()] if plan.layer.return_sum else []
        if plan.layer.kind == "given":
            # A step of training may update them before this one's backward pass.
            tensors = (*tensors[:3], tensors[3].clone(), tensors[4].clone(), *tensors[5:])
        ctx.save_for_backward(*tensors)
        return y, statistics, *s

    @staticmethod
    def backward(ctx: Any, grad: Tensor, _: None, *sum_grad: Tensor) -> tuple[Any, ...]:
        tensors, grads = ctx.saved_tensors, (grad, *sum_grad)
        wrt = tuple(i for i, is_needed in enumerate(ctx.needs_input_grad[1:]) if is_needed)
        layer = (*ctx.layer[:-1], wrt)
        # The kernels have no second derivative.
        found = None if is_grad_enabled() else run(layer, (*tensors, *grads))
        gradients = [None] * (1 + len(tensors))
        for i, gradient in zip(
            wrt, found or _gradients_in_pytorch(Layer(*layer), tensors, grads), strict=True
        ):
            gradients[1 + i] = gradient
        return tuple(gradients)
