"""Seeded random cases over every op, layout, type, operand, attribute and result."""

import math
import random
from dataclasses import dataclass

import numpy as np

from support.cases.case import Case, Tensor, TypedFloat
from support.cases.element_types import QUANTIZED, RANGES, TYPES
from support.cases.hard_data import patterned

OPS = ("layer_norm", "rms_norm", "instance_norm", "group_norm", "batch_norm", "scale_shift")
CHANNEL_OPS = ("instance_norm", "group_norm", "batch_norm")
ACTIVATIONS = ("relu", "silu", "gelu", "gelu_tanh", "relu6", "hardswish", "sigmoid", "leaky_relu")
DIFFERENTIABLE = ("scale", "bias", "residual", "skip", "gate")
MAX_ELEMENTS = 150_000

TINY = (1, 2, 3, 4, 5, 7)
# Either side of one vector, and of several, at every width from 2 to 16 lanes.
BOUNDARY = tuple(n + step for n in (4, 8, 16, 24, 32, 48, 64, 96, 128, 256) for step in (-1, 0, 1))
WIDE = (1023, 1024, 1025, 1100, 2049)
LONG = (2047, 2048, 2049, 4099, 9001)

# Each layout lists, from the outermost axis in, whether it is kept or reduced and its sizes.
LAYOUTS = {
    "rows": [("keep", TINY), ("reduce", BOUNDARY)],
    "short rows": [("keep", BOUNDARY), ("reduce", TINY)],
    "long rows": [("keep", TINY), ("reduce", LONG)],
    "planes": [("keep", TINY), ("keep", TINY), ("reduce", TINY), ("reduce", BOUNDARY)],
    "columns": [("keep", TINY), ("reduce", BOUNDARY), ("keep", BOUNDARY)],
    "narrow columns": [("keep", TINY), ("reduce", BOUNDARY + LONG), ("keep", TINY)],
    "wide columns": [("keep", (1, 2)), ("reduce", TINY), ("keep", WIDE)],
    "tall columns": [("keep", (1, 2)), ("reduce", LONG), ("keep", (8, 9, 17))],
    "small planes": [
        ("keep", (1, 2)),
        ("reduce", BOUNDARY + LONG[:3]),
        ("keep", TINY + BOUNDARY[:9]),
        ("reduce", (*TINY, 9, 10)),
    ],
    "large planes": [("reduce", TINY), ("keep", TINY), ("reduce", BOUNDARY + LONG)],
}


@dataclass(frozen=True)
class Domain:
    """The inputs for which a path promises its bound."""

    types: tuple = TYPES
    farthest_mean: float = math.inf  # in deviations
    most_elements: int = MAX_ELEMENTS
    # If set, `x` and the gradients repeat their values, and one axis grows up to so many elements.
    patterned_elements: int = 0
    quantized_share: float = 0.15


EVERYTHING = Domain()
IREE_DOMAIN = Domain(("f16", "bf16", "f32"))
WEBGPU_DOMAIN = Domain(("f16", "bf16", "f32"), 100)


class _Draw(random.Random):
    def __init__(self, seed, index, domain, repeat=0):
        super().__init__(f"{seed} {index}")
        self.data = np.random.default_rng([seed, index, *[repeat] * bool(repeat)])
        self.domain = domain

    def chance(self, probability):
        return self.random() < probability

    def element(self, choices):
        return self.choice(
            [each for each in choices if each in self.domain.types] or self.domain.types
        )

    def values(self, mean, deviation, shape):
        if self.domain.patterned_elements:
            return mean + deviation * patterned(self.data, shape)
        return self.data.normal(mean, deviation, shape)

    def spelling(self, axis, rank):
        return axis - rank if self.chance(0.3) else axis

    def float_attribute(self, choices):
        value = self.choice(choices)
        return self.choice([value, TypedFloat(value, "f32")])


