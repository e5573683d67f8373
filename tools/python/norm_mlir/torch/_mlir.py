"""PyTorch's ops as MLIR, mostly in ONNX's ops, for the library to find a norm in."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._layer import Shape


class Function:
    """All its values have one element type."""

    def __init__(self, element: str) -> None:
        self.element = element
        self.arguments: list[Value] = []
        self.lines: list[str] = []

    def emit(self, shape: Shape, op: str, operands: Sequence["Value"], attributes: str) -> "Value":
        value = Value(self, f"%{len(self.lines)}", shape)
        names, types = (", ".join(getattr(v, part) for v in operands) for part in ("name", "type"))
        head = op if op.startswith("norm.") else f'"onnx.{op}"({names})'
        self.lines.append(f"{value.name} = {head} {{{attributes}}} : ({types}) -> {value.type}")
        return value

    def text(self, result: "Value") -> str:
        arguments = ", ".join(f"{each.name}: {each.type}" for each in self.arguments)
        body = "\n".join([*self.lines, f"return {result.name} : {result.type}"])
        return f"func.func @layer({arguments}) -> {result.type} {{\n{body}\n}}"


class Value:
    def __init__(self, function: Function, name: str, shape: Shape, element: str = "") -> None:
        self.function, self.name, self.shape = function, name, tuple(shape)
        self.type = f"tensor<{'x'.join(map(str, [*shape, element or function.element]))}>"

    def constant(self, number: Any) -> "Value":
        value = f"value = dense<{float(number):.17e}> : tensor<{self.function.element}>"
        return self.function.emit((), "Constant", [], value)

    def map(self, op: str, *others: Any, attributes: str = "") -> "Value":
        inputs = [self, *(v if isinstance(v, Value) else self.constant(v) for v in others)]
        shape = np.broadcast_shapes(*(v.shape for v in inputs))
        return self.function.emit(shape, op, inputs, attributes)

    def reshape(self, shape: Shape, op: str = "Reshape") -> "Value":
        if tuple(shape) == self.shape:
            return self
        sizes = Value(self.function, f"%sizes{len(self.function.lines)}", (len(shape),), "i64")
        value = f"value = dense<{list(shape) or ''}> : {sizes.type}"
        self.function.lines.append(
            f'{sizes.name} = "onnx.Constant"() {{{value}}} : () -> {sizes.type}'
        )
        return self.function.emit(shape, op, [self, sizes], "")

    def permute(self, order: list[int]) -> "Value":
        shape = tuple(self.shape[axis] for axis in order)
        return self.function.emit(shape, "Transpose", [self], f"perm = {order}")

    def reduce(self, op: str, dim: Any) -> "Value":
        """The axes stay, with size 1."""
        dims = [dim] if isinstance(dim, int) else dim or range(len(self.shape))
        axes = sorted(axis % len(self.shape) for axis in dims)
        shape = tuple(1 if axis in axes else n for axis, n in enumerate(self.shape))
        return self.function.emit(shape, f"Reduce{op}", [self], f"axes = {axes}, onnx.opset = 11")

    def norm(self, op: str, attributes: str, eps: Any, **operands: "Value | None") -> "Value":
        eps = np.finfo(f"float{self.function.element[1:]}").eps if eps is None else eps
        given = {role: v for role, v in operands.items() if v}
        head = f"norm.{op} {self.name} " + " ".join(
            f"{role}({v.name})" for role, v in given.items()
        )
        return self.function.emit(
            self.shape, head, [self, *given.values()], f"{attributes} epsilon = {eps:.17e}"
        )


def _variance(
    x: Value, dim: Any = None, unbiased: bool = True, keepdim: bool = False, correction: Any = None
) -> Value:
    total = x.map("Sub", x.reduce("Mean", dim)).reduce("SumSquare", dim)
    count = math.prod(x.shape) // math.prod(total.shape)
    return total.map("Div", count - (unbiased if correction is None else correction))


def _length(
    x: Value, p: Any = 2, dim: Any = None, keepdim: bool = False, ord: Any = 2, **_: Any
) -> Value:
    if p not in (2, "fro", None) or ord not in (2, None):
        raise NotImplementedError
    return x.reduce("L2", dim)


def _clamp(x: Value, min: Any = None, max: Any = None) -> Value:
    x = x if min is None else x.map("Max", min)
    return x if max is None else x.map("Min", max)


def _last_axes(shape: Sequence[int]) -> str:
    return f"axes = array<i64: {', '.join(map(str, range(-len(shape), 0)))}>,"


_ARITHMETIC = "Add", "Sub", "Mul", "Div"
_SAME = (
    *_ARITHMETIC,
    "Pow",
    "Neg",
    "Sqrt",
    "Reciprocal",
    "Erf",
    "Tanh",
    "Relu",
    "Sigmoid",
    "HardSwish",
)
# Each takes the arguments of PyTorch's op of that name. The result is then reshaped to PyTorch's.
ELEMENTWISE: dict[str, Callable[..., Value]] = {
    **{op.lower(): lambda x, *others, op=op: x.map(op, *others) for op in _SAME},
    **{f"r{op.lower()}": lambda x, c, op=op: x.constant(c).map(op, x) for op in _ARITHMETIC},
    **dict.fromkeys(("clamp", "clip", "clamp_min", "maximum"), _clamp),
    "addcmul": lambda a, b, c: a.map("Add", b.map("Mul", c)),
    "square": lambda x: x.map("Mul", x),
    "rsqrt": lambda x: x.map("Sqrt").map("Reciprocal"),
    "relu6": lambda x: _clamp(x, 0, 6),
    "hardtanh": lambda x, min_val=-1, max_val=1: _clamp(x, min_val, max_val),
    "leaky_relu": lambda x, negative_slope=0.01: x.map("Max", 0).map(
        "Add", x.map("Min", 0).map("Mul", negative_slope)
    ),
    "silu": lambda x: x.map("Mul", x.map("Sigmoid")),
    "gelu": lambda x, approximate="none": x.map(
        "Gelu", attributes=f'approximate = "{approximate}"'
    ),
}
# A formula with one of these holds for any size of the axes.
AVERAGES: dict[str, Callable[..., Value]] = {
    "mean": lambda x, dim=None, keepdim=False, dtype=None: x.reduce("Mean", dim),
    "layer_norm": lambda x, normalized_shape, weight=None, bias=None, eps=1e-5, *_: x.norm(
        "layer_norm", _last_axes(normalized_shape), eps, scale=weight, bias=bias
    ),
    "rms_norm": lambda x, normalized_shape, weight=None, eps=None: x.norm(
        "rms_norm", _last_axes(normalized_shape), eps, scale=weight
    ),
    "group_norm": lambda x, num_groups, weight=None, bias=None, eps=1e-5, *_: x.norm(
        "group_norm", f"num_groups = {num_groups:d},", eps, scale=weight, bias=bias
    ),
}
SUMS: dict[str, Callable[..., Value]] = {
    "sum": lambda x, dim=None, keepdim=False, dtype=None: x.reduce("Sum", dim),
    "var": _variance,
    "std": lambda *arguments, **options: _variance(*arguments, **options).map("Sqrt"),
    **dict.fromkeys(("norm", "linalg_norm", "linalg_vector_norm"), _length),
    "normalize": lambda x, p=2, dim=1, eps=1e-12, out=None: x.map(
        "Div", _length(x, p, dim).map("Max", eps)
    ),
}
