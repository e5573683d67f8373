# REQUIRES: full
# RUN: %python %s --paths iree-linalg --flags=--iree-llvmcpu-target-cpu=generic
# RUN: %python %S/../gradient/differential.py --paths iree-linalg --forward --seed 11 --count 8
# RUN: %python %S/../gradient/hard.py --paths iree-linalg --without tail --every 3
"""IREE compiles the linalg lowering with default flags, and meets the accuracy table."""

import numpy as np

from support.cases import extreme_data
from support.cases.case import Case, Tensor
from support.cases.gradient_cases import gradient_case
from support.cases.hard_data import LAYOUTS, layer_norms
from support.running import harness


def every_op(rng, is_dynamic):
    def tensor(values, element="f32"):
        return Tensor(values, element, range(np.ndim(values)) if is_dynamic else ())

    shape = (2, 6, 5, 7)
    x, half = tensor(rng.normal(1e4, 1, shape)), rng.normal(30, 1, shape)
    channels = {role: tensor(rng.uniform(0.5, 2, 6)) for role in ("scale", "bias")}
    given = {"mean": tensor(rng.normal(1e4, 1, 6)), "variance": tensor(rng.uniform(0.5, 2, 6))}
    training = {"training": True, "unbiased": True, "statistics": True}
    summed = {"skip": tensor(half, "f16"), "return_sum": True}
    yield Case("rms", "rms_norm", tensor(half, "f16"), **summed, activation="gelu_tanh")
    yield Case("instance", "instance_norm", tensor(half, "bf16"), **channels, activation="relu")
    yield Case("group", "group_norm", x, **channels, num_groups=3, activation="silu")
    yield Case("inference", "batch_norm", x, **channels, **given, activation="gelu")
    yield Case("training", "batch_norm", x, **channels, **given, **training)
    yield Case("scale and shift", "scale_shift", x, scale=tensor(half), residual=x)


def roundings(rng):
    """IREE would fuse the gate's multiply with the add, and skip the rounding of the sum."""
    x, skip, gate = rng.standard_normal((3, 4, 300))
    yield Case("gated", "rms_norm", x, skip=skip, gate=gate, gate_at="input", return_sum=True)
    yield gradient_case(rng, "rms", x, "bf16", skip=Tensor(skip, "bf16"))


def cases():
    rng = np.random.default_rng(0)
    yield from layer_norms(rng, LAYOUTS)
    yield from layer_norms(rng, {name: LAYOUTS[name] for name in ("rows", "columns")}, "f32", True)
    for is_dynamic in (False, True):
        yield from every_op(rng, is_dynamic)
    yield from roundings(rng)
    x = rng.normal(1e3, 1, (3, 6, 17, 10))
    yield gradient_case(rng, "group", x, dynamic=range(4), grad=1.1)
    yield Case("longest", "layer_norm", rng.normal(1e6, 1, 2**24), statistics=True)
    special = rng.standard_normal((3, 768))
    special[:2, 5] = np.nan, np.inf
    yield Case("not finite", "layer_norm", special, axes=[1], statistics=True)
    yield from extreme_data.written_out()
    layouts = {"huge rows": ((29, 768), [1]), "huge columns": ((300, 29), [0])}
    yield from extreme_data.in_each_layout(
        rng, layouts, ("f32", "bf16"), [extreme_data.huge_fibers]
    )
    yield from extreme_data.with_given_statistics(rng, "f32")


harness.main(__doc__, cases)
