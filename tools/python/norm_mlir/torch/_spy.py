"""Traces a module's forward, with a stand-in for the module that notes all that is read of it."""

import inspect
import itertools
import types
from collections.abc import Sequence
from typing import Any, NamedTuple

from torch import Tensor, nn

from ._guards import SETTINGS, Guards
from ._run import is_checkpointed
from ._tracer import Formula, Tracer, Unknown

_HOOKS = "_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks"
_PLAIN_CALL = nn.Module._wrapped_call_impl


class Trace(NamedTuple):
    # Or why there is none.
    formula: Formula | str
    # The children that the result then goes through.
    followers: tuple[nn.Module, ...] = ()
    # Whether it takes statistics of its input, and whether its result has that one's shape.
    has_statistics: bool = False
    keeps_shape: bool = False
    # Whether the forward raised an error of its own.
    has_failed: bool = False


class Reader:
    """What the traces of one module have read. A call's tensors are its arguments, and then those
    at `places`."""

    def __init__(self) -> None:
        self.guards = Guards()
        self.places: list[tuple[dict[str, Any], str]] = []

    def is_bare(self, module: nn.Module) -> bool:
        """Whether calling it does nothing but run its forward."""
        owners = [(vars(module), name) for name in _HOOKS]
        owners += [(vars(nn.modules.module), f"_global{name}") for name in _HOOKS]
        has_no_hooks = all(self.guards.is_empty(*each) for each in owners)
        call = self.guards.read(self.guards.read(module, "__class__"), "__call__")
        is_compiled = self.guards.read(vars(module), "_compiled_call_impl")
        return has_no_hooks and call is _PLAIN_CALL and not is_compiled

    def trace(
        self,
        module: nn.Module,
        args: Sequence[Any],
        names: Sequence[str],
        follower: nn.Module | None,
    ) -> Trace:
        """The last arguments go by `names`. A follower must fuse, and the children that the module
        calls last do if they can."""
        # A checkpoint's two passes must fuse alike, though a tool may add hooks for just one.
        if is_checkpointed() and follower is not None:
            return Trace("it is checkpointed")
        attempt = _Attempt(self, args, 1 << 30)
        traces = [attempt.run(module, args, names, follower)]
        if follower is None and (is_checkpointed() or isinstance(traces[0].formula, str)):
            fewer = [
                _Attempt(self, args, n).run(module, args, names, None) for n in range(attempt.calls)
            ]
            traces = fewer + traces if is_checkpointed() else traces + fewer[::-1]
        return next((trace for trace in traces if not isinstance(trace.formula, str)), traces[0])


class _Attempt:
    def __init__(self, reader: Reader, args: Sequence[Any], inlined: int) -> None:
        self.reader, self.guards, self.argument_count = reader, reader.guards, len(args)
        self.tracer = Tracer(next(t.dtype for t in args if t is not None))
        self.stand_ins: dict[int, Tensor] = {}
        # How many calls of children are traced into. The rest are followers.
        self.inlined, self.calls = inlined, 0
        self.followers: list[nn.Module] = []
        self.result: Any = None
        self.last: Any = None

    def spy_on(self, module: nn.Module) -> Any:
        attempt = self

        class Spy:
            def __getattribute__(self, name: str) -> Any:
                return attempt.read(module, name, self)

            def __setattr__(self, name: str, value: Any) -> None:
                raise Unknown(f"sets the attribute {name}")

            def __call__(self, *args: Any, **kwargs: Any) -> Any:
                return attempt.call(module, self, args, kwargs)

        self.guards.read(module, "__class__")
        return Spy()

    def method(self, cls: type, name: str) -> Any:
        function = self.guards.read(cls, name)
        self.guards.follow(function)
        # super() goes past the spy.
        names = function.__code__.co_names
        for base, each in itertools.product(cls.__mro__[1:], names if "super" in names else ()):
            if inspect.isfunction(vars(base).get(each)):
                self.method(base, each)
        return function

    def call(self, module: nn.Module, spy: Any, args: Any, kwargs: Any) -> Any:
        self.calls += 1
        is_plain = self.reader.is_bare(module) and not self.guards.read(vars(module), "forward")
        if is_plain and self.calls <= self.inlined and not self.followers:
            return self.method(type(module), "forward")(spy, *args, **kwargs)
        if len(args) != 1 or kwargs or (self.followers and args[0] is not self.last):
            raise Unknown(f"calls a {type(module).__name__} that can't be fused")
        if not self.followers:
            self.result = self.tracer.formula(args[0])
        self.followers.append(module)
        # The child may work in place, and so change any other tensor.
        self.tracer.values.clear()
        self.last = object()
        return self.last

    def read_tensor(self, owner: dict[str, Any], name: str) -> Tensor:
        places = self.reader.places
        found = (i for i, place in enumerate(places) if place[0] is owner and place[1] == name)
        index = next(found, len(places))
        if index == len(places):
            places.append((owner, name))
        if index not in self.stand_ins:
            position = self.argument_count + index
            self.stand_ins[index] = self.tracer.stand_in(owner[name], position, False)
        return self.stand_ins[index]

    def read(self, module: nn.Module, name: str, spy: Any) -> Any:
        """Looks where Python and Module.__getattr__ do, in their order."""
        own, cls, guards = vars(module), type(module), self.guards
        if name == "__class__":
            return cls
        member = inspect.getattr_static(cls, name, own)
        if isinstance(member, property):
            guards.read(cls, name)
            guards.follow(member.fget)
            return member.fget(spy)  # type: ignore[misc]
        owners = [own]
        if name not in own and member is own:
            owners += own["_parameters"], own["_buffers"], own["_modules"]
        for owner, table in zip(owners, ("", "_parameters", "_buffers", "_modules"), strict=False):
            if table and name in owner:
                guards.read(own, table)
            if isinstance(owner.get(name), Tensor):
                return self.read_tensor(owner, name)
            value = guards.read(owner, name)
            if name in owner:
                break
        else:
            if member is own:
                if cls.__getattr__ is not nn.Module.__getattr__:
                    raise Unknown(f"depends on the attribute {name}")
                raise AttributeError(name)
            if inspect.isfunction(member):
                return types.MethodType(self.method(cls, name), spy)
            value = guards.read(cls, name)
        if isinstance(value, nn.Module):
            return self.spy_on(value)
        if inspect.isfunction(value):
            guards.follow(value)
        elif not isinstance(value, (*SETTINGS, list, types.BuiltinFunctionType)):
            raise Unknown(f"depends on the attribute {name}")
        return value

    def run(
        self,
        module: nn.Module,
        args: Sequence[Any],
        names: Sequence[str],
        follower: nn.Module | None,
    ) -> Trace:
        tracer, has_failed, y = self.tracer, False, None
        own = [t if t is None else tracer.stand_in(t, i, True) for i, t in enumerate(args)]
        count = len(args) - len(names)
        try:
            forward, spy = self.method(type(module), "forward"), self.spy_on(module)
            with tracer:
                y = forward(spy, *own[:count], **dict(zip(names, own[count:], strict=True)))
                y = y if follower is None else self.spy_on(follower)(y)
            if self.followers and (y is not self.last or follower is not None):
                raise Unknown("goes on after a child that can't be fused")
            formula = self.result if self.followers else tracer.formula(y)
        except Unknown as unknown:
            formula = f"its forward {unknown}"
        except Exception as error:
            formula, has_failed = f"its forward raised {error!r}", True
        is_alike = isinstance(y, Tensor) and y.shape == tracer.leaves[0][0].shape
        return Trace(formula, tuple(self.followers), tracer.has_statistics, is_alike, has_failed)
