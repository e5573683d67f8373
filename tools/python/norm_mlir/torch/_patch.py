"""patch(), unpatch() and the report."""

import inspect
import itertools
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _NormBase
from torch.nn.modules.lazy import LazyModuleMixin
from torch.nn.utils.parametrize import is_parametrized

from ._forward import STATE, free_slot, install, is_follower, uninstall
from ._guards import package_of
from ._run import without_modes
from ._site import State
from ._spy import Reader, Trace

_NORMS = _NormBase, nn.LayerNorm, nn.GroupNorm, nn.RMSNorm
# Not a block that is named for the norm that it holds, nor a norm of weights.
_NAME = re.compile(
    r"(?<!Weight)(?<!Spectral)(?<!No)(?<!NoLayer)[Nn]orm(?!al(?!iz))"
    r"(?!.*(Conv|Layer$|Block|Encoder|Decoder|Attention|MLP|Mlp|Linear|Embed|Head$|Model|Stage))"
)


class Calls(NamedTuple):
    """How often a layer ran our kernel, and how often PyTorch's ops, and for which reasons."""

    kernel: int
    pytorch: int
    reasons: dict[str, int]

    def __str__(self) -> str:
        if not self.kernel and not self.pytorch:
            return "never called"
        reasons = "".join(f"; {count} because {why}" for why, count in self.reasons.items())
        return f"{self.kernel} on our kernel, {self.pytorch} in PyTorch{reasons}"


class _CallTable(dict[str, Calls]):
    def __str__(self) -> str:
        return "\n".join(f"{name or 'the model'}: {calls}" for name, calls in self.items())


@dataclass
class Report:
    """By the names of named_modules()."""

    # What each is now.
    replaced: dict[str, str] = field(default_factory=dict)
    # Why each that looks like a norm is as it was.
    left: dict[str, str] = field(default_factory=dict)
    _states: dict[str, State] = field(default_factory=dict, repr=False, compare=False)

    def calls(self) -> dict[str, Calls]:
        """For each replaced layer, its calls since it was patched. Those under torch.compile are
        not counted. It prints as a line for each."""
        states = self._states.items()
        return _CallTable(
            {n: Calls(s.kernel_calls, s.reasons.total(), dict(s.reasons)) for n, s in states}
        )

    def __str__(self) -> str:
        head = f"norm layers replaced: {len(self.replaced)}, left: {len(self.left)}"
        lines = [*self.left.items(), *((n, c) for n, c in self.calls().items() if c.pytorch)]
        return head + "".join(f"\n  {name or 'the model'}: {text}" for name, text in lines)


def _looks_like_norm(module: nn.Module) -> bool:
    return isinstance(module, _NORMS) or bool(_NAME.search(type(module).__name__))


def _guess_inputs(module: nn.Module) -> Iterator[list[Tensor]]:
    """Each call is traced with its own inputs. These only have to show whether it can be a norm."""
    tensors = [*module.parameters(), *module.buffers()]
    dtype = next((t.dtype for t in tensors if t.is_floating_point()), torch.float32)
    found = [tuple(n for n in t.shape if n > 1) for t in tensors]
    found += [v if isinstance(v, tuple) else (v,) for v in vars(module).values()]
    sizes = [s for s in found if s and all(type(n) is int and 1 < n < 1 << 17 for n in s)]
    _, *parameters = inspect.signature(type(module).forward).parameters.values()
    needed = max(1, sum(p.default is p.empty and p.kind < p.VAR_POSITIONAL for p in parameters))
    for size, count in itertools.product(
        [*[*dict.fromkeys(sizes)][:3], (8,)], (needed, needed + 1)
    ):
        for shape in (
            (2, 3, *size),
            (2, *size, 3, 5),
            (2, *size, 3),
            (2, *size, 2, 3, 5),
            (2, 3, 5, *size),
        ):
            yield [torch.ones(shape, dtype=dtype) for _ in range(count)]


def _trace(module: nn.Module, follower: nn.Module | None = None) -> Trace:
    """The first that finds a norm, or else the one that got furthest."""
    traces = []
    for inputs in _guess_inputs(module):
        traces.append(trace := Reader().trace(module, inputs, (), follower))
        if not isinstance(trace.formula, str):
            return trace
        may_be_norm = follower is None and (trace.has_statistics or _looks_like_norm(module))
        if not trace.has_failed and not may_be_norm:
            break
    return min(traces, key=lambda each: (each.has_failed, not each.keeps_shape))


def _obstacle(module: nn.Module) -> str:
    if isinstance(module, torch.jit.ScriptModule) or is_parametrized(module):
        return "its class is TorchScript's or a parametrization's"
    if isinstance(module, LazyModuleMixin):
        return "it is lazy; call the model once first"
    is_wrapped = not free_slot(module) and STATE not in vars(module)
    return "something has replaced its forward" if is_wrapped else ""


def _examine(module: nn.Module) -> tuple[str, str]:
    """Gives its op, or else the reason to report. A module that is no norm has neither."""
    is_norm = _looks_like_norm(module)
    holds_norms = any(map(_looks_like_norm, itertools.islice(module.modules(), 1, None)))
    if holds_norms or (not is_norm and (module._modules or package_of(type(module)) == "torch")):
        return "", ""
    try:
        trace = Trace(why) if (why := _obstacle(module)) else _trace(module)
    except Exception as error:
        trace = Trace(f"tracing it raised {error!r}")
    if not isinstance(trace.formula, str):
        return trace.formula.layer.kind, ""
    return "", trace.formula if is_norm or (trace.has_statistics and trace.keeps_shape) else ""


def patch(model: nn.Module) -> Report:
    """Makes the model's norm layers run on norm's kernels, in place. Each stays the same object of
    the same class, with its parameters, buffers and hooks. If this raises, nothing has changed."""
    report = Report()
    modules = dict(model.named_modules())
    roles: dict[str, str] = {}
    with without_modes(), warnings.catch_warnings(action="ignore"), torch.no_grad():
        for name, module in modules.items():
            kind, reason = _examine(module)
            if kind:
                report.replaced[name], roles[name] = kind, "layer"
            elif reason:
                report.left[name] = reason
        for name, module in modules.items():
            forward = inspect.getattr_static(type(module), "forward")
            if forward is nn.TransformerEncoderLayer.forward:
                roles[name] = "parent"
            if forward is not nn.Sequential.forward or not free_slot(module):
                continue
            for (own, first), (_, second) in itertools.pairwise(module._modules.items()):
                own = f"{name}.{own}" if name else own
                if first is not None and own in report.replaced and is_follower(second):
                    formula = _trace(first, second).formula
                    if not isinstance(formula, str) and formula.layer.activation:
                        report.replaced[own] += f" with {formula.layer.activation}"
                        roles[name] = "sequence"
    for name, role in roles.items():
        if slot := free_slot(modules[name]):
            install(modules[name], role, slot)
    report._states = {name: vars(modules[name])[STATE] for name in report.replaced}
    return report


def unpatch(model: nn.Module) -> None:
    """Undoes patch()."""
    for module in model.modules():
        uninstall(module)
