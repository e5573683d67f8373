"""What a patched module becomes: a subclass of its own class, with one of these in front."""

import copy
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.compiler import is_dynamo_compiling
from torch.nn.modules.module import _has_any_global_hook

from ._formula import Formula, find_formula
from ._functional import normalize
from ._run import is_watched, run

Modules = Sequence[nn.Module]
_ACTIVATIONS: dict[type, Callable[[Any], str | None]] = {
    nn.ReLU: lambda _: "relu",
    nn.ReLU6: lambda m: "relu6" if (m.min_val, m.max_val) == (0, 6) else None,
    nn.Hardswish: lambda _: "hardswish",
    nn.Sigmoid: lambda _: "sigmoid",
    nn.SiLU: lambda _: "silu",
    nn.GELU: lambda m: {"none": "gelu", "tanh": "gelu_tanh"}.get(m.approximate),
    nn.LeakyReLU: lambda _: "leaky_relu",
}
_is_autocasting = torch._C._is_any_autocast_enabled


def _is_bare(m: nn.Module) -> bool:
    """Whether calling it does nothing but run its class's forward."""
    own = m._forward_hooks or m._forward_pre_hooks or m._backward_hooks or m._backward_pre_hooks
    return not (own or "forward" in m.__dict__ or _has_any_global_hook())


def activation_of(module: nn.Module) -> str | None:
    name_of = _ACTIVATIONS.get(type(module))
    return name_of(module) if name_of and _is_bare(module) else None


def _take_activation(followers: Modules) -> tuple[str | None, float, Modules]:
    """Gives an activation for the kernel, its slope, and the modules that are left to call."""
    for index, module in enumerate(followers):
        if name := activation_of(module):
            slope = module.negative_slope if name == "leaky_relu" else 0.01
            return name, slope, followers[index + 1 :]
        if type(module) is not nn.Identity or not _is_bare(module):
            return None, 0.01, followers[index:]
    return None, 0.01, ()


def _call_all(modules: Iterable[nn.Module], x: Tensor) -> Tensor:
    for module in modules:
        x = module(x)
    return x


@functools.cache
def _patched_class(front: Any, original: Any) -> type:
    # Libraries go by a class's name and module, as when they initialize weights.
    names = {"__module__": original.__module__, "_norm_original": original, "_norm_front": front}
    return type(original.__name__, (front, original), names)


def _new(front: Any, original: Any) -> Any:
    return object.__new__(_patched_class(front, original))


def put_in_front(front: Any, module: Any) -> None:
    module.__class__ = _patched_class(front, module.__class__)


class _Formulas(dict[Any, Formula]):
    def __reduce__(self) -> Any:
        """A copy of the module traces again."""
        return _Formulas, ()


class Patched(nn.Module):
    _norm_original: type[nn.Module]
    _norm_front: type["Patched"]

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        x: Any = args[0] if len(args) == 1 and not kwargs else None
        if type(x) is not Tensor or is_dynamo_compiling() or is_watched() or not x.is_cpu:
            return super().forward(*args, **kwargs)
        return self._norm_run(x, ())

    def _norm_run(self, x: Tensor, followers: Modules) -> Any:
        """As the original, and then the followers."""
        return _call_all(followers, super().forward(x))

    def _norm_restore(self) -> None:
        self.__dict__.pop("_norm_formulas", None)
        self.__class__ = self._norm_original

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _new, (self._norm_front, self._norm_original), self.__getstate__()

    def __prepare_scriptable__(self) -> nn.Module:
        plain = copy.copy(self)
        plain._norm_restore()
        return plain


