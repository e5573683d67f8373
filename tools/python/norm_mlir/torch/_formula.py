"""Finds what a module computes, by running its forward on stand-ins that allow only a norm."""

import dis
import functools
import inspect
import itertools
import operator
import types
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from ._guards import Guard, Guards, Use, is_stock, package_of

# Their code is trusted to keep no state that guards can't see.
_LIBRARIES = ("torch", "math", "timm", "transformers")
_BUILTINS = ("super", "float", "int", "len", "list", "range", "tuple")
# A formula is kept for each state of these, or is not used under them.
_KNOWN_MODES = (
    *("is_grad_enabled", "is_autocast_enabled", "get_autocast_dtype", "is_floating_point"),
    *("is_scripting", "is_tracing", "is_compiling", "is_dynamo_compiling", "is_exporting"),
)
_SETTINGS = (int, float, str, tuple, torch.dtype, type(None))
_QUERIES = ("dtype", "ndim", "dim", "device", "is_cuda", "is_cpu", "is_floating_point")
_CASTS = ("to", "float", "double", "half", "bfloat16", "type", "type_as")


class Unknown(BaseException):
    """Says what the forward does that no norm does. The forward's own handlers let it pass."""


class Norm(NamedTuple):
    kind: str
    # As in a Layer. For an RMS norm that is spelled out, how many axes it takes.
    extent: Any
    eps: float | None
    # The names of attributes.
    weight: str | None = None
    bias: str | None = None
    # What is added to the weight, or None if it is used as it is.
    offset: float | None = None
    permute_before: tuple[int, ...] = ()
    permute_after: tuple[int, ...] = ()
    dtype: torch.dtype | None = None
    # The names of the children that the result then goes through.
    followers: tuple[str, ...] = ()


class Formula(NamedTuple):
    """It holds while its guards do, `read` gives these settings, and the named tensors have these
    types."""

    norm: Norm | None
    why_not: str
    guards: tuple[Guard, ...]
    read: Callable[[nn.Module], tuple[Any, ...]]
    settings: tuple[Any, ...]
    tensors: dict[str, torch.dtype]


def _check_bytecode(function: types.FunctionType) -> None:
    """Reflection sees through the stand-ins, and an import or an inner function hides globals."""
    for op in dis.get_instructions(function):
        word, kind = op.argval, op.opname
        is_builtin = kind == "LOAD_GLOBAL" and word not in function.__globals__
        if is_builtin and word not in _BUILTINS and not word.endswith("Error"):
            raise Unknown(f"uses {word}")
        if kind in ("MAKE_FUNCTION", "IMPORT_NAME") or (kind, word) == ("LOAD_ATTR", "__class__"):
            raise Unknown("can't be followed")


def _check_use(use: Use, guards: Guards) -> None:
    """Refuses state that could change with no guard noticing."""
    name = use.path[-1]
    # super() needs the class.
    if name == "__class__" or any(use.value is each for each in guards.followed):
        return
    is_known = use.value is not None if use.path[1:] else package_of(use.value) in _LIBRARIES
    is_query = name.startswith(("is_", "get_", "are_")) and name not in _KNOWN_MODES
    if is_query or not is_known:
        raise Unknown(f"depends on the global {'.'.join(use.path)}")


def _check_code(function: Any, guards: Guards) -> None:
    if not isinstance(function, types.FunctionType):
        raise Unknown("is no plain function")
    uses = list(guards.follow(function))
    for each in guards.followed:
        if package_of(each) not in _LIBRARIES:
            _check_bytecode(each)
    for use in uses:
        if package_of(use.function) not in _LIBRARIES:
            _check_use(use, guards)
        # The tracer knows these by their names, and does not run them.
        elif use.path[0] == "torch" and use.path[-1] in _RULES and not is_stock(use):
            raise Unknown(f"uses a {'.'.join(use.path)} that has been replaced")


