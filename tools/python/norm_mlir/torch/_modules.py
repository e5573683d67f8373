"""What a patched module becomes: a subclass of its own class, with one of these in front."""

import copy
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.compiler import is_dynamo_compiling
from torch.nn.modules.module import _has_any_global_hook

from .._native import guards_hold
from ._formula import Formula, find_formula
from ._functional import normalize
from ._guards import stock_method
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
_plain_call = nn.Module._wrapped_call_impl


def _is_bare(m: nn.Module) -> bool:
    """Whether calling it does nothing but run its class's forward."""
    own = m._forward_hooks or m._forward_pre_hooks or m._backward_hooks or m._backward_pre_hooks
    is_wrapped = "forward" in m.__dict__ or type(m).__call__ is not _plain_call
    return not (own or is_wrapped or _has_any_global_hook())


def activation_of(module: nn.Module) -> str | None:
    name_of = _ACTIVATIONS.get(type(module))
    return name_of(module) if name_of and _is_bare(module) and stock_method(type(module)) else None


def _autocast_state() -> list[tuple[bool, torch.dtype]]:
    return [(torch.is_autocast_enabled(d), torch.get_autocast_dtype(d)) for d in ("cpu", "cuda")]


@functools.cache
def _is_shadowed(cls: Any, name: str) -> bool:
    return hasattr(cls, name) or cls.__getattr__ is not nn.Module.__getattr__


def _find_tensor(module: Any, name: str) -> Any:
    """As getattr, whose way through Module.__getattr__ takes as long as a small kernel."""
    own = module.__dict__
    if name not in own and not _is_shadowed(type(module), name):  # type: ignore[arg-type]
        if name in own["_parameters"]:
            return own["_parameters"][name]
        if name in own["_buffers"]:
            return own["_buffers"][name]
    return getattr(module, name)


def _take_activation(followers: Modules) -> tuple[str | None, float, Modules]:
    """Gives an activation for the kernel, its slope, and the modules that are left to call."""
    for index, module in enumerate(followers):
        if name := activation_of(module):
            slope = module.negative_slope if name == "leaky_relu" else 0.01
            return name, slope, followers[index + 1 :]
        if type(module) is not nn.Identity or not _is_bare(module) or not stock_method(nn.Identity):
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


def set_class(module: nn.Module, cls: type) -> None:
    """Goes past a __setattr__ of the module's own, which may refuse or record it."""
    object.__setattr__(module, "__class__", cls)


def put_in_front(front: Any, module: Any) -> None:
    set_class(module, _patched_class(front, type(module)))  # type: ignore[arg-type]


def is_in_front(module: nn.Module) -> bool:
    """False also once another class has been put in front of ours, as by a parametrization."""
    return "_norm_original" in vars(type(module))


class _Formulas(dict[Any, Formula]):
    def __reduce__(self) -> Any:
        """A copy of the module traces again."""
        return _Formulas, ()


class Patched(nn.Module):
    _norm_original: type[nn.Module]
    _norm_front: type["Patched"]

    @staticmethod
    def _norm_fits(module: nn.Module, original: type) -> bool:
        """Whether the module runs the library's code that this class restates."""
        return False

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
        set_class(self, self._norm_original)

    def __reduce_ex__(self, protocol: Any) -> Any:
        if not is_in_front(self):
            return super().__reduce_ex__(protocol)
        return _new, (self._norm_front, self._norm_original), self.__getstate__()

    def __prepare_scriptable__(self) -> nn.Module:
        if not is_in_front(self):
            return self
        plain = copy.copy(self)
        plain._norm_restore()
        return plain


