"""Lends PyTorch to the native module, and takes the detours of its calls: copies and autograd."""

import ctypes
from functools import partial
from typing import Any

import torch
from torch import Tensor, is_grad_enabled
from torch.autograd import forward_ad

from .. import _native
from ._layer import BIAS, SCALE, Layer, Tensors, in_pytorch
from ._plan import Plan, is_supported, lay_out, plan_kernel

# Those of PyTorch's stable ABI that the native module calls, in its order.
_C_FUNCTIONS = (
    "torch_get_num_threads",
    "torch_parallel_for",
    "aoti_torch_get_storage_offset",
    "aoti_torch_get_storage_size",
)
run, is_watched, copy_bytes = _native.run, _native.is_watched, _native.copy_bytes
plans: dict[object, Plan | None] = {}


def _gradients_in_pytorch(
    layer: Layer, tensors: Tensors, grads: Tensors, earlier: dict[int, bytes]
) -> Tensors:
    """`earlier` has what some parameters held in the forward pass. They get their present values
    only after that is replayed, so that each of PyTorch's ops sees what it would have seen."""
    keeps_graph = is_grad_enabled()
    with torch.enable_grad():
        # One operand may come of another, or be passed twice.
        own: Tensors = tuple(t if t is None else t.view_as(t) for t in tensors)
        # A parameter may have been frozen since the forward pass.
        for i in layer.wrt:
            own[i].requires_grad_()
        for i, data in earlier.items():
            own[i].data = torch.frombuffer(bytearray(data), dtype=own[i].dtype).view_as(own[i])
        results = in_pytorch(layer, own)
        for i in earlier:
            own[i].data = tensors[i].data
    pairs = zip(results if layer.return_sum else [results], grads, strict=True)
    outputs, grads = zip(*[pair for pair in pairs if pair[0].requires_grad], strict=True)
    wanted = [own[i] for i in layer.wrt]
    return tuple(torch.autograd.grad(outputs, wanted, grads, create_graph=keeps_graph))


class _Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, plan: Plan, *tensors: Any) -> tuple[Any, ...]:
        layer = ctx.layer = plan.layer
        y, *statistics = _native.compute(plan, tensors)
        s = [statistics.pop()] if layer.return_sum else []
        x, scale, bias, mean, variance, residual, skip, gate = tensors
        if layer.kind == "given":
            # A step of training may update them before this one's backward pass.
            mean, variance = mean.clone(), variance.clone()
        ctx.parameters = scale, bias, mean, variance
        # A saved tensor may not change in place, so save only the parameters that PyTorch does.
        is_instance_norm = layer.is_instance_norm
        checked = None if is_instance_norm else scale, bias if layer.kind == "layer" else None
        ctx.save_for_backward(x, residual, skip, gate, *checked)
        # Here the kernel reads a parameter again, where PyTorch keeps a result or a copy.
        rereads = layer.activation or gate is not None or is_instance_norm
        ctx.contents = (copy_bytes(scale), copy_bytes(bias)) if rereads else None
        return y, statistics, *s

    @staticmethod
    def backward(ctx: Any, grad: Tensor, _: None, *sum_grad: Tensor) -> tuple[Any, ...]:
        x, residual, skip, gate, _, _ = ctx.saved_tensors
        tensors, grads = (x, *ctx.parameters, residual, skip, gate), (grad, *sum_grad)
        wrt = tuple(i for i, is_needed in enumerate(ctx.needs_input_grad[1:]) if is_needed)
        layer: Any = (*ctx.layer[:-1], wrt)
        earlier = {}
        if ctx.contents and ctx.contents != (copy_bytes(tensors[SCALE]), copy_bytes(tensors[BIAS])):
            earlier = {i: data for i, data in enumerate(ctx.contents, SCALE) if data}
        # The kernels have no second derivative.
        found = None if earlier or is_grad_enabled() else run(layer, (*tensors, *grads))
        found = found or _gradients_in_pytorch(Layer(*layer), tensors, grads, earlier)
        return None, *map(dict(zip(wrt, found, strict=True)).get, range(len(tensors)))


# Function.apply adds only what functorch needs, and that never gets here.
_apply = super(torch.autograd.Function, _Differentiable).apply


def _record(plan: Plan, tensors: Tensors) -> Tensors | None:
    try:
        y, statistics, *s = _apply(plan, *tensors)
    except RuntimeError:
        # Autograd can't save such a tensor, and PyTorch's own ops may not need to.
        if any(t is not None and t.is_inference() for t in tensors):
            return None
        raise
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
    # It finds functions among the libraries that this one needs.
    library = ctypes.CDLL(torch._C.__file__)
    _native.use_torch(
        (Tensor, torch.nn.Parameter),
        Tensor.__dlpack_c_exchange_api__,
        tuple(ctypes.cast(library[name], ctypes.c_void_p).value or 0 for name in _C_FUNCTIONS),
        Tensor.is_neg,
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
