"""A test case: one norm op with its data, and that op as an MLIR function."""

from dataclasses import dataclass, replace

import numpy as np

from support.cases.element_types import QUANTIZED, arithmetic_type, round_to

OPERAND_ORDER = (
    "x",
    "scale",
    "bias",
    "mean",
    "variance",
    "residual",
    "skip",
    "gate",
    "quant_scale",
    "zero_point",
    "grad",
    "sum_grad",
)


@dataclass(frozen=True)
class TensorType:
    shape: tuple  # the sizes at run time
    element: str
    dynamic: frozenset = frozenset()  # the axes that the IR shows as `?`

    def __str__(self):
        sizes = ["?" if axis in self.dynamic else str(n) for axis, n in enumerate(self.shape)]
        return f"tensor<{'x'.join([*sizes, self.element])}>"


class Tensor:
    def __init__(self, values, element="f32", dynamic=()):
        self.values = round_to(values, element)
        self.type = TensorType(self.values.shape, element, frozenset(dynamic))


@dataclass(frozen=True)
class TypedFloat:
    """A float attribute that is not f64."""

    value: float
    element: str

    def __float__(self):
        return float(round_to(self.value, self.element))


class Case:
    """Keywords that name an operand take a Tensor or f32 values; the others are attributes.

    `statistics` asks for the op's further results: True, or their element type.
    `output_type` and `sum_type` are the element types of y and s, if not that of x.
    With `grad`, the case is the op's gradient.
    `literal` lists the leading results as a person would write them down.
    """

    def __init__(
        self,
        name,
        op,
        x,
        *,
        statistics=False,
        literal=(),
        output_type=None,
        sum_type=None,
        **keywords,
    ):
        self.name, self.op, self.statistics, self.literal = name, op, statistics, literal
        given = {"x": x, **keywords}
        self.operands = {
            role: given[role] if isinstance(given[role], Tensor) else Tensor(given[role])
            for role in OPERAND_ORDER
            if role in given
        }
        self.attributes = {key: keywords[key] for key in keywords if key not in OPERAND_ORDER}
        self.x = self.operands["x"]
        self.is_gradient = "grad" in self.operands
        self.full_name = f"norm.{op}{'_grad' * self.is_gradient}"
        sum_type = self.attributes.get("return_sum") and sum_type
        if self.is_gradient:
            output_type = self.operands["grad"].type.element
            sum_type = self.operands.get("sum_grad", self.x).type.element
        self.output_type = output_type or self.x.type.element
        self.sum_type = sum_type or self.x.type.element
        self.arithmetic = arithmetic_type(self.x.type.element, self.output_type, self.sum_type)

    def finds_scale(self):
        return self.output_type in QUANTIZED and "quant_scale" not in self.operands

    def _found_scale_type(self):
        x, attributes = self.x.type, self.attributes
        rank = len(x.shape)
        channel = attributes.get("channel_axis", 1) % rank
        kept = {channel} if self.op == "batch_norm" else {0, channel}
        if self.op in ("layer_norm", "rms_norm"):
            kept = set(range(rank)) - {axis % rank for axis in attributes.get("axes", [-1])}
        shape = [n if axis in kept else 1 for axis, n in enumerate(x.shape)]
        if self.op == "group_norm":
            shape[channel], kept = attributes["num_groups"], {0}
        return TensorType(tuple(shape), "f32", x.dynamic & kept)

    def differentiated_roles(self):
        return ["x" if name == "input" else name for name in self.attributes.get("wrt", ["input"])]

    def result_types(self):
        if self.is_gradient:
            return [self.operands[role].type for role in self.differentiated_roles()]
        x = self.x.type
        types = [replace(x, element=self.output_type)]
        if self.statistics and self.op == "batch_norm":
            types += [self.operands["mean"].type, self.operands["variance"].type]
        elif self.statistics:
            axes = {axis % len(x.shape) for axis in self.attributes.get("axes", [-1])}
            statistic = replace(
                x,
                shape=tuple(1 if axis in axes else n for axis, n in enumerate(x.shape)),
                element=arithmetic_type(x.element, self.statistics),
                dynamic=x.dynamic - axes,
            )
            types += [statistic] * (2 if self.op == "layer_norm" else 1)
        if self.attributes.get("return_sum"):
            types.append(replace(x, element=self.sum_type))
        if self.finds_scale():
            types.append(self._found_scale_type())
        return types

    def operation(self, outs=()):
        """The op up to its types, with any `outs`. An operand is named by its role."""
        named = "".join(f" {role}(%{role})" for role in self.operands if role != "x")
        attributes = ", ".join(f"{key} = {_attribute(v)}" for key, v in self.attributes.items())
        if outs:
            return f"{self.full_name}.into %x{named} outs({', '.join(outs)}) {{{attributes}}}"
        return f"{self.full_name} %x{named} {{{attributes}}}"

    def function(self, name):
        arguments = ", ".join(f"%{role}: {t.type}" for role, t in self.operands.items())
        operand_types = ", ".join(str(tensor.type) for tensor in self.operands.values())
        results = ", ".join(f"%r{i}" for i in range(len(self.result_types())))
        result_types = ", ".join(map(str, self.result_types()))
        return (
            f"func.func @{name}({arguments}) -> ({result_types}) {{\n"
            f"  {results} = {self.operation()}\n"
            f"      : ({operand_types}) -> ({result_types})\n"
            f"  return {results} : {result_types}\n"
            "}\n"
        )


def _attribute(value):
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return f'"{value}"'
    if isinstance(value, list) and value and isinstance(value[0], str):
        return f"[{', '.join(map(_attribute, value))}]"
    if isinstance(value, list):
        return f"array<i64: {', '.join(map(str, value))}>" if value else "array<i64>"
    if isinstance(value, float | TypedFloat):
        digits = np.format_float_scientific(float(value), trim="0")
        return f"{digits} : {getattr(value, 'element', 'f64')}"
    return str(value)
