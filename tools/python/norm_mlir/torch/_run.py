"""Lends PyTorch to the native module, and takes the detours of its calls: copies and autograd."""

import contextlib
import ctypes
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, is_grad_enabled
from torch._C import _TorchDispatchModeKey
from torch.autograd import forward_ad, profiler
from torch.utils._device import DeviceContext
from torch.utils._python_dispatch import _disable_current_modes

from .. import _native
from .._layer import BIAS, GATE, GRAD, MEAN, QUANTIZED, SCALE, VARIANCE, Layer, name_of
from ._fallback import Tensors, in_pytorch
from ._plan import Outcome, Plan, plan_kernel

# Those of PyTorch's stable ABI that the native module calls, in its order.
_C_FUNCTIONS = (
    "torch_get_num_threads",
    "torch_parallel_for",
    "aoti_torch_get_storage_offset",
    "aoti_torch_get_storage_size",
)
run, compute, copy_bytes = _native.run, _native.compute, _native.copy_bytes
is_checkpointed = partial(torch._C._autograd._top_saved_tensors_default_hooks, False)
plans: dict[object, Plan | str] = {}


def run_layer(layer: tuple[Any, ...], tensors: Tensors) -> Outcome:
    """Takes the first fields of a Layer, and a tuple of its first operands."""
    return run(plans, plan_call, layer, tensors)


# ---- Autograd ----


class _Tape(NamedTuple):
    """What a backward pass needs. These are roles of operands."""

    layer: Layer
    gradient: Layer
    # Autograd refuses a saved tensor that has changed in place, so these are just the ones that
    # PyTorch's ops would save. The others are only kept.
    saved: tuple[int, ...]
    kept: tuple[int, ...]
    # The kernel reads these again, where PyTorch keeps a result or a copy.
    reread: tuple[int, ...]


def _tape_of(layer: Layer, tensors: Tensors) -> _Tape:
    present = [role for role, t in enumerate(tensors) if t is not None]
    is_instance_norm = layer.kind == "instance_norm"
    unsaved = [SCALE] * is_instance_norm + [BIAS] * (layer.kind != "layer_norm")
    saved = tuple(role for role in present if role <= GATE and role not in unsaved)
    kept = tuple(r for r in present if r not in saved and (r <= GATE or not layer.training))
    rereads = layer.activation or GATE in present or is_instance_norm
    reread = tuple(
        role
        for role in kept + saved
        if role in (MEAN, VARIANCE) or (rereads and role in (SCALE, BIAS))
    )
    wrt = tuple(role for role in present if tensors[role].requires_grad)
    forward = layer._replace(momentum=0.0, return_statistics=False)
    return _Tape(forward, forward._replace(wrt=wrt), saved, kept, reread)


def _restored(t: Tensor, data: bytes) -> Tensor:
    return torch.frombuffer(bytearray(data), dtype=t.dtype).view(t.shape)


def _gradients_in_pytorch(
    tape: _Tape, tensors: Tensors, grads: Tensors, earlier: dict[int, bytes]
) -> Any:
    """`earlier` has what some parameters held in the forward pass. They get their present values
    only after that is replayed, so that each of PyTorch's ops sees what it would have seen."""
    keeps_graph = is_grad_enabled()
    with torch.enable_grad():
        # One operand may come of another, or be passed twice.
        own = [t if t is None else t.view_as(t) for t in tensors]
        # A parameter may have been frozen since the forward pass.
        wanted = [own[role].requires_grad_() for role in tape.gradient.wrt]
        for role, data in earlier.items():
            own[role].data = _restored(own[role], data)
        results = in_pytorch(tape.layer, own)
        for role in earlier.keys() - {MEAN, VARIANCE}:
            own[role].data = tensors[role].data
    pairs = zip(results, grads, strict=True)
    outputs, grads = zip(*[pair for pair in pairs if pair[0].requires_grad], strict=True)
    return torch.autograd.grad(outputs, wanted, grads, create_graph=keeps_graph)


class _Differentiable(torch.autograd.Function):
    """Its results are y, any sum, and then a list of any statistics, which have no gradient."""

    @staticmethod
    def forward(ctx: Any, plan: Plan, *tensors: Any) -> Any:
        tape, results = plan.details, compute(plan, tensors)
        ctx.to_save = tuple([tensors[role] for role in tape.saved])
        kept = tape.kept and [tensors[role] for role in tape.kept]
        contents = tape.reread and [copy_bytes(tensors[role]) for role in tape.reread]
        ctx.notes = tape, kept, contents, len(tensors)
        if len(results) == 1:
            return results[0]
        y, *statistics = results
        return (y, statistics.pop(), statistics) if tape.layer.return_sum else (y, statistics)

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> Any:
        tape, kept, contents, count = ctx.notes
        tensors: list[Any] = [None] * GRAD
        for role, t in zip(tape.saved + tape.kept, (*ctx.saved_tensors, *kept), strict=False):
            tensors[role] = t
        grads, earlier = grads[:-1] or grads, {}
        if contents and contents != [copy_bytes(tensors[role]) for role in tape.reread]:
            earlier = {role: data for role, data in zip(tape.reread, contents, strict=True) if data}
        # The kernels have no second derivative.
        can_run = not earlier and not is_grad_enabled()
        found = run(plans, plan_call, tape.gradient, (*tensors, *grads)) if can_run else ""
        if type(found) is str:
            found = _gradients_in_pytorch(tape, tensors, grads, earlier)
        gradients: list[Any] = [None] * (1 + count)
        for role, gradient in zip(tape.gradient.wrt, found, strict=False):
            gradients[1 + role] = gradient
        return tuple(gradients)


