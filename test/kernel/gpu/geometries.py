# RUN: %python %s --paths nvidia --every 5
"""Each way in which the planner spreads an op over a GPU, forward and backward."""

import numpy as np

from support.cases.case import Case, Tensor
from support.cases.gradient_cases import KINDS, gradient_case
from support.running import harness

# The kind, the shape, and the axes that are also tried as dynamic.
LAYOUTS = [
    ("layer", (1067, 24), [0]),  # part of a subgroup
    ("layer", (37, 1000), [0, 1]),  # several subgroups, and a ragged last step
    ("rms", (41, 2056), [0]),  # running sums in several workgroups
    ("layer", (3, 8192), [1]),  # the longest row that every target holds
    ("layer", (2, 20000), [1]),  # tile by tile, or one large tile
    ("rms", (2, 100003), [0, 1]),  # in parts, without vectors
    ("layer", (1100, 1), [0]),
    ("batch", (5, 3, 7, 7), [0]),
    ("batch", (300, 8, 3, 3), [0]),  # planes that become columns
    ("batch", (9, 2, 90, 100), [0, 2]),
    ("batch, channels last", (100, 72), [0, 1]),  # columns that are held
    ("batch, channels last", (700, 40), [0]),  # and not
    ("batch, channels last", (3001, 3), [0]),
    ("instance", (3, 5, 40, 20), [0, 2, 3]),
    ("instance, channels last", (3, 1100, 24), [0, 1]),
    ("group", (3, 6, 7, 4), [0]),
    ("group", (2, 8, 7, 7), [0]),  # vectors that cross channels
    ("group, channels last", (2, 1500, 24), [0, 1]),
    ("group, channels last", (3, 600, 20), [1]),  # vectors that cross groups
    ("group, channels last", (2, 50, 96), [2]),
    ("scale_shift", (900, 16), [0]),
]


def drifting(rng, shape):
    """So that each tile and each part has a mean of its own."""
    return rng.standard_normal(shape) + np.linspace(1, 5, np.prod(shape)).reshape(shape)


def forward_of(gradient):
    operands = {role: each for role, each in gradient.operands.items() if role != "grad"}
    attributes = {name: each for name, each in gradient.attributes.items() if name != "wrt"}
    statistics = gradient.op in ("layer_norm", "rms_norm")
    name = f"{gradient.name} forward"
    return Case(name, gradient.op, statistics=statistics, **operands, **attributes)


def cases():
    rng = np.random.default_rng(0)
    for kind, shape, axes in LAYOUTS:
        for element, dynamic in ("f32", []), ("bf16", []), ("f16", axes), ("f64", axes):
            label = "dynamic" if dynamic else ""
            case = gradient_case(rng, kind, drifting(rng, shape), element, dynamic, label=label)
            yield from (case, forward_of(case))
        # Each has two reductions.
        x = drifting(rng, shape)
        yield gradient_case(rng, kind, x, label="silu", activation="silu")
        if kind in ("layer", "rms"):
            yield Case(f"{kind} {shape} to i8", KINDS[kind][0], Tensor(x), output_type="i8")
        empty = np.zeros((0, *shape[1:]))
        yield gradient_case(rng, kind, empty, dynamic=[0], label="empty")
        yield gradient_case(rng, kind, empty, label="static and empty")


harness.main(__doc__, cases)
