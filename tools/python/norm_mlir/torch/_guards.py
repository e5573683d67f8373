"""Notices when the code or the attributes that a layer was traced with change."""

import dis
import functools
import inspect
import sys
from collections.abc import Iterator
from types import BuiltinFunctionType, CodeType, FunctionType
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F

from ._tracer import Unknown

# Their code is trusted to keep no state that guards can't see.
_LIBRARIES = "torch", "math", "timm", "transformers", "diffusers", "torchvision"
_BUILTINS = ["super", "float", "int", "len", "list", "range", "tuple", "min", "max"]
_BUILTINS += ["isinstance", "hasattr", "getattr"]
# A formula is kept for each state of these, or is not used under them.
_KNOWN_MODES = (
    *("is_grad_enabled", "is_autocast_enabled", "get_autocast_dtype", "is_floating_point"),
    *("is_scripting", "is_tracing", "is_compiling", "is_dynamo_compiling", "is_exporting"),
)
SETTINGS = int, float, str, tuple, torch.dtype, torch.memory_format, type(None)


class _Use(NamedTuple):
    """A function's use of a global or a closure's variable, such as F.layer_norm."""

    function: Any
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
        is_free = op.opname == "LOAD_DEREF" and op.argval in code.co_freevars
        if is_free or op.opname == "LOAD_GLOBAL":
            paths.append((op.argval,))
            goes_on = True
        elif goes_on and op.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            paths[-1] += (op.argval,)
        elif op.opname != "EXTENDED_ARG":
            goes_on = False
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    used_within = [path for each in inner for path in _dotted_names(each)]
    return paths + [path for path in used_within if path[0] not in code.co_cellvars]


def _check_use(use: _Use) -> None:
    """Refuses state that could change with no guard noticing."""
    name, value = use.path[-1], use.value
    # The tracer knows F.layer_norm by its name, and does not see the op that it calls.
    if use.function.__globals__ is vars(F):
        if not isinstance(value, BuiltinFunctionType) or value.__name__ != name:
            raise Unknown(f"uses a torch.{name} that has been replaced")
    # super() needs the class.
    elif package_of(use.function) not in _LIBRARIES and name != "__class__":
        is_plain = isinstance(value, (*SETTINGS, FunctionType)) or package_of(value) in _LIBRARIES
        is_known = value is not None if use.path[1:] else is_plain
        is_query = name.startswith(("is_", "get_", "are_")) and callable(value)
        if not is_known or (is_query and name not in _KNOWN_MODES) or package_of(value) == "random":
            raise Unknown(f"depends on the global {'.'.join(use.path)}")


class Guards:
    """Reads names, and notes what each gave."""

    def __init__(self) -> None:
        # An owner, a name and its value, which is None if it is missing. The owner is a dict, or
        # any other object.
        self.notes: dict[tuple[int, str], tuple[Any, str, Any]] = {}
        self._followed: set[FunctionType] = set()

    def read(self, owner: Any, name: str) -> Any:
        # A Python module's __getattr__ may import or warn.
        owner = vars(owner) if inspect.ismodule(owner) else owner
        value = owner.get(name) if isinstance(owner, dict) else getattr(owner, name, None)
        self.notes[id(owner), name] = owner, name, value.copy() if type(value) is list else value
        return value

    def is_empty(self, owner: Any, name: str) -> bool:
        """For a dict that is changed in place."""
        is_empty = not owner.get(name)
        self.notes[id(owner), name] = owner, name, {} if is_empty else dict(owner[name])
        return is_empty

    def _resolve(self, function: FunctionType, path: tuple[str, ...]) -> Iterator[_Use]:
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        if path[0] in cells:
            value = self.read(cells[path[0]], "cell_contents")
        elif path[0] in function.__globals__:
            value = self.read(function.__globals__, path[0])
        else:
            is_harmless = path[0] in _BUILTINS or path[0].endswith("Error")
            if not is_harmless and package_of(function) not in _LIBRARIES:
                raise Unknown(f"calls {path[0]}, which can't be traced")
            return
        for length in range(1, len(path) + 1):
            yield _Use(function, path[:length], value)
            if length == len(path) or not (inspect.ismodule(value) or inspect.isclass(value)):
                break
            value = self.read(value, path[length])

    def follow(self, function: Any) -> None:
        """Guards a function and those that it may call, or raises Unknown."""
        if not isinstance(function, FunctionType):
            raise Unknown("is no plain function")
        for name in ("__defaults__", "__kwdefaults__"):
            if getattr(function, name):
                self.read(function, name)
        code = self.read(function, "__code__")
        if package_of(function) not in _LIBRARIES:
            for op in dis.get_instructions(code):
                reads_class = op.argval == "__class__" and op.opname.endswith("ATTR")
                if reads_class or op.opname in ("IMPORT_NAME", "STORE_GLOBAL"):
                    raise Unknown("imports, sets a global or looks at its class")
        self._followed.add(function)
        for path in _dotted_names(code):
            for use in self._resolve(function, path):
                _check_use(use)
                if isinstance(use.value, FunctionType) and use.value not in self._followed:
                    self._follow_callee(use.value)

    def _follow_callee(self, function: FunctionType) -> None:
        """Stays out of Python's and PyTorch's insides, which would make for hundreds of guards."""
        if package_of(function) in sys.stdlib_module_names:
            return
        if package_of(function) != "torch" or "." in function.__code__.co_qualname:
            self.follow(function)
        # F.layer_norm and its kin check their arguments, and call the op of the same name.
        elif function.__globals__ is vars(F) and (name := function.__name__) in vars(torch):
            _check_use(_Use(function, ("torch", name), self.read(torch, name)))
        elif function.__name__ == "is_initialized":
            self.read(torch.distributed.GroupMember, "WORLD")
