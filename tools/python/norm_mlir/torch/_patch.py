"""patch() and unpatch()."""

import itertools
from dataclasses import dataclass, field

import torch
from torch import nn
from torch.nn.modules.batchnorm import _NormBase
from torch.nn.modules.lazy import LazyModuleMixin
from torch.nn.utils.parametrize import is_parametrized

from . import _modules
from ._formula import find_formula
from ._modules import Patched, activation_of, is_in_front, put_in_front, set_class

_NORMS = (_NormBase, nn.LayerNorm, nn.GroupNorm, nn.RMSNorm)
_RESTATED: dict[type[Patched], str] = {
    _modules.BatchNorm: "batch_norm",
    _modules.BatchNormAct: "batch_norm",
    _modules.InstanceNorm: "instance_norm",
}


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
    for front, description in _RESTATED.items():
        if front._norm_fits(module, type(module)):
            return front, description
    if isinstance(module, _NormBase):
        return None, "its forward is not PyTorch's or timm's own"
    dtype = next((p.dtype for p in module.parameters()), torch.float32)
    for rank in (3, 4):
        formula = find_formula(module, type(module), torch.empty([0] * rank, dtype=dtype))
        if formula.norm:
            return _modules.ByFormula, f"{formula.norm.kind}_norm"
    return None, formula.why_not


def _is_plain_sequence(module: nn.Module) -> bool:
    if not isinstance(module, nn.Sequential) or "forward" in vars(module):
        return False
    iterates_plainly = type(module).__iter__ is nn.Sequential.__iter__
    return iterates_plainly and _modules.Sequential._norm_fits(module, type(module))


def _fuse_activations(container: nn.Module, prefix: str, report: Report) -> None:
    pairs = itertools.pairwise(container._modules.items())
    for (name, first), (_, second) in pairs:
        activation, name = activation_of(second), prefix + name
        if activation and isinstance(first, Patched) and not isinstance(first, nn.Sequential):
            if not isinstance(container, Patched):
                put_in_front(_modules.Sequential, container)
            if name in report.replaced:
                report.replaced[name] += f" with {activation}"


def _replace(module: nn.Module, name: str, report: Report) -> None:
    is_norm = _looks_like_norm(module)
    if isinstance(module, Patched | nn.Sequential) or (module._modules and not is_norm):
        return
    try:
        front, description = _choose(module)
        if front:
            put_in_front(front, module)
    except Exception as error:
        front, description = None, f"replacing it raised {error!r}"
    if front:
        report.replaced[name] = description
    elif is_norm and not any(map(_looks_like_norm, module.children())):
        report.left[name] = description


def patch(model: nn.Module) -> Report:
    """Makes the model's norm layers run on norm's kernels, in place. Each stays the same object,
    with the same parameters, buffers and hooks. If this raises, the model is as it was."""
    report, modules = Report(), list(model.named_modules())
    classes = [(module, type(module)) for _, module in modules]
    try:
        for name, module in modules:
            _replace(module, name, report)
        for name, module in modules:
            if _is_plain_sequence(module):
                _fuse_activations(module, name and f"{name}.", report)
    except BaseException:
        for module, cls in classes:
            if type(module) is not cls:
                set_class(module, cls)
        raise
    return report


def unpatch(model: nn.Module) -> None:
    """Undoes patch()."""
    for module in model.modules():
        if is_in_front(module):
            module._norm_restore()
