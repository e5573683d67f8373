"""patch() and unpatch()."""

import inspect
import itertools
from dataclasses import dataclass, field

import torch
from torch import nn
from torch.nn.modules.batchnorm import _BatchNorm, _NormBase
from torch.nn.modules.instancenorm import _InstanceNorm
from torch.nn.modules.lazy import LazyModuleMixin
from torch.nn.utils.parametrize import is_parametrized

from . import _modules
from ._formula import find_formula
from ._modules import Patched, activation_of, put_in_front

_NORMS = (_NormBase, nn.LayerNorm, nn.GroupNorm, nn.RMSNorm)
_TIMMS_BATCH_NORM = "timm.layers.norm_act.BatchNormAct2d.forward"


@dataclass
class Report:
    """By the names of named_modules()."""

    # What each is now.
    replaced: dict[str, str] = field(default_factory=dict)
    # Why each that looks like a norm is as it was.
    left: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        head = f"norm layers replaced: {len(self.replaced)}, left: {len(self.left)}"
        return head + "".join(f"\n  {name or 'the model'}: {s}" for name, s in self.left.items())


def _looks_like_norm(module: nn.Module) -> bool:
    return isinstance(module, _NORMS) or "norm" in type(module).__name__.lower()


def _inherits(module: nn.Module, base: type[nn.Module], *methods: str) -> bool:
    own = [getattr(getattr(module, name, None), "__func__", None) for name in methods]
    return isinstance(module, base) and own == [getattr(base, name) for name in methods]


def _choose(module: nn.Module) -> tuple[type[Patched] | None, str]:
    """Gives the class to put in front and what it computes, or else why there is none."""
    if isinstance(module, torch.jit.ScriptModule) or is_parametrized(module):
        return None, "its class is TorchScript's or a parametrization's"
    if isinstance(module, LazyModuleMixin):
        return None, "it is lazy; call the model once first"
    if "forward" in vars(module) or type(module).__call__ is not nn.Module.__call__:
        return None, "something has replaced its forward or its __call__"
    if any("__init_subclass__" in vars(base) for base in type(module).__mro__[:-1]):
        return None, "its class takes note of subclasses"
    if _inherits(module, _BatchNorm, "forward"):
        return _modules.BatchNorm, "batch_norm"
    if _inherits(module, _InstanceNorm, "forward", "_apply_instance_norm"):
        return _modules.InstanceNorm, "instance_norm"
    forward = type(module).forward
    if not inspect.isfunction(forward):
        return None, "its forward is no plain function"
    if f"{forward.__module__}.{forward.__qualname__}" == _TIMMS_BATCH_NORM:
        return _modules.BatchNormAct, "batch_norm"
    if isinstance(module, _NormBase):
        return None, "it has a forward of its own"
    dtype = next((p.dtype for p in module.parameters()), torch.float32)
    for rank in (3, 4):
        formula = find_formula(module, type(module), torch.empty([0] * rank, dtype=dtype))
        if formula.norm:
            return _modules.ByFormula, f"{formula.norm.kind}_norm"
    return None, formula.why_not


def _fuse_activations(container: nn.Module, prefix: str, report: Report) -> None:
    pairs = itertools.pairwise(container._modules.items())
    for (name, first), (_, second) in pairs:
        activation, name = activation_of(second), prefix + name
        if activation and isinstance(first, Patched) and not isinstance(first, nn.Sequential):
            if not isinstance(container, Patched):
                put_in_front(_modules.Sequential, container)
            if name in report.replaced:
                report.replaced[name] += f" with {activation}"


def patch(model: nn.Module) -> Report:
    """Makes the model's norm layers run on norm's kernels, in place. Each stays the same object,
    with the same parameters, buffers and hooks."""
    report = Report()
    for name, module in model.named_modules():
        is_norm = _looks_like_norm(module)
        if isinstance(module, Patched | nn.Sequential) or (module._modules and not is_norm):
            continue
        front, description = _choose(module)
        if front:
            put_in_front(front, module)
            report.replaced[name] = description
        elif is_norm and not any(map(_looks_like_norm, module.children())):
            report.left[name] = description
    for name, module in model.named_modules():
        if _inherits(module, nn.Sequential, "forward", "__iter__"):
            _fuse_activations(module, name and f"{name}.", report)
    return report


def unpatch(model: nn.Module) -> None:
    """Undoes patch()."""
    for module in model.modules():
        # A parametrization puts a class of its own in front of ours.
        if "_norm_original" in vars(type(module)):
            module._norm_restore()
