"""What a call computes, and the C library's plan for it. NumPy and PyTorch share this."""

from array import array
from collections.abc import Iterable, Sequence
from typing import Any, Generic, Literal, NamedTuple, TypedDict, TypeVar, get_args

from . import _native
from ._cache import load_kernel
from ._program import ELEMENTS, compiling, pack_types

# A call's tensors come in this order, that of NormOperand, with None for those that are absent.
INPUT, SCALE, BIAS, RESIDUAL, SKIP, GATE, MEAN, VARIANCE, QUANT_SCALE, ZERO_POINT, GRAD = range(11)
# One of rank 1 runs along the channels, where there are any.
PARAMETERS = SCALE, BIAS, MEAN, VARIANCE, QUANT_SCALE, ZERO_POINT
QUANTIZED = "int8", "uint8", "float8_e4m3fn", "float8_e5m2"

Activation = Literal[
    "relu", "silu", "gelu", "gelu_tanh", "relu6", "hardswish", "sigmoid", "leaky_relu"
]
EpsilonAt = Literal["variance", "deviation", "floor"]
GateAt = Literal["output", "input"]
# In the order of the library's enums.
CHOICES: dict[str, tuple[Any, ...]] = {
    "kind": ("layer_norm", "rms_norm", "instance_norm", "group_norm", "batch_norm", "scale_shift"),
    "activation": (None, *get_args(Activation)),
    "gate_activation": (None, *get_args(Activation)),
    "gate_at": get_args(GateAt),
    "epsilon_at": get_args(EpsilonAt),
}
Shape = tuple[int, ...]
T = TypeVar("T")
D = TypeVar("D")


class Fused(TypedDict, Generic[T, D], total=False):
    """With g = gate_activation(gate) in one of the two lines, which `gate_at` chooses:

        s = input * g + skip
        y = activation(norm(s) + residual) * g

    y has `dtype`, or else the input's type. One of 8 bits is round(y / quant_scale) + zero_point,
    saturated. The results are y, then s with `return_sum`, and then the scale that is found for 8
    bits without a `quant_scale`.
    """

    skip: T | None
    residual: T | None
    gate: T | None
    gate_at: GateAt
    gate_activation: Activation | None
    activation: Activation | None
    negative_slope: float
    return_sum: bool
    epsilon_at: EpsilonAt
    dtype: D | None
    quant_scale: T | float | None
    zero_point: T | float | None


class Layer(NamedTuple):
    kind: str
    # The normalized shape, or the number of groups.
    extent: Any
    epsilon: Any
    # For a batch or an instance norm: whether it computes the statistics, and PyTorch's momentum.
    training: bool = True
    momentum: float = 0.0
    # The axes or the channel axis, if they are not the last ones or axis 1.
    axis: Any = None
    activation: str | None = None
    negative_slope: float = 0.01
    gate_at: str = "output"
    gate_activation: str | None = None
    epsilon_at: str = "variance"
    dtype: Any = None
    return_sum: bool = False
    # For PyTorch: whether the new running values are results, and the old ones stay as they are.
    returns_running: bool = False
    # For a gradient, the operands that its results are for.
    wrt: tuple[int, ...] = ()
    # For PyTorch: what each operand is reshaped to, and the order of the result's axes in memory.
    # That is PyTorch's for None, and the input's if it is empty.
    shapes: tuple[Shape | None, ...] = ()
    order: Shape | None = None

    @property
    def has_channels(self) -> bool:
        return self.kind in ("instance_norm", "group_norm", "batch_norm")

    def channel_axis(self, rank: int) -> int:
        return 1 if self.axis is None else int(self.axis) % rank

    def reduced_axes(self, rank: int) -> Shape:
        """Leaves out the channels within a group."""
        if self.has_channels:
            kept = self.channel_axis(rank), 0 if self.kind != "batch_norm" else None
            return tuple(axis for axis in range(rank) if axis not in kept)
        return tuple(range(-len(self.extent), 0) if self.axis is None else self.axis)