class ByFormula(Patched):
    """A layer, RMS or group norm, for as long as tracing its forward says so."""

    def _norm_tensors(self, formula: Formula) -> dict[str | None, Any] | None:
        """None if the formula no longer holds."""
        if not guards_hold(formula.guards, self.__dict__):
            return None
        tensors: dict[str | None, Any] = {None: None}
        try:
            for name, dtype in formula.tensors.items():
                tensor = tensors[name] = _find_tensor(self, name)
                if tensor.dtype is not dtype:
                    return None
            return tensors if formula.read(self) == formula.settings else None
        except AttributeError:
            return None

    def _norm_run(self, x: Tensor, followers: Modules) -> Any:
        if (formulas := self.__dict__.get("_norm_formulas")) is None:
            formulas = self.__dict__["_norm_formulas"] = _Formulas()
        autocast = _is_autocasting() and tuple(_autocast_state())
        key = x.dtype, x.ndim, self.training, torch.is_grad_enabled(), autocast
        if not (formula := formulas.get(key)) or not (tensors := self._norm_tensors(formula)):
            formula = formulas[key] = find_formula(self, self._norm_original, x)
            tensors = self._norm_tensors(formula)
        if not formula.norm or not tensors:
            return super()._norm_run(x, followers)
        kind, extent, eps, weight_name, bias_name, offset, before, after, dtype, own = formula.norm
        weight, rest = tensors[weight_name], followers
        if offset is not None:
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
    @staticmethod
    def _norm_fits(module: nn.Module, original: type) -> bool:
        return stock_method(original) == "_BatchNorm.forward"

    def _norm_run(self, x: Tensor, followers: Modules) -> Any:
        if not self._norm_fits(self, self._norm_original):
            return super()._norm_run(x, followers)
        self._check_input_dim(x)
        return self._norm_compute(x, followers)

    def _norm_compute(self, x: Tensor, followers: Modules) -> Any:
        momentum = self.momentum
        mean, variance = _find_tensor(self, "running_mean"), _find_tensor(self, "running_var")
        if self.training and not self.track_running_stats:
            mean = variance = None
        elif self.training and (steps := _find_tensor(self, "num_batches_tracked")) is not None:
            steps.add_(1)
            momentum = 1 / float(steps) if momentum is None else momentum
        trains = self.training or (mean is None and variance is None)
        activation, slope, rest = _take_activation(followers)
        layer = "batch" if trains else "given", 0, self.eps, activation, slope
        weight, bias = _find_tensor(self, "weight"), _find_tensor(self, "bias")
        tensors = x, weight, bias, mean, variance, None, None, None
        return _call_all(rest, normalize(layer, tensors, {}, momentum or 0.0))


class BatchNormAct(BatchNorm):
    """timm's, which has a dropout and an activation."""

    @staticmethod
    def _norm_fits(module: nn.Module, original: type) -> bool:
        return stock_method(original) == "BatchNormAct2d.forward"

    def _norm_run(self, x: Tensor, followers: Modules) -> Any:
        if x.ndim != 4 or not self._norm_fits(self, self._norm_original):
            return Patched._norm_run(self, x, followers)
        return self._norm_compute(x, [self.drop, self.act, *followers])


class InstanceNorm(Patched):
    @staticmethod
    def _norm_fits(module: nn.Module, original: type) -> bool:
        helper = "_apply_instance_norm"
        return (
            stock_method(original) == "_InstanceNorm.forward"
            and stock_method(type(module), helper) == f"_InstanceNorm.{helper}"
            and helper not in module.__dict__
        )

    def _norm_run(self, x: Tensor, followers: Modules) -> Any:
        fits = self._norm_fits(self, self._norm_original) and x.ndim == self._get_no_batch_dim() + 1
        if not fits or x.shape[1] != self.num_features:
            return super()._norm_run(x, followers)
        self._check_input_dim(x)
        trains = self.training or not self.track_running_stats
        activation, slope, rest = _take_activation(followers)
        layer = "instance" if trains else "given", not trains, self.eps, activation, slope
        running = self.running_mean, self.running_var
        tensors = x.contiguous(), self.weight, self.bias, *running, None, None, None
        return _call_all(rest, normalize(layer, tensors, {}, self.momentum or 0.0))


class Sequential(Patched):
    """Only the container knows that nothing else sees a norm's result. It looks at each call, since
    a hook or another child may have been added since."""

    @staticmethod
    def _norm_fits(module: nn.Module, original: type) -> bool:
        return stock_method(original) == "Sequential.forward"

    def forward(self, input: Any) -> Any:
        if is_dynamo_compiling() or is_watched() or not self._norm_fits(self, self._norm_original):
            return self._norm_original.forward(self, input)
        x, modules = input, [*self][::-1]
        while modules:
            module = modules.pop()
            fuses = isinstance(module, Patched) and type(module).forward is Patched.forward
            fuses = fuses and bool(modules) and type(modules[-1]) in _ACTIVATIONS
            if fuses and _is_bare(module) and type(x) is Tensor and x.is_cpu:
                x = module._norm_run(x, [modules.pop()])
            else:
                x = module(x)
        return x
