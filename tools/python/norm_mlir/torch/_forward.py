"""Gives a module a forward of ours, on the instance, so that its class stays what it is."""

import copy
import functools
import inspect
from collections.abc import Callable
from types import MethodType
from typing import Any

from torch import nn
from torch.compiler import is_dynamo_compiling

from .._native import run_sites
from ._site import AGAIN, State

STATE = "_norm_state"
_SEQUENTIAL_FORWARD = nn.Sequential.forward


def _layer_forward(self: nn.Module, *args: Any, **kwargs: Any) -> Any:
    # A wrapper may keep this after unpatch().
    if is_dynamo_compiling() or (state := self.__dict__.get(STATE)) is None:
        return type(self).forward(self, *args, **kwargs)
    # This is the usual way, and a further Python call would show.
    results = None if kwargs else run_sites(state.sites.get((len(args), (), None), ()), args)
    if results is None or results is AGAIN:
        given = *args, *kwargs.values()
        results = state.call(self, given, (len(given), tuple(kwargs), None))
    if type(results) is str:
        state.reasons[results] += 1
        return type(self).forward(self, *args, **kwargs)
    state.kernel_calls += 1
    return results[0]


def is_follower(module: Any) -> bool:
    """Whether it may be an activation."""
    return isinstance(module, nn.Module) and not (module._parameters or module._modules)


def _sequence_forward(self: nn.Module, input: Any) -> Any:
    """Only the container knows that nothing else sees a norm's result."""
    is_plain = type(self).forward is _SEQUENTIAL_FORWARD
    if is_dynamo_compiling() or STATE not in self.__dict__ or not is_plain:
        return type(self).forward(self, input)
    modules = [*self][::-1]
    while modules:
        module = modules.pop()
        state = module.__dict__.get(STATE)
        is_followed = state and modules and is_follower(modules[-1])
        may_fuse = is_followed and role_of(module.forward) == "layer"
        results = state.call(module, (input,), (1, (), modules[-1])) if may_fuse else ""
        if type(results) is str:
            input = module(input)
        else:
            state.kernel_calls += 1
            input = results[0]
            modules.pop()
    return input


def _parent_forward(self: nn.Module, *args: Any, **kwargs: Any) -> Any:
    """For a module that has a fused path of its own, which never calls its norms."""
    if is_dynamo_compiling():
        return type(self).forward(self, *args, **kwargs)
    states = [vars(child)[STATE] for child in self.children() if STATE in vars(child)]
    before = [state.kernel_calls + state.reasons.total() for state in states]
    result = type(self).forward(self, *args, **kwargs)
    for state, count in zip(states, before, strict=True):
        if state.kernel_calls + state.reasons.total() == count:
            state.reasons[f"its parent, a {type(self).__name__}, bypasses it"] += 1
    return result


_ROLES: dict[str, Any] = {
    "layer": _layer_forward,
    "sequence": _sequence_forward,
    "parent": _parent_forward,
}


@functools.cache
def _forward_like(original: Callable[..., Any], role: str) -> Any:
    """It has the original's signature, which torch.export reads. A pickle finds it by its name."""
    ours = _ROLES[role]
    forward: Any = type(ours)(ours.__code__, ours.__globals__, "forward")
    forward.__signature__, forward.role = inspect.signature(original), role
    return forward


def role_of(method: Any) -> str | None:
    function = getattr(method, "__func__", None)
    is_ours = getattr(function, "__globals__", None) is globals()
    return getattr(function, "role", None) if is_ours else None


def free_slot(module: nn.Module) -> str | None:
    """Where the module's own forward is called from. accelerate's wrappers keep it in a second
    attribute. None if something else has taken its place."""
    own = vars(module)
    for name in ("forward", "_old_forward"):
        method = own.get(name)
        is_unwrapped = method == MethodType(type(module).forward, module)
        if (method is None and name == "forward") or role_of(method) or is_unwrapped:
            return name
    return None


# Copies are made of a module's __dict__, and would call the forward of the module that they came
# from. So the ways to copy one are overridden too.


def _reduce(self: nn.Module, protocol: int) -> Any:
    cls: Any = type(self)
    create, arguments, state, *rest = cls.__reduce_ex__(self, protocol)
    own = vars(self)
    role = role_of(own.get("forward")) or role_of(own.get("_old_forward")) or "layer"
    if isinstance(state, dict):
        state = {
            k: v
            for k, v in state.items()
            if k not in (STATE, *_OVERRIDES) and not (k == "forward" and role_of(v))
        }
    return revive, (create, arguments, role), state, *rest


def revive(create: Callable[..., nn.Module], arguments: tuple[Any, ...], role: str) -> nn.Module:
    """Pickles name this function."""
    return install(create(*arguments), role, "forward")


_OVERRIDES: dict[str, Any] = {
    "__reduce_ex__": _reduce,
    "__prepare_scriptable__": lambda self: uninstall(copy.copy(self)),
    "_replicate_for_data_parallel": lambda self: uninstall(
        type(self)._replicate_for_data_parallel(self)
    ),
}


def install(module: nn.Module, role: str, slot: str) -> nn.Module:
    own = vars(module)
    own.setdefault(STATE, State())
    own[slot] = MethodType(_forward_like(type(module).forward, role), module)
    own.update({name: MethodType(function, module) for name, function in _OVERRIDES.items()})
    return module


def uninstall(module: nn.Module) -> nn.Module:
    own = vars(module)
    for name in (STATE, *_OVERRIDES) if STATE in own else ():
        own.pop(name, None)
    if role_of(own.get("forward")):
        del own["forward"]
    if role_of(own.get("_old_forward")):
        own["_old_forward"] = MethodType(type(module).forward, module)
    return module
