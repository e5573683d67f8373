"""Lends PyTorch to the native module, and plans its calls with their copies and autograd."""

import contextlib
import ctypes
from array import array
from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor, is_grad_enabled
from torch._C import _TorchDispatchModeKey as ModeKey
from torch.autograd import forward_ad, profiler
from torch.utils._device import DeviceContext
from torch.utils._python_dispatch import _disable_current_modes

from .. import _native
from .._layer import BIAS, GATE, GRAD, MEAN, QUANTIZED, SCALE, VARIANCE, Layer, name_of
from ._fallback import Tensors, in_pytorch
from ._plan import NO_PICK, Outcome, Plan, Steps, plan_kernel, updates_running

# What the native module calls, in the order of its TorchCalls. The stable ABI lacks the last six,
# and asking through Python would take longer than a small kernel.
_FUNCTIONS = (
    "torch_get_num_threads",
    "torch_parallel_for",
    "aoti_torch_get_storage_offset",
    "aoti_torch_get_storage_size",
    "aoti_torch_grad_mode_is_enabled",
    "_ZN2at6native6is_negERKNS_6TensorE",
    "_ZN2at6native12is_inferenceERKNS_6TensorE",
    "_ZNK3c1010TensorImpl13requires_gradEv",
    "_ZN2at4impl27torch_function_mode_enabledEv",
    "_ZN3c104impl28tls_is_dispatch_key_includedENS_11DispatchKeyE",
    "_ZN3c104impl28tls_is_dispatch_key_excludedENS_11DispatchKeyE",
)
run = _native.run
is_checkpointed = partial(torch._C._autograd._top_saved_tensors_default_hooks, False)
plans: dict[object, object] = {}


# ---- Autograd ----


class _Differentiable(torch.autograd.Function):
    forward, backward = staticmethod(_native.forward), staticmethod(_native.backward)


# The inherited method looks for a vjp at each call.
_Differentiable._backward_cls.apply = lambda *arguments: _native.backward(*arguments)


def _in_pytorch(layer: Layer, reread: bytes, tensors: Tensors, earlier: Any) -> Any:
    """`earlier` has what some parameters held in the forward pass. They get their present values
    only after that is replayed, so that each of PyTorch's ops sees what it would have seen."""
    keeps_graph = is_grad_enabled()
    changed = {role: data for role, data in zip(reread, earlier or (), strict=False) if data}
    with torch.enable_grad():
        # One operand may come of another, or be passed twice.
        own: list[Any] = [t if t is None else t.view_as(t) for t in tensors[:GRAD]]
        # A parameter may have been frozen since the forward pass.
        wanted = [own[role].requires_grad_() for role in layer.wrt]
        for role, data in changed.items():
            values = torch.frombuffer(bytearray(data), dtype=own[role].dtype)
            own[role].data = values.view_as(own[role])
        results = in_pytorch(layer, own)
        for role in changed.keys() - {MEAN, VARIANCE}:
            own[role].data = tensors[role].data
    pairs = zip(results, tensors[GRAD:], strict=True)
    outputs, grads = zip(*[pair for pair in pairs if pair[0].requires_grad], strict=True)
    return torch.autograd.grad(outputs, wanted, grads, create_graph=keeps_graph)


def _tape(layer: Layer, tensors: Tensors) -> tuple[Any, ...]:
    """What the native backward pass needs. Autograd refuses a saved tensor that has changed in
    place, so only those are saved that PyTorch's ops would save. The others are just kept."""
    read = range(GATE + 1 if layer.training else GRAD)
    present = [role for role, t in zip(read, tensors, strict=False) if t is not None]
    is_instance_norm = layer.kind == "instance_norm"
    unsaved = [MEAN, VARIANCE] + [SCALE] * is_instance_norm + [BIAS] * (layer.kind != "layer_norm")
    saved, kept = (bytes(r for r in present if (r in unsaved) == which) for which in (False, True))
    # The kernel reads these again, where PyTorch keeps a result or a copy.
    rereads = bool(layer.activation) or GATE in present or is_instance_norm
    reread = bytes(r for r in present if r in [MEAN, VARIANCE] + [SCALE, BIAS] * rereads)
    wrt = tuple(role for role in present if tensors[role].requires_grad)
    layer = layer._replace(momentum=0.0, returns_running=False, wrt=wrt)
    make_plan, fallback = lambda _, t: plan_call(layer, t), partial(_in_pytorch, layer, reread)
    return saved, kept, reread, bytes(wrt), bool(layer.return_sum), {}, make_plan, fallback


# ---- Plans ----


def copy_running(tensors: Tensors, results: list[Any]) -> list[Any]:
    """Takes the new running values out of the results, and into the old ones."""
    for role in (MEAN, VARIANCE):
        tensors[role].copy_(results.pop(1).detach())
    return results


