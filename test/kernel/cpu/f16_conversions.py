# RUN: %python %s --paths simd --flags='--cpu x86-64'
"""Without F16C, every f16 is loaded exactly, and each tie is rounded as IEEE 754 says."""

import numpy as np

from support.cases.case import Case, Tensor
from support.oracles import bounds
from support.running import harness

EVERY_F16 = np.arange(2**16, dtype=np.uint16).view(np.float16)
STEPS = np.float32([*EVERY_F16[:0x7C00], 2**16])
TIES = (STEPS[1:] + STEPS[:-1]) / 2
NANS = np.uint32([0x7F800001, 0x7FC00000, 0x7FFFFFFF]).view(np.float32)
NEAR = np.concatenate(
    [
        STEPS,
        TIES,
        np.nextafter(TIES, 0),
        np.nextafter(TIES, np.inf),
        np.float32([1e-45, 3e38, np.inf]),
        NANS,
    ]
)


def cases():
    for values, source, target in (
        (EVERY_F16, "f16", "f32"),
        (np.append(NEAR, -NEAR), "f32", "f16"),
    ):
        for name, x in (("vectors", values), ("scalars", values[-1:])):
            with np.errstate(over="ignore", invalid="ignore"):
                right, x = x.astype(f"float{target[1:]}").astype(float), Tensor(x, source)
            yield Case(f"{source} {name}", "scale_shift", x, output_type=target, literal=[right])


def mismatches(case, actual, *_):
    found, right = np.asarray(actual[0], float), case.literal[0]
    same = np.where(np.isnan(right), np.isnan(found), found.view(np.int64) == right.view(np.int64))
    return [f"{found[i]} is not {right[i]}" for i in np.flatnonzero(~same)[:5]]


bounds.mismatches = mismatches
harness.main(__doc__, cases)