def _layout(draw):
    """Gives a shape and its reduced axes."""
    while True:
        if draw.chance(0.25):
            rank = draw.randint(1, 6)
            sizes = [TINY] * (rank - 1) + [TINY + BOUNDARY]
            layout = [(draw.choice(["keep", "reduce"]), choices) for choices in sizes]
        else:
            layout = draw.choice(list(LAYOUTS.values()))
        shape = [draw.choice(sizes) for _, sizes in layout]
        if math.prod(shape) <= draw.domain.most_elements:
            break
    if most := draw.domain.patterned_elements:
        # With the other axes short, the sums along this one are long.
        axis = draw.randrange(len(shape))
        if draw.chance(0.7):
            shape = [n if n in TINY else draw.choice(TINY) for n in shape]
        stretch = most * draw.uniform(0.3, 1) ** 3 / math.prod(shape)
        shape[axis] = math.ceil(shape[axis] * max(stretch, 1))
    elif draw.chance(0.06):
        shape[draw.randrange(len(shape))] = 0
    return shape, [axis for axis, (role, _) in enumerate(layout) if role == "reduce"]


def _place_channel(draw, op, shape, reduced):
    """Makes the innermost kept axis the channel. Gives the shape, that axis and the attributes."""
    kept = [axis for axis in range(len(shape)) if axis not in reduced]
    channel = kept[-1] if kept else draw.randrange(len(shape))
    if op != "batch_norm" and channel == 0:
        shape, channel = [draw.choice((1, 2)), *shape], 1
    attributes = {}
    if op == "group_norm":
        attributes["num_groups"] = groups = shape[channel] or 2
        if channel == len(shape) - 2 and channel > 1 and draw.chance(0.7):
            # Channels last: the innermost reduced axis becomes a group's channels.
            shape = [*shape[:channel], groups * shape[-1]]
        elif draw.chance(0.6) and math.prod(shape) <= MAX_ELEMENTS // 4:
            shape[channel] *= draw.choice((2, 3, 4, 10))
        else:
            attributes["num_groups"] = draw.choice([g for g in range(1, 33) if groups % g == 0])
    if channel != 1 or draw.chance(0.3):
        attributes["channel_axis"] = draw.spelling(channel, len(shape))
    return shape, channel, attributes


class _Operands:
    """Draws the input, and operands that broadcast onto it."""

    def __init__(self, draw, op, shape, reduced, channel, groups):
        self.draw, self.shape, self.reduced = draw, shape, reduced
        self.channel, self.groups = channel, groups
        self.element = draw.element((*TYPES, "f32", "f32"))
        self.dynamic_chance = draw.choice((0, 0, 0.5, 1))
        self.deviation = draw.choice((1, 1, 0.05, 4))
        is_half = self.element in ("f16", "bf16")
        far = (0, 0, 3, -20) if is_half else (0, 0, 3, -100, 1e4, 1e6)
        far = [min(mean, draw.domain.farthest_mean) for mean in far]
        # scale_shift subtracts nothing, so its bound holds for inputs of order 1.
        self.center = self.deviation * draw.choice((0, 1) if op == "scale_shift" else far)
        values = draw.values(self.center, self.deviation, shape)
        self.x = Tensor(values, self.element, self.dynamic(range(len(shape))))

    def dynamic(self, axes):
        return [axis for axis in axes if self.draw.chance(self.dynamic_chance)]

    def per_channel(self):
        """Gives a shape with one value per channel, and its axes that have the full size."""
        channels, rank = self.shape[self.channel], len(self.shape)
        if self.draw.chance(0.8):
            return [channels], [0]
        return [channels if axis == self.channel else 1 for axis in range(rank)], [self.channel]

    def broadcast(self, role):
        """Gives a shape for the operand, usually the common one, and its full-size axes."""
        draw, rank = self.draw, len(self.shape)
        if draw.chance(0.4):
            full = [axis for axis in range(rank) if draw.chance(0.5)]
        elif role in ("residual", "skip", "gate"):
            full = range(rank)
        elif self.groups and draw.chance(0.4):
            return [self.groups], []
        elif self.channel is not None:
            return self.per_channel()
        else:
            is_statistic = role in ("mean", "variance")
            full = [axis for axis in range(rank) if (axis in self.reduced) != is_statistic]
        dropped = draw.randint(0, min(full, default=rank))
        if self.channel is not None and rank - dropped == 1:
            dropped = 0  # a rank-1 operand would run along the channel
        shape = [n if axis in full else 1 for axis, n in enumerate(self.shape)]
        return shape[dropped:], [axis - dropped for axis in full]

    def tensor(self, role, shape, full_axes):
        draw = self.draw
        element = draw.element(TYPES) if draw.chance(0.4) else self.element
        if role == "variance":
            values = draw.data.uniform(0.5, 2, shape) * self.deviation**2
        elif role == "mean":
            values = draw.data.normal(self.center, self.deviation / 2, shape)
            if abs(self.center) > 100 and element in ("f16", "bf16"):
                element = "f32"
        elif role == "skip":
            values = draw.values(0, self.deviation, shape)
        else:
            values = draw.data.uniform(-2, 2, shape)
        return Tensor(values, element, self.dynamic(full_axes))

    def running_statistic(self, role):
        shape, axes = self.per_channel()
        tensor = self.tensor(role, shape, axes)
        # Against a dynamic channel, a static size of 1 would be a broadcast, which C16 forbids.
        if self.shape[self.channel] == 1 and self.channel in self.x.type.dynamic:
            return Tensor(tensor.values, tensor.type.element, axes)
        return tensor

    def parameter(self, role):
        return self.tensor(role, *self.broadcast(role))


