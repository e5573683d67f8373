"""What a patched module becomes: a subclass of its own class, with one of these in front."""

import copy
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules import module as hooks

from ._formula import Formula, Norm, find_formula
from ._functional import Fused, batch_norm, instance_norm
from ._run import is_watched, run

_ACTIVATIONS: dict[type, Callable[[Any], str | None]] = {
    nn.ReLU: lambda _: "relu",
    nn.ReLU6: lambda m: "relu6" if (m.min_val, m.max_val) == (0, 6) else None,
    nn.Hardswish: lambda _: "hardswish",
    nn.Sigmoid: lambda _: "sigmoid",
    nn.SiLU: lambda _: "silu",
    nn.GELU: lambda m: {"none": "gelu", "tanh": "gelu_tanh"}.get(m.approximate),
    nn.LeakyReLU: lambda _: "leaky_relu",
}


def _is_bare(m: nn.Module) -> bool:
    """Whether calling it does nothing but run its class's forward."""
    return not (
        m._forward_hooks
        or m._forward_pre_hooks
        or m._backward_hooks
        or m._backward_pre_hooks
        or "forward" in m.__dict__
        or hooks._global_forward_hooks
        or hooks._global_forward_pre_hooks
        or hooks._global_backward_hooks
        or hooks._global_backward_pre_hooks
    )


def activation_of(module: nn.Module) -> str | None:
    name_of = _ACTIVATIONS.get(type(module))
    return name_of(module) if name_of and _is_bare(module) else None


def _take_activation(followers: Sequence[nn.Module]) -> tuple[Fused, Sequence[nn.Module]]:
    """Gives the keywords for a kernel, and the modules that are left to call."""
    for index, module in enumerate(followers):
        if name := activation_of(module):
            slope = getattr(module, "negative_slope", 0.01) if name == "leaky_relu" else 0.01
            return {"activation": name, "negative_slope": slope}, followers[index + 1 :]
        if type(module) is not nn.Identity or not _is_bare(module):
            return {}, followers[index:]
    return {}, ()


def _call_all(modules: Iterable[nn.Module], x: Tensor) -> Tensor:
    for module in modules:
        x = module(x)
    return x


@functools.cache
def patched_class(front: type["Patched"], original: type[nn.Module]) -> type:
    # Libraries go by a class's name and module, as when they initialize weights.
    names = {"__module__": original.__module__, "_norm_original": original, "_norm_front": front}
    return type(original.__name__, (front, original), names)


def _new(front: type["Patched"], original: type[nn.Module]) -> Any:
    return object.__new__(patched_class(front, original))


class Patched(nn.Module):
    _norm_original: type[nn.Module]
    _norm_front: type["Patched"]

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        if (
            len(args) != 1
            or kwargs
            or is_watched()
            or type(args[0]) is not Tensor
            or not args[0].is_cpu
        ):
            return super().forward(*args, **kwargs)
        return self._norm_run(args[0], ())

    def _norm_run(self, x: Tensor, followers: Sequence[nn.Module]) -> Any:
        """As the original, and then the followers."""
        return _call_all(followers, super().forward(x))

    def _norm_restore(self) -> None:
        self.__dict__.pop("_norm_formulas", None)
        self.__class__ = self._norm_original

    def __reduce_ex__(self, protocol: Any) -> Any:
        state = {name: v for name, v in self.__getstate__().items() if name != "_norm_formulas"}
        return _new, (self._norm_front, self._norm_original), state

    def __prepare_scriptable__(self) -> nn.Module:
        plain = copy.copy(self)
        plain._norm_restore()
        return plain


