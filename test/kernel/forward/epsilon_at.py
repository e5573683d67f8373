# RUN: %python %s %{fewer} --paths simd linalg
"""An epsilon outside the root, from the ends of a type's range to rows that it outweighs."""

import numpy as np

from support.cases.case import Case, Tensor
from support.cases.element_types import LARGEST
from support.cases.extreme_data import among_ordinary, huge_fibers, tiny_fibers
from support.running import harness


def flat_fibers(rng, length, _element):
    """Their deviations lie all around the usual epsilons."""
    for constant in (0, 1e-3, 0.1, 3, 1000.1):
        yield np.full(length, constant)
    for deviation in np.logspace(-16, 0, 17):
        yield rng.normal(0, deviation, length)
        yield rng.normal(100 * deviation, deviation, length)


def written_out():
    x = [[0, 4], [3, 3], [1, 1.5]]
    added = [[-2 / 3, 2 / 3], [0, 0], [-0.2, 0.2]]
    yield Case("deviation", "layer_norm", x, epsilon=1.0, epsilon_at="deviation", literal=[added])
    floored = [[-1, 1], [0, 0], [-0.25, 0.25]]
    yield Case("floor", "layer_norm", x, epsilon=1.0, epsilon_at="floor", literal=[floored])
    for place in ("deviation", "floor"):
        constant = {"grad": [1, 0], "epsilon": 0.25, "epsilon_at": place}
        yield Case(f"constant, {place}", "layer_norm", [3, 3], **constant, literal=[[2, -2]])
        yield Case(f"zeros, {place}", "rms_norm", [0, 0], **constant, literal=[[4, 0]])


def computed(rng, place):
    for turn, (element, epsilon) in enumerate(
        [("f32", 1e-12), ("f32", 1e-6), ("f16", 1e-3), ("bf16", 1e-5), ("f64", 1e-9)]
    ):
        kinds = [flat_fibers] if element == "f16" else [flat_fibers, huge_fibers, tiny_fibers]
        for op, axis in (("layer_norm", turn % 2), ("rms_norm", 1 - turn % 2)):
            common = {"axes": [axis], "epsilon": epsilon, "epsilon_at": place}
            name = f"{element} {op}, {place} {epsilon:g}"
            for values in among_ordinary(rng, (90, 90), [axis], element, kinds):
                x = Tensor(values, element)
                yield Case(name, op, x, **common)
                yield Case(f"gradient of {name}", op, x, grad=rng.normal(size=(90, 90)), **common)


def extreme_epsilons(rng, place):
    for element, epsilons in (("f32", (1e-30, 1e18, 1e37, 1e40)), ("f64", (1e-290, 1e300))):
        for epsilon in epsilons:
            sizes = [0, 1, 1e18, min(epsilon, LARGEST[element]), LARGEST[element]]
            x = Tensor(rng.uniform(-1, 1, (5, 4)) * np.c_[sizes], element)
            common = {"epsilon": epsilon, "epsilon_at": place}
            name = f"{element}, {place} {epsilon:g}"
            yield Case(name, "rms_norm", x, **common)
            given = {role: Tensor(np.ones(4), element) for role in ("mean", "variance")}
            yield Case(f"given, {name}", "batch_norm", x, **given, **common)


def long_sums(rng, place):
    """The skip's gradient is a sum of equal terms that cancel, so it needs all digits of k."""
    x, grad = (np.tile(rng.normal(size=(1, 5)), (20000, 1)) for _ in range(2))
    x[10000:] *= 1.0001
    grad[10000:] *= -1
    common = {"epsilon": 0.5, "epsilon_at": place, "wrt": ["scale", "skip"]}
    operands = {"scale": np.ones(5), "skip": np.zeros(5), "grad": grad}
    yield Case(f"long sums, {place}", "layer_norm", x, **operands, **common)


def cases():
    rng = np.random.default_rng(0)
    yield from written_out()
    for place in ("deviation", "floor"):
        for kind in (computed, extreme_epsilons, long_sums):
            yield from kind(rng, place)


harness.main(__doc__, cases)
