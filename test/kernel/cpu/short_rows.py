# RUN: %python %s %{fewer} --paths simd
# RUN: %python %s %{fewer} --paths simd --vector-bits 512 --guard before
"""Rows that go in blocks, or whose lanes are added up together: every length, with row counts on
either side of a vector and of a tile, and with each kind of operand."""

import random

import numpy as np

from support.cases.case import Case, Tensor
from support.cases.element_types import TYPES
from support.running import harness

ROW_COUNTS = (8, 9, 15, 16, 17, 67, 131, 300)


def rows_of(length, count, rng):
    element = TYPES[length % len(TYPES)] if length % 3 == 0 else "f32"
    dynamic = [0] * (length % 4 == 1)
    x = rng.normal(1e6 if element in ("f32", "f64") else 0, 1, (count, length))
    x[1] = x[1, 0]
    x[2, 0] += 1e3
    x = Tensor(x, element, dynamic)
    full = Tensor(rng.standard_normal((count, length)), element, dynamic)
    by_row = Tensor(rng.standard_normal((count, 1)), element, dynamic)
    by_column = Tensor(rng.standard_normal(length), element)
    wrt = ["input", "scale"][: 1 + length % 2]
    return [
        Case(f"layer {length}", "layer_norm", x, scale=by_column, statistics=True),
        Case(f"rms {length}", "rms_norm", x, skip=full, return_sum=True, bias=by_row),
        Case(f"absorbed {length}", "layer_norm", x, scale=by_row, bias=by_column, residual=full),
        Case(f"gradient {length}", "layer_norm", x, scale=by_column, grad=full, wrt=wrt),
    ][length // 2 % 4]


def cases():
    draw, rng = random.Random(0), np.random.default_rng(0)
    for length in (*range(2, 26), 31, 32, 33, 48):
        yield rows_of(length, draw.choice(ROW_COUNTS), rng)
    for planes, members in ((4, 2), (3, 3), (9, 2), (2, 5)):
        x, name = rng.standard_normal((3, 19 * members, planes)), f"{members}x{planes}"
        scale, bias, mean, variance = rng.uniform(0.5, 2, (4, 19 * members))
        yield Case(f"groups {name}", "group_norm", x, scale=scale, bias=bias, num_groups=19)
        yield Case(f"given {name}", "batch_norm", x, scale=scale, mean=mean, variance=variance)
    # Dynamic planes under a vector go in columns from a batch of 2 on.
    for batch, plane in ((1, 3), (2, 3), (3, 7), (15, 15), (5, 16)):
        x, grad = (Tensor(rng.normal(m, 1, (batch, 70, plane)), "f32", [0, 2]) for m in (1e4, 0))
        by_channel = {"axes": [0, 2], "scale": rng.uniform(0.5, 2, (70, 1))}
        yield Case(f"planes {batch}x{plane}", "layer_norm", x, statistics=True, **by_channel)
        wrt = ["input", "scale"]
        yield Case(f"summed {batch}x{plane}", "layer_norm", x, grad=grad, wrt=wrt, **by_channel)


harness.main(__doc__, cases)
