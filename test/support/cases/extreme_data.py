"""Data from the ends of a type's range, whose squares or sums that type can't hold."""

import math

import numpy as np

from support.cases.case import Case, Tensor
from support.cases.element_types import LARGEST, unit_in_last_place

# Threads share the first by tiles, and split the reductions of the others.
THREADED_LAYOUTS = {
    "rows": ((1009, 100), [1]),
    "two rows": ((2, 50000), [1]),
    "planes": ((37, 2, 1500), [0, 2]),
    "columns": ((1001, 100), [0]),
    "members": ((3001, 8, 5), [0, 2]),
}


def _with(values, index, value):
    values = values.copy()
    values[index] = value
    return values


def huge_fibers(rng, length, element):
    largest, noise = LARGEST[element], rng.standard_normal(length)
    yield noise * largest**0.78  # 1e30 in f32
    yield (noise + 1e3) * largest**0.78
    yield rng.uniform(-1, 1, length) * largest
    yield np.resize([largest, -largest], length)
    yield np.where(noise < 1, largest, largest - unit_in_last_place(largest, element))
    for constant in (largest / 4, -largest, largest**0.6, largest**0.52):
        yield np.full(length, constant)
    yield _with(np.full(length, largest), -1, -largest)
    for index, outlier in ((0, largest), (length // 2, largest**0.78), (-1, -largest)):
        yield _with(noise, index, outlier)
    # The parts of a split reduction differ in scale.
    yield _with(noise, slice(length // 2), noise[: length // 2] * largest / 8)
    # Only the sum of the squares overflows, then the variance too, then each square.
    for size in (0.1, 2, 100):
        yield np.resize([size, -size], length) * math.sqrt(largest)


def tiny_fibers(rng, length, element):
    """They show only beside an epsilon that is as small."""
    noise = rng.standard_normal(length)
    for power in (-0.4, -0.55, -0.78):
        yield (noise + 3) * LARGEST[element] ** power
    yield _with(np.zeros(length), -1, LARGEST[element] ** -0.9)


def not_finite_fibers(rng, length, element):
    for special in (np.nan, np.inf):
        yield _with(rng.uniform(-1, 1, length) * LARGEST[element], length // 2, special)


def among_ordinary(rng, shape, axes, element, kinds):
    """Gives arrays that together hold each fiber of the kinds, at random places among others."""
    order = [axis for axis in range(len(shape)) if axis not in axes] + list(axes)
    length = math.prod(shape[axis] for axis in axes)
    count = math.prod(shape) // length
    fibers = [fiber for kind in kinds for fiber in kind(rng, length, element)]
    step = max(count * 3 // 4, 1)
    for first in range(0, len(fibers), step):
        values, chosen = rng.normal(3, 1, (count, length)), fibers[first : first + step]
        values[rng.choice(count, len(chosen), replace=False)] = chosen
        yield values.reshape([shape[axis] for axis in order]).transpose(np.argsort(order))


def in_each_layout(rng, layouts, elements, kinds):
    """The types take turns at being dynamic, and at subtracting no mean."""
    for row, (layout, (shape, axes)) in enumerate(layouts.items()):
        for turn, element in enumerate(elements, row):
            op = "rms_norm" if turn % 3 == 2 else "layer_norm"
            for values in among_ordinary(rng, shape, axes, element, kinds):
                x = Tensor(values, element, range(len(shape)) if turn % 2 else ())
                yield Case(f"{element} {layout}", op, x, axes=axes, statistics=True)


def in_each_op(rng, element, kinds):
    def data(shape, axes):
        return next(among_ordinary(rng, shape, axes, element, kinds))

    channels = {role: rng.uniform(0.5, 2, 32) for role in ("scale", "bias")}
    x = Tensor(data((32, 32), [1]), element)
    half = Tensor(x.values / 2, element)
    fused = {"residual": rng.standard_normal((32, 32)), "activation": "gelu"}
    yield Case(f"{element} fused", "layer_norm", x, **channels, **fused)
    yield Case(f"{element} skip", "rms_norm", half, skip=half, return_sum=True)
    x = Tensor(data((2, 32, 5, 7), [2, 3]), element)
    yield Case(f"{element} instance", "instance_norm", x, **channels, activation="relu")
    x = Tensor(data((4, 20, 8, 4), [1, 3]).reshape(4, 20, 32), element)
    groups = {"num_groups": 8, "channel_axis": -1, "activation": "silu"}
    yield Case(f"{element} group", "group_norm", x, **channels, **groups)
    x = Tensor(data((6, 32, 9), [0, 2]), element)
    yield Case(f"{element} training", "batch_norm", x, **channels, training=True)


def with_given_statistics(rng, element):
    """Here x - mean overflows, or the normalized value does before a small scale."""
    largest = LARGEST[element]
    values = np.stack([*huge_fibers(rng, 19, element)])
    scale = rng.uniform(0.1, 0.2, 19)
    mean = Tensor(np.resize([0, -largest, 1, largest / 2], 19), element)
    given = {"mean": mean, "variance": Tensor(np.resize([0.25, largest, 4], 19), element)}
    x = Tensor(values, element)
    yield Case(f"{element} given by column", "batch_norm", x, scale=scale, **given)
    x = Tensor(values.T[None], element, dynamic=[2])
    yield Case(f"{element} given by row", "batch_norm", x, scale=scale, **given)
    given = {role: Tensor(each.values[:, None], element) for role, each in given.items()}
    yield Case(f"{element} given, scaled along", "layer_norm", x, scale=scale[:17], **given)
    yield Case(f"{element} no statistics", "scale_shift", x, scale=scale[:17], activation="silu")


def written_out():
    yield Case("two of 1e30", "layer_norm", [1e30, -1e30], literal=[[1, -1]])
    constant = np.full(768, 8.5e37)
    yield Case("768 of 8.5e37", "layer_norm", constant, statistics=True, literal=[0, 8.5e37, 0])
    outlier = np.eye(1, 64) * 3e38
    yield Case("one outlier", "rms_norm", outlier, literal=[np.eye(1, 64) * 8])
    yield Case("huge epsilon", "layer_norm", [3e38, -3e38], epsilon=27e76, literal=[[0.5, -0.5]])


def huge_epsilons(rng, elements):
    """A row that is out of range changes how the rows beside it are computed."""
    for element, epsilons in (("f32", (1e37, 1e40, 1e68, 1e78)), ("f64", (1e40, 1e300))):
        for epsilon in epsilons if element in elements else ():
            sizes = [1, 1e18, min(math.sqrt(epsilon), LARGEST[element]), LARGEST[element]]
            x = Tensor(rng.uniform(-1, 1, (4, 4)) * np.c_[sizes], element)
            name = f"{element}, epsilon {epsilon:g}"
            yield Case(name, "rms_norm", x, epsilon=epsilon)
            given = {role: Tensor(np.ones(4), element) for role in ("mean", "variance")}
            yield Case(f"given, {name}", "batch_norm", x, **given, epsilon=epsilon)


def running_variance(element="f32"):
    """The batch's variance overflows, and its share doesn't."""
    old = {"mean": Tensor([1], element), "variance": Tensor([2], element)}
    size = 2.0 ** (513 if element == "f64" else 65)
    x, half = (Tensor([[each], [-each]], element) for each in (size, size / 2))
    for momentum, right in ((0.875, size / 8 * size), (1.0, 2)):
        literal = [[[1], [-1]], momentum, right]
        common = {**old, "training": True, "statistics": True, "momentum": momentum}
        yield Case("running variance", "batch_norm", x, **common, literal=literal)
        yield Case("running variance", "batch_norm", half, skip=half, **common)