# Function.apply adds only what functorch needs, and that never gets here.
_apply = super(torch.autograd.Function, _Differentiable).apply


def _record(plan: Plan, tensors: Tensors) -> Outcome:
    try:
        results = _apply(plan, *tensors)
    except RuntimeError:
        # PyTorch's own ops may not need to save it.
        if any(t is not None and t.is_inference() for t in tensors):
            return "autograd can't save a tensor from inference mode"
        raise
    return [results[0], *results[-1], *results[1:-1]] if type(results) is tuple else [results]


# ---- The other detours ----


def _copy_and_run(plan: Plan, tensors: Tensors) -> Outcome:
    layer, copies = plan.details
    copied = list(tensors)
    for role, copy in copies.items():
        copied[role] = copy(copied[role])
    return run(plans, plan_call, layer, tuple(copied))


def update_running(layer: Layer, tensors: Tensors, results: list[Any]) -> list[Any]:
    """Takes the batch's statistics out of the results, and into the running values."""
    y, mean, variance, *rest = results
    count = y.numel() // mean.numel()
    for old, new in ((tensors[MEAN], mean), (tensors[VARIANCE], variance * (count / (count - 1)))):
        new = new.detach().movedim(layer.channel_axis(y.ndim), 0).flatten(1).mean(1)
        old.copy_(old * (1 - layer.momentum) + new * layer.momentum)
    return [y, *rest]


def without_running(layer: Layer, tensors: Tensors) -> tuple[Layer, Tensors]:
    return layer._replace(return_statistics=True, momentum=0.0), (
        *tensors[:MEAN],
        None,
        None,
        *tensors[VARIANCE + 1 :],
    )


def _run_and_update(plan: Plan, tensors: Tensors) -> Outcome:
    """The op of an instance norm has no running values."""
    results = run_layer(*without_running(plan.details, tensors))
    return results if isinstance(results, str) else update_running(plan.details, tensors, results)


def plan_call(fields: tuple[Any, ...], tensors: Tensors) -> Plan | str:
    if len(plans) > 4096:
        plans.clear()
    layer = Layer(*fields)
    running = [t for t in tensors[MEAN : VARIANCE + 1] if t is not None]
    if layer.kind == "instance_norm" and layer.training and running:
        fits = len(running) == 2 and all(
            t.is_floating_point() and not t.requires_grad for t in running
        )
        fits = fits and {t.shape for t in running} == {tensors[0].shape[1:2]} and layer.axis is None
        return Plan(_run_and_update, details=layer) if fits else "its running values don't fit"
    try:
        plan = plan_kernel(layer, tensors)
    except (_native.Error, TypeError, OverflowError) as error:
        return str(error).removeprefix("error: ")
    if isinstance(plan, dict):
        return Plan(_copy_and_run, details=(layer, plan))
    records = is_grad_enabled() and any(t is not None and t.requires_grad for t in tensors)
    if isinstance(plan, str) or not records:
        return plan
    if name_of(layer.dtype) in QUANTIZED:
        return "a quantized layer's sum needs a gradient" if layer.return_sum else plan
    return plan._replace(detour=_record, details=_tape_of(layer, tensors))


# ---- Modes ----


@contextlib.contextmanager
def without_modes() -> Iterator[None]:
    modes = [
        torch._C._pop_torch_function_stack() for _ in range(torch._C._len_torch_function_stack())
    ]
    try:
        with (
            _disable_current_modes()
            if torch._C._len_torch_dispatch_stack()
            else contextlib.nullcontext()
        ):
            yield
    finally:
        for mode in reversed(modes):
            torch._C._push_on_torch_function_stack(mode)


def _run_watched(own: dict[Any, Any], make_plan: Any, key: Any, tensors: Tensors) -> Outcome:
    """For a call while something records or transforms PyTorch's ops, and would not see a kernel."""
    if forward_ad._current_level >= 0 or torch._C._are_functorch_transforms_active():
        return "forward-mode AD or a transform of torch.func is on"
    tracers = (
        _TorchDispatchModeKey.PROXY,
        _TorchDispatchModeKey.FAKE,
        _TorchDispatchModeKey.FUNCTIONAL,
    )
    if torch._C._is_tracing() or any(map(torch._C._get_dispatch_mode, tracers)):
        return "a tracer is on"
    modes = map(torch._C._get_function_stack_at, range(torch._C._len_torch_function_stack()))
    others = [m for m in modes if type(m) is not DeviceContext or m.device.type != "cpu"]
    # A checkpoint's two passes must save the same tensors, though a mode may see just one.
    if (others or torch._C._len_torch_dispatch_stack()) and not is_checkpointed():
        return "a mode watches PyTorch's ops"
    with without_modes():
        return run(own, make_plan, key, tensors, True)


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
        ),
        _run_watched,
        vars(forward_ad),
        vars(profiler),
        torch._C._profiler._RecordFunctionFast,
    )


_lend_pytorch()
