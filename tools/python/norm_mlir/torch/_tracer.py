"""Runs PyTorch code on real tensors, writes down its ops, and asks the library what they are."""

import functools
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from .. import _native
from .._layer import CHOICES, GATE, GRAD, MEAN, PARAMETERS, SCALE, SKIP, Layer
from .._program import compiling
from ._fallback import FLOATS
from ._mlir import AVERAGES, ELEMENTWISE, SUMS, Function, Value
from ._plan import order_of

RUNNING = "batch_norm", "instance_norm"
CASTS = "to", "float", "double", "half", "bfloat16", "type", "type_as", "contiguous", "clone"
RESHAPES = "view", "reshape", "view_as", "reshape_as", "flatten", "unflatten"
UNIT_RESHAPES = "squeeze", "unsqueeze", "getitem"
PERMUTES = "permute", "transpose", "movedim", "moveaxis", "swapaxes", "t", "T", "mT"
OPS = {*ELEMENTWISE, *AVERAGES, *SUMS, *RUNNING, *CASTS, *RESHAPES, *UNIT_RESHAPES, *PERMUTES}
OPS |= {"expand", "expand_as", "dropout"}
_QUERIES = ["dtype", "ndim", "dim", "device", "assert"]
_QUERIES += ["is_cuda", "is_cpu", "is_floating_point", "is_nested"]
_SIZE_QUERIES = "shape", "size", "numel", "len", "stride", "is_contiguous"
_SPELLINGS = {"axis": "dim", "keepdims": "keepdim"}
# Stands for the count of batches, whose inverse is the momentum of a cumulative average.
_STEPS = 2.0**100


class Unknown(BaseException):
    """Says what the code does that no norm does. The code's own handlers let it pass."""


class Origin(NamedTuple):
    """An operand is a tensor times `factor` plus `offset`, or without a tensor just the offset."""

    position: int | None
    factor: float = 1.0
    offset: float = 0.0
    # Whether it is a new tensor, of f32 or wider.
    is_computed: bool = False

    def compute(self, t: Any) -> Any:
        if self.position is None:
            return torch.tensor(self.offset, dtype=torch.float64, device="cpu")
        t = t.float() if t.itemsize == 2 else t
        t = t if self.factor == 1 else t * self.factor
        return t + self.offset if self.offset or self.factor == 1 else t

    def of(self, tensors: Any) -> Any:
        t = None if self.position is None else tensors[self.position]
        return self.compute(t) if self.is_computed else t

    def step(self, like: Any) -> Any:
        """Does what `compute` does, for tensors such as this one."""
        if self.position is None or self.factor != 1:
            return self.compute
        # PyTorch takes longer to wrap and convert a number than to add it to a weight.
        wide = torch.promote_types(like.dtype, torch.float32)
        return functools.partial(torch.add, like.new_full([1] * like.ndim, self.offset, dtype=wide))


class Formula(NamedTuple):
    layer: Layer
    origins: tuple[Origin | None, ...]
    # Whether it holds only for the sizes that it was traced with.
    is_sized: bool
    # The index of a count of batches, and whether the momentum is its inverse.
    counter: int | None
    is_cumulative: bool


def _storage_of(t: Tensor) -> int:
    return int(t.untyped_storage().data_ptr())


def name_of_op(func: Any) -> tuple[str, bool]:
    """Also tells whether it works in place."""
    name = str(func.__self__.__name__ if func.__name__ == "__get__" else func.__name__)
    bare = name.strip("_").replace("truediv", "div")
    if bare[1:] in ("add", "sub", "mul", "div", "pow") and bare[0] == "i":
        return bare[1:], True
    return bare, name.endswith("_") and not name.endswith("__")


@functools.lru_cache(maxsize=1024)
def _match(text: str) -> tuple[dict[str, Any], tuple[int, ...], list[Any]] | str:
    try:
        with compiling:
            return _native.match_layer(text)
    except _native.Error as error:
        # Only the conversion's own sums are wider, so that hint would mislead.
        return str(error).removeprefix("error: ").partition(" (a step is rounded")[0]