def _axes_keywords(draw, op, operands):
    rank, reduced = len(operands.shape), operands.reduced
    if op == "layer_norm" and draw.chance(0.2):
        return {role: operands.parameter(role) for role in ("mean", "variance")}
    keywords = {}
    if reduced != [rank - 1] or draw.chance(0.5):
        keywords["axes"] = [draw.spelling(a, rank) for a in draw.sample(reduced, len(reduced))]
    if op == "layer_norm" and draw.chance(0.25):
        keywords["subtract_mean"] = draw.chance(0.3)
    if draw.chance(0.4):
        keywords["statistics"] = draw.element(("f32", "f32", "f64"))
    return keywords


def _batch_keywords(draw, operands):
    if draw.chance(0.35):
        return {role: operands.parameter(role) for role in ("mean", "variance")}
    keywords = {"training": True}
    if draw.chance(0.7):
        for role in ("mean", "variance"):
            keywords[role] = operands.running_statistic(role)
        keywords["statistics"] = draw.chance(0.85)
    if draw.chance(0.6):
        keywords["momentum"] = draw.float_attribute((0.0, 0.1, 0.5, 0.99, 1.0))
    if draw.chance(0.6):
        keywords["unbiased"] = draw.chance(0.8)
    return keywords


def _gate_keywords(draw, operands):
    if not draw.chance(0.35):
        return {}
    keywords = {"gate": operands.parameter("gate")}
    if draw.chance(0.6):
        keywords["gate_activation"] = draw.choice(ACTIVATIONS)
    # Gating moves the input away from a given mean, and the bounds are for results of order 1.
    if draw.chance(0.5) and abs(operands.center) <= 100:
        keywords |= {"gate_at": "input", "return_sum": draw.chance(0.5)}
    elif draw.chance(0.3):
        keywords["gate_at"] = "output"
    return keywords