def plan_call(fields: tuple[Any, ...], tensors: Tensors, steps: Steps = ()) -> Plan | str:
    """Takes the first fields of a Layer, and its first operands as they are before the steps."""
    if len(plans) > 4096:
        plans.clear()
    layer, operands = Layer(*fields), list(tensors)
    # Under a checkpoint, nothing may be saved that a later pass would not save.
    with torch.autograd.graph.saved_tensors_hooks(id, id):
        for role, step in steps:
            operands[role] = step(operands[role])
    # PyTorch copies into an instance norm's running values last, in ops that autograd sees.
    copies = layer.kind == "instance_norm" and updates_running(layer, operands)
    finish = copy_running if copies and not layer.returns_running else None
    layer = layer._replace(returns_running=True) if finish else layer
    try:
        plan = plan_kernel(layer, operands)
    except (_native.Error, TypeError, OverflowError) as error:
        return str(error).removeprefix("error: ")
    if not isinstance(plan, Plan):
        return plan if isinstance(plan, str) else plan_call(fields, tensors, steps + plan)
    records = is_grad_enabled() and any(t is not None and t.requires_grad for t in operands)
    if records and name_of(layer.dtype) in QUANTIZED and layer.return_sum:
        return "a quantized layer's sum needs a gradient"
    tape = _tape(layer, operands) if records and name_of(layer.dtype) not in QUANTIZED else None
    # Autograd can't save these, and PyTorch's own ops may not need to.
    if tape and any(operands[role].is_inference() for role in tape[0]):
        return "a tensor is from inference mode"
    picks = bytes(NO_PICK if t is None else role for role, t in enumerate(operands))
    return plan._replace(tape=tape, picks=picks, steps=steps, finish=finish)


# ---- Modes ----


@contextlib.contextmanager
def without_modes() -> Iterator[None]:
    count = torch._C._len_torch_function_stack()
    modes = [torch._C._pop_torch_function_stack() for _ in range(count)]
    has_dispatch_modes = torch._C._len_torch_dispatch_stack()
    try:
        with _disable_current_modes() if has_dispatch_modes else contextlib.nullcontext():
            yield
    finally:
        for mode in reversed(modes):
            torch._C._push_on_torch_function_stack(mode)


def _describe_modes() -> object:
    casts = [(torch.is_autocast_enabled(d), torch.get_autocast_dtype(d)) for d in ("cpu", "cuda")]
    return *casts, not is_checkpointed()


def _run_watched(own: dict[Any, Any], make_plan: Any, key: Any, tensors: Tensors) -> Outcome:
    """For a call while something watches PyTorch's ops, and would not see a kernel."""
    if forward_ad._current_level >= 0 or torch._C._are_functorch_transforms_active():
        return "forward-mode AD or a transform of torch.func is on"
    tracers = ModeKey.PROXY, ModeKey.FAKE, ModeKey.FUNCTIONAL
    if torch._C._is_tracing() or any(map(torch._C._get_dispatch_mode, tracers)):
        return "a tracer is on"
    modes = map(torch._C._get_function_stack_at, range(torch._C._len_torch_function_stack()))
    others = [m for m in modes if type(m) is not DeviceContext or m.device.type != "cpu"]
    # A checkpoint's two passes must save the same tensors, though a mode may see just one.
    if (others or torch._C._len_torch_dispatch_stack()) and not is_checkpointed():
        return "a mode watches PyTorch's ops"
    with without_modes():
        return run(own, make_plan, key, tensors, True)


def _keys(*names: str) -> list[int]:
    return [int(torch._C._dispatch_key_parse(name)) for name in names]


def _lend_pytorch() -> None:
    if torch.__version__ < "2.10":
        raise ImportError(f"norm_mlir.torch needs PyTorch 2.10 or later, not {torch.__version__}")
    # It finds functions among the libraries that this one needs.
    library = ctypes.CDLL(torch._C.__file__)
    if missing := [name for name in _FUNCTIONS if not hasattr(library, name)]:
        raise ImportError(f"norm_mlir.torch needs {missing}, which this PyTorch does not export")
    addresses = (ctypes.cast(library[name], ctypes.c_void_p).value or 0 for name in _FUNCTIONS)
    _native.use_torch(
        array("Q", addresses).tobytes(),
        Tensor.__dlpack_c_exchange_api__,
        (Tensor, torch.nn.Parameter),
        _keys("Python", "Tracer", "FuncTorchDynamicLayerFrontMode"),
        _keys("AutocastCPU", "AutocastCUDA"),
        is_checkpointed,
        _describe_modes,
        # As Inductor does, since torch.empty takes longer than a small kernel.
        torch._C._dynamo.guards._empty_strided_cpu,
        # Function.apply adds only what functorch needs, and that never gets here.
        super(torch.autograd.Function, _Differentiable).apply,
        torch._C._increment_version,
        _run_watched,
        vars(forward_ad),
        vars(profiler),
        torch._C._profiler._RecordFunctionFast,
    )


_lend_pytorch()