class Tracer(TorchFunctionMode):
    def __init__(self, dtype: torch.dtype) -> None:
        super().__init__()
        self.function = Function("f64" if dtype == torch.float64 else "f32")
        self.dtype, self.grad_is_enabled = dtype, torch.is_grad_enabled()
        # By identity. It keeps the tensors alive.
        self.values: dict[int, tuple[Tensor, Value]] = {}
        # For each argument of the function: its tensor, its index and whether it is an input.
        self.leaves: list[tuple[Tensor, int, bool]] = []
        self.from_inputs: set[Value] = set()
        self.converted: set[Value] = set()
        self.is_sized = self.has_statistics = False
        self.counter: int | None = None
        self.running: dict[str, Any] = {}

    def stand_in(self, tensor: Tensor, index: int, is_input: bool) -> Tensor:
        """It shares an input's data, which nothing may write to. A parameter's may be gone."""
        with torch._C.DisableTorchFunction():
            ones = functools.partial(torch.ones, dtype=tensor.dtype, device="cpu")
            own = tensor.detach() if is_input else ones(tensor.shape)
            own = torch.nn.Parameter(own, False) if type(tensor) is torch.nn.Parameter else own
            value = Value(self.function, f"%arg{len(self.leaves)}", own.shape)
        self.function.arguments.append(value)
        self.values[id(own)] = own, value
        self.leaves.append((own, index, is_input))
        self.from_inputs |= {value} if is_input else set()
        return own

    def value_of(self, given: Any) -> Any:
        if isinstance(given, Tensor) and id(given) not in self.values:
            raise Unknown("uses a tensor that is neither an argument nor its own")
        return self.values[id(given)][1] if isinstance(given, Tensor) else given

    def _index_of(self, value: Value) -> int:
        if value not in self.function.arguments:
            raise Unknown("updates a running value that it has computed")
        return self.leaves[self.function.arguments.index(value)][1]

    def _with_running(
        self,
        name: str,
        x: Value,
        running_mean: Any,
        running_var: Any,
        weight: Any,
        bias: Any,
        momentum: float,
        eps: float,
        **modes: bool,
    ) -> Value:
        (training,) = modes.values()
        self.running = {"kind": name}
        affine = {"scale": weight, "bias": bias}
        if not training:
            return x.norm("batch_norm", "", eps, **affine, mean=running_mean, variance=running_var)
        if running_mean:
            indices = [self._index_of(each) for each in (running_mean, running_var)]
            self.running |= {"indices": indices, "momentum": momentum}
        return x.norm(name, "training = true," if name == "batch_norm" else "", eps, **affine)

    def _write(self, name: str, func: Any, args: Any, kwargs: Any, result: Tensor) -> Value:
        values = [self.value_of(each) for each in args]
        named = {
            _SPELLINGS.get(key, key): self.value_of(each)
            for key, each in kwargs.items()
            if key != "inplace"
        }
        x, read = values[0], [v for v in (*values, *named.values()) if isinstance(v, Value)]
        is_from_input = not self.from_inputs.isdisjoint(read)
        self.is_sized |= is_from_input and (name in (*RESHAPES, *SUMS) or "expand" in name)
        self.has_statistics |= is_from_input and name in (*AVERAGES, *SUMS, *RUNNING)
        if name in PERMUTES:
            # Each axis has a size of its own, which shows where it goes.
            sizes = list(range(2, 2 + len(x.shape)))
            probe = func(torch.empty(sizes, device="meta"), *args[1:], **kwargs)
            y = x.permute([size - 2 for size in probe.shape])
        elif name in RUNNING:
            y = self._with_running(name, *values, **named)
        elif "expand" in name:
            y = x.reshape(result.shape, "Expand")
        elif rule := (ELEMENTWISE | AVERAGES | SUMS).get(name):
            y = rule(*values, **named)
        else:
            y = x
            if name in CASTS and result.dtype != args[0].dtype:
                self.converted.add(x)
        y = y.reshape(result.shape)
        self.from_inputs |= {y} if is_from_input else set()
        return y  # type: ignore[no-any-return]

    def _check(self, name: str, func: Any, args: Any, kwargs: Any) -> None:
        """Before the op runs."""
        if name not in OPS or (name in RUNNING and func.__module__ != "torch.nn.functional"):
            raise Unknown(f"calls {name}, which is no part of a norm or of what fuses with one")
        if torch.is_grad_enabled() != self.grad_is_enabled or kwargs.get("out") is not None:
            raise Unknown("switches autograd on or off, or uses out=")
        if name == "dropout" and kwargs["training"] and kwargs["p"]:
            raise Unknown("has a dropout")
        if name == "getitem":
            items = args[1] if isinstance(args[1], tuple) else args[1:]
            if not all(
                i is None or i is ... or (isinstance(i, slice) and i == slice(None)) for i in items
            ):
                raise Unknown("takes a part of a tensor")

    def _overwrite(self, tensor: Tensor) -> None:
        """Its other views can't be used after that."""
        address = _storage_of(tensor)
        if any(_storage_of(leaf) == address for leaf, *_ in self.leaves):
            raise Unknown("changes an argument or a parameter in place")
        views = [k for k, (t, _) in self.values.items() if _storage_of(t) == address]
        self.values = {k: v for k, v in self.values.items() if k not in views or k == id(tensor)}

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        (name, is_in_place), kwargs = name_of_op(func), kwargs or {}
        if name in _QUERIES or name in _SIZE_QUERIES:
            self.is_sized |= name in _SIZE_QUERIES and self.value_of(args[0]) in self.from_inputs
            return func(*args, **kwargs)
        first = args[0] if args and isinstance(args[0], Tensor) else None
        if first is not None and first.dtype == torch.int64 and not first.ndim:
            index = self._index_of(self.value_of(first))
            if (name, is_in_place, args[1:], kwargs, self.counter) == ("add", True, (1,), {}, None):
                self.counter = index
                return first
            if func.__name__ == "__float__" and self.counter == index:
                return _STEPS
        self._check(name, func, args, kwargs)
        if first is not None and (is_in_place or kwargs.get("inplace")) and name != "dropout":
            self._overwrite(first)
        if name.endswith("_norm") and first is not None and first.dtype in FLOATS:
            # The kernels take any mix of float types.
            def like(t: Any) -> Any:
                return t.to(first.dtype) if isinstance(t, Tensor) and t.dtype in FLOATS else t

            result = func(*map(like, args), **{key: like(each) for key, each in kwargs.items()})
        else:
            result = func(*args, **kwargs)
        # Rounding to a type that the operands have is no part of what the layer means.
        is_wide = result.dtype in FLOATS and result.itemsize >= max(4, self.dtype.itemsize)
        is_known = result.dtype in FLOATS and any(result.dtype == t.dtype for t, *_ in self.leaves)
        reinterprets = name == "view" and result.dtype != args[0].dtype
        if not result.is_cpu or not (is_wide or is_known) or reinterprets:
            raise Unknown(f"converts to {result.dtype} on {result.device}")
        try:
            self.values[id(result)] = result, self._write(name, func, args, kwargs, result)
        except (TypeError, NotImplementedError):
            raise Unknown(f"calls {name} with arguments that no norm has") from None
        return result

    def _origin(self, role: int, found: Any, widens: bool) -> tuple[Origin, Any]:
        """Also gives the shape to view it in."""
        argument, factor, offset, shape = found
        if argument < 0:
            return Origin(None, 0, offset, True), None
        tensor, index, is_input = self.leaves[argument]
        self.is_sized |= is_input and shape != tensor.shape
        # Autograd keeps a converted copy, so the weight may change before the backward pass.
        is_converted = self.function.arguments[argument] in self.converted
        is_copy = role == SCALE and self.grad_is_enabled and is_converted
        is_computed = (factor, offset) != (1, 0) or is_copy or (widens and role == 0)
        return Origin(index, factor, offset, is_computed), None if shape == tensor.shape else shape

    def formula(self, y: Any) -> Formula | str:
        """Of the code that gave y."""
        if not isinstance(y, Tensor):
            return "it does not return just one tensor"
        match = _match(self.function.text(self.value_of(y)))
        if isinstance(match, str):
            return match
        fields, axes, found = match
        fields = {n: CHOICES[n][value] if n in CHOICES else value for n, value in fields.items()}
        x, shape = self.leaves[found[0][0]][0], found[0][3]
        if found[0][0] < 0 or x.shape != y.shape or not y.permute(order_of(y)).is_contiguous():
            return "its result does not have the shape of its input"
        kind = self.running.get("kind", fields["kind"]) if fields["subtract_mean"] else "rms_norm"
        layer = Layer(
            kind,
            fields["num_groups"],
            fields["epsilon"],
            not found[MEAN],
            self.running.get("momentum", 0.0),
            **{name: fields[name] for name in Layer._fields[6:11]},
            dtype=None if y.dtype == x.dtype else y.dtype,
            order=order_of(y),
        )
        if layer.has_channels:
            if fields["channel_axis"] != 1:
                layer = layer._replace(axis=fields["channel_axis"])
            # PyTorch's own would cost a sweep to leave channels last.
            elif kind == "instance_norm":
                layer = layer._replace(order=None)
        elif axes and axes == tuple(range(axes[0], len(shape))):
            layer = layer._replace(extent=shape[axes[0] :])
            # Unless the code or a weight fixes it, another call may have rows of another length.
            is_spelled = not any("= norm." in line for line in self.function.lines)
            self.is_sized |= is_spelled and (not found[SCALE] or found[SCALE][3] != layer.extent)
        else:
            layer = layer._replace(extent=(), axis=axes)
        # The op rounds its sum to the input's type, which must then have the range and the digits.
        has_sum = found[SKIP] or (found[GATE] and layer.gate_at == "input")
        widens = bool(has_sum) and (x.dtype == torch.float16 or x.itemsize < y.itemsize)
        layer = layer._replace(dtype=y.dtype) if widens or found[0][1:3] != (1, 0) else layer
        origins: list[Any] = [None] * GRAD
        shapes: list[Any] = [None] * GRAD
        for role, each in enumerate(found):
            if each and len(each[3]) == 1 and layer.has_channels and role not in PARAMETERS:
                each = (*each[:3], each[3] + (1,) * (len(shape) - 1 - fields["channel_axis"]))
            if each:
                origins[role], shapes[role] = self._origin(role, each, widens)
        for role, index in enumerate(self.running.get("indices", ()), MEAN):
            origins[role] = Origin(index)
        while not origins[-1]:
            origins.pop()
        layer = layer._replace(shapes=tuple(shapes) if any(s is not None for s in shapes) else ())
        is_cumulative = layer.momentum == 1 / _STEPS
        return Formula(layer, tuple(origins), self.is_sized, self.counter, is_cumulative)