class ByFormula(Patched):
    """A layer, RMS or group norm, for as long as tracing its forward says so."""

    def _norm_formula(self, x: Tensor) -> tuple[Norm | None, dict[str | None, Any]]:
        formulas: dict[Any, Formula] = self.__dict__.setdefault("_norm_formulas", {})
        key = (
            x.dtype,
            x.ndim,
            self.training,
            torch.is_grad_enabled(),
            torch.is_autocast_enabled("cpu"),
        )
        for _ in range(2):
            if formula := formulas.get(key):
                values, count = formula.read(self), len(formula.settings)
                tensors: dict[Any, Any] = dict(zip(formula.tensors, values[count:], strict=True))
                if values[:count] == formula.settings and formula.tensors == {
                    name: getattr(tensor, "dtype", None) for name, tensor in tensors.items()
                }:
                    return formula.norm, tensors
            formulas[key] = find_formula(self, self._norm_original, x)
        return None, {}

    def _norm_run(self, x: Tensor, followers: Sequence[nn.Module]) -> Any:
        norm, tensors = self._norm_formula(x)
        if norm is None:
            return super()._norm_run(x, followers)
        weight = tensors.get(norm.weight)
        if norm.offset:
            weight = weight.to(torch.promote_types(weight.dtype, torch.float32)) + norm.offset
        s = x.permute(norm.permute_before) if norm.permute_before else x
        is_spelled_out = norm.kind == "rms" and type(norm.extent) is int
        extent = s.shape[-norm.extent :] if is_spelled_out else norm.extent
        fused, rest = _take_activation([*map(self.__getattr__, norm.followers), *followers])
        activation, slope = fused.get("activation"), fused.get("negative_slope", 0.01)
        layer = norm.kind, extent, norm.eps, activation, slope, norm.dtype, is_spelled_out
        results = run(layer, (s, weight, tensors.get(norm.bias), None, None, None, None, None))
        if results is None:
            return super()._norm_run(x, followers)
        y = results[0].permute(norm.permute_after) if norm.permute_after else results[0]
        return _call_all(rest, y)


class BatchNorm(Patched):
    def _norm_run(self, x: Tensor, followers: Sequence[nn.Module]) -> Any:
        self._check_input_dim(x)
        momentum, mean, variance = self.momentum, self.running_mean, self.running_var
        if self.training and not self.track_running_stats:
            mean = variance = None
        elif self.training and (steps := self.num_batches_tracked) is not None:
            steps.add_(1)
            momentum = 1 / float(steps) if momentum is None else momentum
        trains = self.training or (mean is None and variance is None)
        fused, rest = _take_activation(followers)
        y = batch_norm(
            x, mean, variance, self.weight, self.bias, trains, momentum or 0.0, self.eps, **fused
        )
        return _call_all(rest, y)


class BatchNormAct(BatchNorm):
    """timm's, which has a dropout and an activation."""

    def _norm_run(self, x: Tensor, followers: Sequence[nn.Module]) -> Any:
        if x.ndim != 4:
            return Patched._norm_run(self, x, followers)
        return super()._norm_run(x, [self.drop, self.act, *followers])


class InstanceNorm(Patched):
    def _norm_run(self, x: Tensor, followers: Sequence[nn.Module]) -> Any:
        if x.ndim != self._get_no_batch_dim() + 1 or x.shape[1] != self.num_features:
            return super()._norm_run(x, followers)
        tensors = self.running_mean, self.running_var, self.weight, self.bias
        trains = self.training or not self.track_running_stats
        fused, rest = _take_activation(followers)
        return _call_all(
            rest, instance_norm(x, *tensors, trains, self.momentum or 0.0, self.eps, **fused)
        )


class Sequential(Patched):
    """Only the container knows that nothing else sees a norm's result. It looks at each call, since
    a hook or another child may have been added since."""

    def forward(self, input: Any) -> Any:
        if is_watched():
            return _call_all(self, input)
        x, modules = input, [*self][::-1]
        while modules:
            module = modules.pop()
            if (
                type(module).forward is Patched.forward
                and modules
                and activation_of(modules[-1])
                and _is_bare(module)
                and type(x) is Tensor
                and x.is_cpu
            ):
                x = module._norm_run(x, [modules.pop()])
            else:
                x = module(x)
        return x
