# RUN: %python %s --paths simd linalg
# RUN: %python %s --paths simd --vector-bits 128
"""A bf16 result whose f32 value is exact is rounded as IEEE 754 says, bit for bit."""

import numpy as np

from support.cases.case import Case, Tensor
from support.cases.element_types import round_to
from support.oracles import bounds
from support.running import harness

# Ties and their neighbours, at odd and even values: subnormal, ordinary and the largest.
HIGH = [0, 1, 2, 0x7F, 0x80, 0x3F80, 0x3F81, 0x3FFF, 0x4380, 0x7F7E, 0x7F7F]
LOW = [0, 1, 0x7FFF, 0x8000, 0x8001, 0xFFFF]
BITS = [sign | high << 16 | low for sign in (0, 1 << 31) for high in HIGH for low in LOW]
VALUES = np.uint32([*BITS, 0x7F800000, 0x7FFFFFFF, 0xFFFFFFFF]).view(np.float32).astype(float)


def cases():
    # The kernels round in another way if the input is bf16.
    for element in ("f32", "bf16"):
        ones = Tensor(np.ones((2, len(VALUES))), element)
        common = {"epsilon": 0.0, "scale": VALUES, "literal": [round_to(VALUES, "bf16")]}
        given = {"mean": [0], "variance": [1]}
        yield Case(f"given {element}", "batch_norm", ones, **given, **common, output_type="bf16")
        yield Case(f"computed {element}", "rms_norm", ones, **common, output_type="bf16")
    x, literal = [VALUES], common["literal"]
    yield Case("input", "batch_norm", x, **given, epsilon=0.0, literal=literal, output_type="bf16")
    yield Case("gradient", "batch_norm", ones, **given, **common, grad=ones)


def mismatches(case, actual, *_):
    expected = np.broadcast_to(case.literal[0], actual[0].shape)
    problem = bounds.describe_mismatch("result", actual[0], expected, 0)
    return [problem] if problem else []


bounds.mismatches = mismatches
harness.main(__doc__, cases)
