"""What describes a norm that is timed."""

import math
from dataclasses import dataclass
from typing import Literal

Op = Literal["layer", "rms", "instance", "group", "batch", "batch_train"]
Activation = Literal["relu", "relu6", "hardswish", "leaky_relu", "silu", "gelu", "gelu_tanh"]
Shape = tuple[int, ...]
EPSILON = 1e-5
GROUPS = 32
NEGATIVE_SLOPE = 0.01
# The largest value of each quantized type, and a given scale at which none of the data saturates.
LARGEST = {"i8": 127, "f8E4M3FN": 448}
QUANT_SCALE = 0.11
BYTES = {"f32": 4, "f16": 2, "bf16": 2}


@dataclass(frozen=True)
class Gate:
    at: Literal["input", "output"]
    activation: Activation | None = None
    shape: Shape | None = None  # if not that of x


@dataclass(frozen=True)
class Tensor:
    shape: Shape
    element: str

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * BYTES.get(self.element, 1)


@dataclass(frozen=True)
class Case:
    op: Op
    shape: Shape  # in the order of memory
    element: str = "f32"
    channels_last: bool = False
    dynamic: tuple[int, ...] = ()  # the axes that the compiler is not told
    skip: bool = False  # added before the norm, and the sum is a result
    residual: bool = False  # added after the norm
    gate: Gate | None = None
    activation: Activation | None = None
    parameter_element: str | None = None  # if not that of x
    parameter_shape: Shape | None = None  # if not one value for each channel
    result_element: str | None = None  # if not that of x
    finds_scale: bool = False  # for each row of a quantized result, which else is given one
    sliced_from: Shape | None = None  # x is the start of a tensor of this shape
    gradient: bool = False  # the backward pass, which takes no gate or skip
    model: str = ""

    @property
    def name(self) -> str:
        after = ["add" if self.residual else None, self.activation]
        gate = [self.gate.activation, self.gate.at, "gate"] if self.gate else []
        words = [
            self.model and f"{self.model}:",
            self.op + ("_grad" if self.gradient else ""),
            "x".join(map(str, self.shape)),
            self.element + (f" to {self.result_element}" if self.result_element else ""),
            "per-row" if self.finds_scale else None,
            self.parameter_element and f"{self.parameter_element}-params",
            "nhwc" if self.channels_last else None,
            "slice" if self.sliced_from else None,
            "-".join(filter(None, gate)),
            "skip" if self.skip else None,
            "+".join(filter(None, after)),
            "dyn" if self.dynamic else None,
        ]
        return " ".join(filter(None, words))

    @property
    def has_channels(self) -> bool:
        return self.op not in ("layer", "rms")

    @property
    def is_quantized(self) -> bool:
        return self.result_element in LARGEST

    @property
    def needs_framework(self) -> bool:
        """Whether it is one of the layers that only PyTorch and Inductor are given."""
        is_fused_gradient = self.gradient and (self.activation or self.residual)
        is_unusual = self.gate or self.parameter_shape or self.sliced_from or self.finds_scale
        return bool(is_fused_gradient or is_unusual)

    @property
    def differentiated(self) -> list[str]:
        return ["x", *self.parameters, *["residual"] * self.residual]

    @property
    def bytes(self) -> int:
        """What a kernel must read and write."""
        tensors = self.operands | {"x": Tensor(self.shape, self.element)} | self.results
        return sum(tensor.bytes for tensor in tensors.values())

    @property
    def parameter_axis(self) -> int:
        return 1 if self.has_channels and not self.channels_last else len(self.shape) - 1

    @property
    def channels(self) -> int:
        return self.shape[self.parameter_axis]

    @property
    def along_channels(self) -> Shape:
        """The shape in which one value for each channel broadcasts onto x."""
        return (self.channels, *[1] * (len(self.shape) - 1 - self.parameter_axis))

    @property
    def groups(self) -> int:
        return GROUPS if self.op == "group" else self.channels

    @property
    def parameters(self) -> list[str]:
        return ["scale"] if self.op == "rms" else ["scale", "bias"]

    @property
    def operands(self) -> dict[str, Tensor]:
        """In the order of the op's syntax."""
        full = Tensor(self.shape, self.element)
        parameter = Tensor(
            self.parameter_shape or (self.channels,), self.parameter_element or self.element
        )
        found = {"x": Tensor(self.sliced_from or self.shape, self.element)}
        found |= dict.fromkeys(self.parameters, parameter)
        if self.op == "batch":
            found |= {"mean": parameter, "variance": parameter}
        if self.residual:
            found["residual"] = full
        if self.skip:
            found["skip"] = full
        if self.gate:
            found["gate"] = Tensor(self.gate.shape or self.shape, self.element)
        if self.is_quantized and not self.finds_scale:
            found["quant_scale"] = Tensor((), "f32")
        if self.gradient:
            found["grad"] = full
        return found

    @property
    def results(self) -> dict[str, Tensor]:
        if self.gradient:
            return {f"d{name}": self.operands[name] for name in self.differentiated}
        found = {"y": Tensor(self.shape, self.result_element or self.element)}
        if self.skip:
            found["s"] = self.operands["skip"]
        if self.finds_scale:
            found["quant_scale"] = Tensor((*self.shape[:-1], 1), "f32")
        return found
