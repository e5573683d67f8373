# REQUIRES: full
# RUN: %python %s --paths webgpu
"""The bound holds over each type's whole range, beside rows that are not finite."""

import numpy as np

from support.cases import extreme_data
from support.cases.extreme_data import huge_fibers, not_finite_fibers
from support.running import harness

LAYOUTS = {
    "rows": ((29, 768), [1]),
    "short rows": ((101, 3), [1]),
    "split rows": ((7, 20001), [1]),
    "columns": ((77, 28), [0]),
    "split columns": ((9001, 28), [0]),
    "planes": ((70, 29, 3), [0, 2]),
}
ELEMENTS = ("f32", "bf16")
KINDS = (huge_fibers, not_finite_fibers)


def cases():
    rng = np.random.default_rng(0)
    yield from extreme_data.written_out()
    yield from extreme_data.running_variance()
    yield from extreme_data.huge_epsilons(rng, ELEMENTS)
    yield from extreme_data.in_each_layout(rng, LAYOUTS, ELEMENTS, KINDS)
    yield from extreme_data.in_each_op(rng, "f32", KINDS)
    yield from extreme_data.with_given_statistics(rng, "f32")


harness.main(__doc__, cases)