class ByFormula(Patched):
    """A layer, RMS or group norm, for as long as tracing its forward says so."""

    def _norm_tensors(self, formula: Formula) -> dict[str | None, Any] | None:
        """None if the formula no longer holds."""
        tensors: dict[str | None, Any] = {None: None}
        for name, dtype in formula.tensors.items():
            # Module.__getattr__ takes as long as the kernel.
            if (tensor := self._parameters.get(name)) is None:
                tensor = getattr(self, name, None)
            if tensor is None or tensor.dtype is not dtype:
                return None
            tensors[name] = tensor
        return tensors if formula.read(self) == formula.settings else None

    def _norm_run(self, x: Tensor, followers: Modules) -> Any:
        if (formulas := self.__dict__.get("_norm_formulas")) is None:
            formulas = self.__dict__["_norm_formulas"] = _Formulas()
        key = x.dtype, x.ndim, self.training, torch.is_grad_enabled(), _is_autocasting()
        if not (formula := formulas.get(key)) or not (tensors := self._norm_tensors(formula)):
            formula = formulas[key] = find_formula(self, self._norm_original, x)
            tensors = self._norm_tensors(formula)
        if not formula.norm or not tensors:
            return super()._norm_run(x, followers)
        kind, extent, eps, weight_name, bias_name, offset, before, after, dtype, own = formula.norm
        weight, rest = tensors[weight_name], followers
        if offset:
            weight = weight.to(torch.promote_types(weight.dtype, torch.float32)) + offset
        activation, slope = None, 0.01
        if own or followers:
            activation, slope, rest = _take_activation([*map(self.__getattr__, own), *followers])
        s = x.permute(before) if before else x
        results = run(
            (kind, extent, eps, activation, slope, dtype),
            (s, weight, tensors[bias_name], None, None, None, None, None),
        )
        if results is None:
            return super()._norm_run(x, followers)
        y = results[0].permute(after) if after else results[0]
        return _call_all(rest, y) if rest else y


class BatchNorm(Patched):
    def _norm_run(self, x: Tensor, followers: Modules) -> Any:
        self._check_input_dim(x)
        momentum, mean, variance = self.momentum, self.running_mean, self.running_var
        if self.training and not self.track_running_stats:
            mean = variance = None
        elif self.training and (steps := self.num_batches_tracked) is not None:
            steps.add_(1)
            momentum = 1 / float(steps) if momentum is None else momentum
        trains = self.training or (mean is None and variance is None)
        activation, slope, rest = _take_activation(followers)
        layer = "batch" if trains else "given", 0, self.eps, activation, slope
        tensors = x, self.weight, self.bias, mean, variance, None, None, None
        return _call_all(rest, normalize(layer, tensors, {}, momentum or 0.0))


class BatchNormAct(BatchNorm):
    """timm's, which has a dropout and an activation."""

    def _norm_run(self, x: Tensor, followers: Modules) -> Any:
        if x.ndim != 4:
            return Patched._norm_run(self, x, followers)
        return super()._norm_run(x, [self.drop, self.act, *followers])


class InstanceNorm(Patched):
    def _norm_run(self, x: Tensor, followers: Modules) -> Any:
        if x.ndim != self._get_no_batch_dim() + 1 or x.shape[1] != self.num_features:
            return super()._norm_run(x, followers)
        trains = self.training or not self.track_running_stats
        activation, slope, rest = _take_activation(followers)
        layer = "instance" if trains else "given", 0, self.eps, activation, slope
        running = self.running_mean, self.running_var
        tensors = x.contiguous(), self.weight, self.bias, *running, None, None, None
        return _call_all(rest, normalize(layer, tensors, {}, self.momentum or 0.0))


class Sequential(Patched):
    """Only the container knows that nothing else sees a norm's result. It looks at each call, since
    a hook or another child may have been added since."""

    def forward(self, input: Any) -> Any:
        if is_dynamo_compiling() or is_watched():
            return _call_all(self, input)
        x, modules = input, [*self][::-1]
        while modules:
            module = modules.pop()
            fuses = isinstance(module, Patched) and type(module).forward is Patched.forward
            fuses = fuses and any(map(activation_of, modules[-1:])) and _is_bare(module)
            if fuses and type(x) is Tensor and x.is_cpu:
                x = module._norm_run(x, [modules.pop()])
            else:
                x = module(x)
        return x