def _gradient_keywords(draw, operands, keywords):
    """Turns those of a forward op into its gradient's."""
    keywords.pop("statistics", None)
    types = {"grad": keywords.pop("output_type", None), "sum_grad": keywords.pop("sum_type", None)}
    for role in ["grad", "sum_grad"][: 1 + bool(keywords.get("return_sum"))]:
        shape, axes = operands.broadcast("skip") if draw.chance(0.3) else (operands.shape, [])
        values = draw.values(draw.choice((0, 0, 0, 0.5)), 1, shape)
        dynamic = operands.x.type.dynamic if shape is operands.shape else operands.dynamic(axes)
        keywords[role] = Tensor(values, types[role] or operands.element, dynamic)
    names = ["input", *(role for role in DIFFERENTIABLE if role in keywords)]
    if draw.chance(0.5) or draw.domain.patterned_elements:
        keywords["wrt"] = names
    elif draw.chance(0.8):
        keywords["wrt"] = draw.sample(names, draw.randint(1, len(names)))


def _quantization_keywords(draw, op, operands, keywords):
    has_statistics = op != "scale_shift" and ("mean" not in keywords or "training" in keywords)
    if has_statistics and draw.chance(0.5):
        return {"output_type": draw.choice(("i8", "i8", "f8E4M3FN", "f8E5M2"))}
    element = draw.choice([*QUANTIZED, "i8"])
    least, most = RANGES[element]

    def operand(role, low, high, element):
        shape, axes = ([], []) if draw.chance(0.5) else operands.broadcast(role)
        return Tensor(draw.data.uniform(low, high, shape), element, operands.dynamic(axes))

    # Some of the values saturate.
    step = 4 / (most - least)
    added = {"quant_scale": operand("quant_scale", step, 3 * step, draw.element(TYPES))}
    if element == "ui8" or draw.chance(0.4):
        added["zero_point"] = operand("zero_point", least * 0.7, most * 0.7, element)
    return added | {"output_type": element}


def random_case(seed, index, domain=EVERYTHING, is_gradient=False, repeat=0):
    """A case depends on nothing but these arguments, and `repeat` changes only its data."""
    draw = _Draw(seed, index, domain, repeat)
    op = draw.choices(OPS, weights=(5, 2, 2, 4, 4, 1))[0]
    shape, reduced = _layout(draw)
    channel, keywords = None, {}
    if op in CHANNEL_OPS:
        shape, channel, keywords = _place_channel(draw, op, shape, reduced)
    operands = _Operands(draw, op, shape, reduced, channel, keywords.get("num_groups"))

    if op in ("layer_norm", "rms_norm"):
        keywords |= _axes_keywords(draw, op, operands)
    elif op == "batch_norm":
        keywords |= _batch_keywords(draw, operands)
    for role, probability in (("scale", 0.7), ("bias", 0.6), ("residual", 0.3), ("skip", 0.3)):
        if draw.chance(probability):
            keywords[role] = operands.parameter(role)
    if "skip" in keywords and draw.chance(0.6):
        keywords["return_sum"] = draw.chance(0.9)
    if op != "scale_shift" and draw.chance(0.6):
        keywords["epsilon"] = draw.float_attribute((1e-12, 1e-6, 1e-3, 0.5))
    if draw.chance(0.4):
        keywords["activation"] = draw.choice(ACTIVATIONS)
    keywords |= _gate_keywords(draw, operands)
    if "leaky_relu" in map(keywords.get, ("activation", "gate_activation")) and draw.chance(0.6):
        keywords["negative_slope"] = draw.float_attribute((0.2, 0.0, -0.5, 1.5))
    for result in ("output_type", "sum_type"):
        # A half type would lose the deviations from a far mean, or overflow.
        if draw.chance(0.2) and (result == "output_type" or abs(operands.center) <= 100):
            keywords[result] = draw.element(TYPES)
    if is_gradient:
        _gradient_keywords(draw, operands, keywords)
    if op != "scale_shift" and draw.chance(0.3):
        keywords["epsilon_at"] = draw.choice(("variance", *["deviation", "floor"] * 2))
    if not is_gradient and draw.chance(draw.domain.quantized_share):
        keywords |= _quantization_keywords(draw, op, operands, keywords)
    return Case(f"random-{seed}-{index}", op, operands.x, **keywords)