def fuse(start: tuple[Any, ...], tensors: tuple[Any, ...], fused: Any) -> tuple[Layer, list[Any]]:
    """Adds the keywords to the first fields of a Layer, and to the first tensors."""
    for name, value in fused.items():
        if name not in Fused.__annotations__:
            raise TypeError(f"a norm got the unexpected keyword argument {name!r}")
        if name in CHOICES and value not in CHOICES[name]:
            what = "an activation" if "activation" in name else name
            raise ValueError(f"{what} must be one of {list(CHOICES[name])}, not {value!r}")
    all_of = [*tensors, *[None] * (GRAD - len(tensors))]
    all_of[RESIDUAL:MEAN] = (fused.pop(name, None) for name in ("residual", "skip", "gate"))
    all_of[QUANT_SCALE:] = (fused.pop(name, None) for name in ("quant_scale", "zero_point"))
    layer = Layer(*start, **fused)
    if layer.return_sum and all_of[SKIP] is None and not gates_input(layer, all_of):
        raise ValueError("return_sum needs a skip, or a gate at the input")
    return layer, all_of


def gates_input(layer: Layer, tensors: Sequence[Any]) -> bool:
    return layer.gate_at == "input" and tensors[GATE] is not None


def name_of(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


class Planned(NamedTuple):
    native: object
    source: str
    # Those that each operand must have, in elements. An axis of size 1 has none.
    strides: dict[int, Shape]
    # The type, the shape and the strides of each.
    results: list[tuple[str, Shape, Shape]]

    def load(self, threads: int, is_for_torch: bool) -> _native.Function:
        with compiling:
            return load_kernel(self.source, threads, is_for_torch)


def strides_of(shape: Iterable[int], strides: Iterable[int]) -> Shape:
    return tuple(stride for size, stride in zip(shape, strides, strict=True) if size != 1)


def _attributes(layer: Layer, tensors: Sequence[Any], sum_dtype: Any) -> dict[str, Any]:
    names = ["kind", "activation", "negative_slope", "return_sum"]
    names += ["epsilon", "epsilon_at"] * (layer.kind != "scale_shift")
    names += ["gate_at", "gate_activation"] * (tensors[GATE] is not None)
    found = {name: getattr(layer, name) for name in names}
    if layer.has_channels:
        found["channel_axis"] = 1 if layer.axis is None else layer.axis
        if layer.kind == "group_norm":
            found["num_groups"] = layer.extent
        elif not layer.training:
            found["kind"] = "batch_norm"
        elif tensors[MEAN] is not None:
            found |= dict.fromkeys(("training", "return_statistics", "unbiased"), True)
            found["momentum"] = 1 - layer.momentum
        elif layer.kind == "batch_norm":
            found["training"] = True
    for name, dtype in (("dtype", layer.dtype), ("sum_dtype", layer.return_sum and sum_dtype)):
        found |= {name: element_of(dtype)} if dtype not in (None, False) else {}
    return {n: CHOICES[n].index(value) if n in CHOICES else value for n, value in found.items()}


def element_of(dtype: Any) -> int:
    if name_of(dtype) not in ELEMENTS:
        raise _native.Error(f"error: no op takes elements of {dtype}")
    return ELEMENTS.index(name_of(dtype))


def plan_layer(layer: Layer, tensors: Sequence[Any], strides: Shape, sum_dtype: Any) -> Planned:
    """Takes arrays or tensors for all operands, and the input's strides. Raises Error."""
    rank, types = tensors[INPUT].ndim, []
    for role, t in enumerate(tensors):
        shape = () if t is None else tuple(t.shape)
        if len(shape) == 1 < rank and layer.has_channels and role not in PARAMETERS:
            shape = (1, *shape)
        types.append((0 if t is None else element_of(t.dtype), shape))
    fields = _attributes(layer, tensors, sum_dtype)
    has_axes = fields["kind"] < 2 and tensors[MEAN] is None
    axes = array("q", layer.reduced_axes(rank)).tobytes() if has_axes else None
    words = array("i", layer.wrt).tobytes(), pack_types(types), array("q", strides).tobytes()
    with compiling:
        native, source, planned = _native.plan_layer(fields["kind"], fields, axes, *words)
    roles = [role for role, t in enumerate(tensors) if t is not None]
    needed = {role: strides_of(*each[1:]) for role, each in zip(roles, planned, strict=False)}
    results = [(ELEMENTS[e], sizes, steps) for e, sizes, steps in planned[len(roles) :]]
    return Planned(native, source, needed, results)


def full_strides(shape: Shape, strides: Shape) -> Shape:
    """Undoes strides_of."""
    given = iter(strides)
    return tuple(1 if size == 1 else next(given) for size in shape)
