"""Notices when the Python code that a layer runs is replaced, as by a monkey patch or a reload."""

import dis
import functools
import inspect
import sys
from collections.abc import Iterator
from types import BuiltinFunctionType, CodeType, FunctionType
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F

from .._native import guards_hold

# An owner, a name and its value, which is None if it is missing. The owner is a dict, any other
# object, or None for the module's own __dict__.
Guard = tuple[Any, str, Any]


class Use(NamedTuple):
    """A function's use of a global or a closure's variable, such as F.layer_norm."""

    function: FunctionType
    path: tuple[str, ...]
    value: Any


def package_of(value: Any) -> str:
    """Goes by a function's globals, since functools.wraps copies its __module__."""
    if isinstance(value, FunctionType):
        name = value.__globals__.get("__name__")
    else:
        name = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", "")
    return str(name).partition(".")[0]


@functools.lru_cache(maxsize=1024)
def _dotted_names(code: CodeType) -> list[tuple[str, ...]]:
    paths: list[tuple[str, ...]] = []
    goes_on = False
    for op in dis.get_instructions(code):
        if op.opname == "LOAD_GLOBAL" or (
            op.opname == "LOAD_DEREF" and op.argval in code.co_freevars
        ):
            paths.append((op.argval,))
            goes_on = True
        elif goes_on and op.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            paths[-1] += (op.argval,)
        elif op.opname != "EXTENDED_ARG":
            goes_on = False
    return paths


class Guards:
    """Reads names, and notes what each gave."""

    def __init__(self) -> None:
        self._guards: dict[tuple[int, str], Guard] = {}
        self.followed: list[FunctionType] = []

    def finish(self) -> tuple[Guard, ...]:
        return tuple(self._guards.values())

    def note(self, owner: Any, name: str, value: Any) -> None:
        self._guards[id(owner), name] = owner, name, value

    def read(self, owner: Any, name: str) -> Any:
        # A Python module's __getattr__ may import or warn.
        owner = vars(owner) if inspect.ismodule(owner) else owner
        value = owner.get(name) if isinstance(owner, dict) else getattr(owner, name, None)
        self.note(owner, name, value)
        return value

    def _resolve(self, function: FunctionType, path: tuple[str, ...]) -> Iterator[Use]:
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        if path[0] in cells:
            value = self.read(cells[path[0]], "cell_contents")
        elif path[0] in function.__globals__:
            value = self.read(function.__globals__, path[0])
        else:
            return
        for length in range(1, len(path) + 1):
            yield Use(function, path[:length], value)
            if length == len(path) or not (inspect.ismodule(value) or inspect.isclass(value)):
                break
            value = self.read(value, path[length])

    def follow(self, function: FunctionType) -> Iterator[Use]:
        """Gives the uses of a function, and of those that it may call."""
        if function in self.followed:
            return
        self.followed.append(function)
        for name in ("__defaults__", "__kwdefaults__"):
            if getattr(function, name):
                self.read(function, name)
        for path in _dotted_names(self.read(function, "__code__")):
            for use in self._resolve(function, path):
                yield use
                if isinstance(use.value, FunctionType):
                    yield from self._follow_callee(use.value)

    def _follow_callee(self, function: FunctionType) -> Iterator[Use]:
        """Stays out of Python's and PyTorch's insides, which would make for hundreds of guards."""
        if package_of(function) in sys.stdlib_module_names:
            return
        if package_of(function) != "torch" or "." in function.__code__.co_qualname:
            yield from self.follow(function)
        # F.layer_norm and its kin check their arguments, and call the op of the same name.
        elif function.__globals__ is vars(F) and (name := function.__name__) in vars(torch):
            yield Use(function, ("torch", name), self.read(torch, name))


def is_stock(use: Use) -> bool:
    """False for an op, such as F.relu, that is not the one which PyTorch gave that name."""
    if use.path[0] not in ("F", "torch") or len(use.path) != 2 or not callable(use.value):
        return True
    is_plain = isinstance(use.value, FunctionType | BuiltinFunctionType | type)
    return is_plain and package_of(use.value) == "torch" and use.value.__name__ == use.path[1]


_verdicts: dict[tuple[type, str], tuple[tuple[Guard, ...], str]] = {}


def stock_method(cls: type, name: str = "forward") -> str:
    """Gives a name such as "ReLU.forward", or "" if the method is not PyTorch's or timm's own, or
    anything that it calls has been replaced."""
    verdict = _verdicts.get((cls, name))
    if not verdict or not guards_hold(verdict[0], None):
        guards = Guards()
        method, found = guards.read(cls, name), ""
        is_library = isinstance(method, FunctionType) and package_of(method) in ("torch", "timm")
        if is_library and all(map(is_stock, guards.follow(method))):
            found = method.__code__.co_qualname
        if found not in (f"{base.__name__}.{name}" for base in cls.__mro__):
            found = ""
        verdict = _verdicts[cls, name] = guards.finish(), found
    return verdict[1]
