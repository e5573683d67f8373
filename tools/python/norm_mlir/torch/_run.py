"""Lends PyTorch to the native module, and takes the detours of its calls: copies and autograd."""

import ctypes
from functools import partial
from typing import Any

import torch
from torch import Tensor, is_grad_enabled
from torch.autograd import forward_ad

from .. import _native
from ._layer import MEAN, VARIANCE, Layer, Tensors, in_pytorch
from ._plan import Plan, is_supported, lay_out, plan_kernel

run, is_watched = _native.run, _native.is_watched
plans: dict[object, Plan | None] = {}


def _gradients_in_pytorch(layer: Layer, tensors: Tensors, grads: Tensors) -> Tensors:
    keeps_graph = is_grad_enabled()
    with torch.enable_grad():
        # One operand may come of another, or be passed twice.
        own = tuple(t.view_as(t) if i in layer.wrt else t for i, t in enumerate(tensors))
        results = in_pytorch(layer, own)
    pairs = zip(results if layer.return_sum else [results], grads, strict=True)
    outputs, grads = zip(*[pair for pair in pairs if pair[0].requires_grad], strict=True)
    wanted = [own[i] for i in layer.wrt]
    return tuple(torch.autograd.grad(outputs, wanted, grads, create_graph=keeps_graph))


class _Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, plan: Plan, *tensors: Any) -> tuple[Any, ...]:
        ctx.layer = plan.layer
        y, *statistics = _native.compute(plan, tensors)
        s = [statistics.pop()] if plan.layer.return_sum else []
        if plan.layer.kind == "given":
            # A step of training may update them before this one's backward pass.
            copies = tensors[MEAN].clone(), tensors[VARIANCE].clone()
            tensors = *tensors[:MEAN], *copies, *tensors[VARIANCE + 1 :]
        ctx.save_for_backward(*tensors)
        return y, statistics, *s

    @staticmethod
    def backward(ctx: Any, grad: Tensor, _: None, *sum_grad: Tensor) -> tuple[Any, ...]:
        tensors, grads = ctx.saved_tensors, (grad, *sum_grad)
        wrt = tuple(i for i, is_needed in enumerate(ctx.needs_input_grad[1:]) if is_needed)
        layer: Any = (*ctx.layer[:-1], wrt)
        # The kernels have no second derivative.
        found = None if is_grad_enabled() else run(layer, (*tensors, *grads))
        found = found or _gradients_in_pytorch(Layer(*layer), tensors, grads)
        return None, *map(dict(zip(wrt, found, strict=True)).get, range(len(tensors)))


# Function.apply adds only what functorch needs, and that never gets here.
_apply = super(torch.autograd.Function, _Differentiable).apply


def _record(plan: Plan, tensors: Tensors) -> Tensors:
    y, statistics, *s = _apply(plan, *tensors)
    return y, *statistics, *s


def _copy_and_run(plan: Plan, tensors: Tensors) -> Tensors | None:
    return run(plan.layer, lay_out(plan.layer, tensors))


def _make_plan(fields: tuple[Any, ...], tensors: Tensors) -> Plan | None:
    layer = Layer(*fields)
    if not is_supported(layer, tensors):
        return None
    if any(new is not old for new, old in zip(lay_out(layer, tensors), tensors, strict=True)):
        return Plan(_copy_and_run, None, b"", (), layer)
    records = is_grad_enabled() and any(t is not None and t.requires_grad for t in tensors)
    return plan_kernel(layer, tensors)._replace(detour=_record if records else None)


def _lend_pytorch() -> None:
    if torch.__version__ < "2.10":
        raise ImportError(f"norm_mlir.torch needs PyTorch 2.10 or later, not {torch.__version__}")
    # Functions of its stable C ABI, found among the libraries that its module needs.
    library = ctypes.CDLL(torch._C.__file__)
    _native.use_torch(
        (Tensor, torch.nn.Parameter),
        Tensor.__dlpack_c_exchange_api__,
        ctypes.cast(library.torch_get_num_threads, ctypes.c_void_p).value or 0,
        ctypes.cast(library.torch_parallel_for, ctypes.c_void_p).value or 0,
        is_grad_enabled,
        (
            torch._C._is_tracing,
            torch._C._len_torch_dispatch_stack,
            torch._C._is_torch_function_mode_enabled,
            torch._C._are_functorch_transforms_active,
            # A checkpoint's two passes must save the same tensors, though a mode may see just one.
            partial(torch._C._autograd._top_saved_tensors_default_hooks, False),
        ),
        vars(forward_ad),
        plans,
        _make_plan,
    )


_lend_pytorch()