def _product(*terms: Any) -> Any:
    """A term is a Norm or a tuple. This is ("*", ...) of the factors, until they make a Norm."""
    factors = [f for term in terms for f in (term[1:] if term[0] == "*" else [term])]
    for a in factors:
        rest = list(factors)
        rest.remove(a)
        match a, rest:
            case ("rsqrt", ("+", ("mean", ("*", ("x",), ("x",)), count), eps)), _ if ("x",) in rest:
                rest.remove(("x",))
                return _product(Norm("rms", count, eps), *rest)
            case Norm(kind="rms", weight=None, permute_after=(), followers=()), [scale]:
                term, offset = scale[1:] if scale[0] == "+" else (scale, None)
                if term[0] == "name":
                    return a._replace(weight=term[1], offset=offset)
    return ("*", *factors) if len(factors) > 1 else factors[0]


def _call_of(kind: str, x: Any, extent: Any, weight: Any, bias: Any, eps: float | None) -> Norm:
    """torch.nn.functional gives a mode these arguments, by position and then by name."""
    if x[0] not in ("x", "permute") or any(p and p[0] != "name" for p in (weight, bias)):
        raise Unknown("changes an operand of the norm")
    extent = extent if kind == "group" else tuple(extent)
    return Norm(kind, extent, eps, weight and weight[1], bias and bias[1], permute_before=x[1:])


def _mean(x: Any, dim: Any, keepdim: bool = False) -> Any:
    dims = sorted(dim) if isinstance(dim, tuple | list) else [dim]
    if not keepdim or not dims or dims != list(range(-len(dims), 0)):
        raise Unknown("takes a mean that is not over its last axes")
    return "mean", x, len(dims)


def _permute(x: Any, *dims: Any) -> Any:
    dims = tuple(dims[0]) if len(dims) == 1 else dims
    if isinstance(x, Norm) and not x.permute_after and not x.followers:
        return x._replace(permute_after=dims)
    return ("permute", *dims) if x == ("x",) else ("?",)


_RULES: dict[str, Callable[..., Any]] = {
    "mul": lambda a, b: _product(a, b),
    "div": lambda a, b: _product(a, ("rsqrt", b[1]) if b[0] == "sqrt" else ("?",)),
    "add": lambda a, b: ("+", a, float(b)),
    "pow": lambda a, power: {2: _product(a, a), -0.5: ("rsqrt", a)}[power],
    "square": lambda a: _product(a, a),
    "sqrt": lambda a: ("sqrt", a),
    "rsqrt": lambda a: ("rsqrt", a),
    "mean": _mean,
    "permute": _permute,
    "layer_norm": functools.partial(_call_of, "layer"),
    "group_norm": functools.partial(_call_of, "group"),
    "rms_norm": functools.partial(_call_of, "rms", bias=None),
}


class _Tracer(TorchFunctionMode):
    """A stand-in has one element, and its tensor's type and rank. Every op on it is seen here."""

    def __init__(self, module: nn.Module, x: Tensor) -> None:
        super().__init__()
        self.module, self.grad_is_enabled = module, torch.is_grad_enabled()
        self.terms: dict[Tensor, Any] = {}
        self.settings: dict[str, Any] = {"training": module.training, "__class__": type(module)}
        self.tensors: dict[str, torch.dtype] = {}
        self.converted: set[str] = set()
        self.guards = Guards()
        self.dtype = x.dtype

    def stand_in(self, dtype: torch.dtype, rank: int, term: Any) -> Tensor:
        with torch._C.DisableTorchFunction():
            tensor = torch.ones([1] * rank, dtype=dtype, device="cpu")
            self.terms[tensor] = term
        return tensor

    def term_of(self, value: Any) -> Any:
        if isinstance(value, Tensor) and value not in self.terms:
            raise Unknown("uses a tensor in a way that can't be followed")
        return self.terms[value] if isinstance(value, Tensor) else value

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = func.__self__.__name__ if func.__name__ == "__get__" else func.__name__
        name, kwargs = name.removeprefix("__").removesuffix("__"), kwargs or {}
        if name in _QUERIES:
            return func(*args, **kwargs)
        if name not in (*_RULES, *_CASTS) or torch.is_grad_enabled() != self.grad_is_enabled:
            raise Unknown(f"uses {name}")
        terms = list(map(self.term_of, args))
        result = args[0] if name.endswith("_norm") else func(*args, **kwargs)
        if name not in _CASTS:
            term = _RULES[name](*terms, **{key: self.term_of(v) for key, v in kwargs.items()})
            return self.stand_in(result.dtype, result.ndim, term)
        # Rounding to a type that the operands have is no part of what the layer means.
        is_wide = result.dtype.is_floating_point and result.itemsize >= max(4, self.dtype.itemsize)
        is_done = isinstance(terms[0], Norm) and terms[0].followers
        is_known = result.dtype in (self.dtype, *self.tensors.values())
        if is_done or not result.is_cpu or not (is_wide or is_known):
            raise Unknown(f"converts to {result.dtype}")
        if terms[0][0] == "name" and result is not args[0]:
            self.converted.add(terms[0][1])
        return self.stand_in(result.dtype, result.ndim, terms[0])

    def follow(self, name: str, y: Tensor) -> Tensor:
        norm = self.term_of(y)
        if not isinstance(norm, Norm):
            raise Unknown(f"calls {name} before its norm")
        # The child may work in place, and so change any other tensor.
        self.terms.clear()
        norm = norm._replace(dtype=norm.dtype or y.dtype, followers=(*norm.followers, name))
        return self.stand_in(y.dtype, y.ndim, norm)

    def method(self, cls: type, name: str) -> Any:
        function = self.guards.read(cls, name)
        _check_code(function, self.guards)
        # super() goes past the spy.
        names = function.__code__.co_names
        for base, each in itertools.product(cls.__mro__[1:], names if "super" in names else ()):
            if inspect.isfunction(vars(base).get(each)):
                self.method(base, each)
        return function

    def read(self, name: str, spy: Any) -> Any:
        value = getattr(self.module, name, Unknown)
        if isinstance(value, Tensor):
            self.tensors[name] = value.dtype
            return self.stand_in(value.dtype, value.ndim, ("name", name))
        if isinstance(value, nn.Module):
            self.settings[name] = value
            return lambda y: self.follow(name, y)
        if name != "__class__" and callable(value):
            self.guards.note(None, name, vars(self.module).get(name))
            self.guards.read(type(self.module), name)
        is_method = inspect.ismethod(value) and value.__self__ is self.module
        if is_method and name not in vars(self.module):
            return types.MethodType(self.method(type(self.module), name), spy)
        if name != "__class__" and not isinstance(value, _SETTINGS):
            raise Unknown(f"depends on the attribute {name}")
        return self.settings.setdefault(name, value)


def _spy_on(tracer: _Tracer) -> Any:
    class Spy:
        def __getattribute__(self, name: str) -> Any:
            return tracer.read(name, self)

        def __setattr__(self, name: str, value: Any) -> None:
            raise Unknown(f"sets the attribute {name}")

    return Spy()


def find_formula(module: nn.Module, original: type[nn.Module], x: Tensor) -> Formula:
    """That of `original.forward`, for inputs of the type and rank of x, under the present modes."""
    tracer, norm, why_not = _Tracer(module, x), None, "computes something else"
    try:
        forward = tracer.method(original, "forward")
        stand_in = tracer.stand_in(x.dtype, x.ndim, ("x",))
        with tracer:
            y = forward(_spy_on(tracer), stand_in)
        term = tracer.term_of(y)
        if isinstance(term, Norm) and y.ndim == x.ndim:
            norm = term._replace(dtype=term.dtype or y.dtype)
            # Autograd keeps the converted copy, so the weight may change before the backward pass.
            if norm.weight in tracer.converted and tracer.grad_is_enabled:
                norm = norm._replace(offset=norm.offset or 0.0)
    except Unknown as unknown:
        why_not = str(unknown)
    except Exception:
        # No rule takes those arguments, or the forward takes others.
        pass
    read, values = operator.attrgetter(*tracer.settings), tuple(tracer.settings.values())
    guards = tracer.guards.finish()
    return Formula(norm, f"its forward {why_not}", guards, read, values, tracer.tensors)
