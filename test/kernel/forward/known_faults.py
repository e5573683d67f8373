# RUN: %python %s %{fewer}
"""Inputs that have broken other implementations, with their right results written out."""

import math

import numpy as np

from support.cases.case import Case, Tensor
from support.running import harness

RAMP = [-1.341635, -0.447212, 0.447212, 1.341635]
UNIT_BATCH = {"mean": [0], "variance": [1], "epsilon": 0.0}


def precision():
    yield Case("cancellation", "layer_norm", [40000, 40001, 40002, 40003], literal=[RAMP])
    yield Case("constant row", "layer_norm", [1234] * 256, bias=[0.5] * 256, literal=[0.5])
    pairs = np.resize([100.1, 100.3], (1, 4, 256, 256))
    right = np.resize([-0.9995, 0.9995], pairs.shape)
    yield Case("long sum", "group_norm", pairs, num_groups=1, literal=[right])
    halves = Tensor([300, -300], "f16")
    yield Case("f16 squares", "layer_norm", halves, statistics=True, literal=[[1, -1], 0, 300**2])
    yield Case("f16 epsilon", "layer_norm", Tensor([0] * 8, "f16"), epsilon=1e-12, literal=[0])
    statistics = {**UNIT_BATCH, "variance": [1e6]}
    yield Case("mixed types", "batch_norm", Tensor([[1000]], "f16"), **statistics, literal=[1])
    # In one module, where a kernel shared by mistake would give both one epsilon.
    for epsilon, right in ((1e-5, 0.301511), (1e-6, 0.707107)):
        yield Case("own epsilon", "rms_norm", [0.001] * 4, epsilon=epsilon, literal=[right])


def vector_tails():
    for n in range(1, 261):
        x = np.eye(1, n, n - 1)
        tensor = Tensor(x, dynamic=[1])
        yield Case(f"tail of {n}", "rms_norm", tensor, epsilon=0.0, literal=[x * math.sqrt(n)])


def group_parameters():
    x = np.reshape([0, 2, 0, 2], (1, 4, 1))
    common = {"num_groups": 2, "epsilon": 0.0, "literal": [np.reshape([-2, 2, 7, 13], x.shape)]}
    yield Case("per group", "group_norm", x, scale=[2, 3], bias=[0, 10], **common)
    yield Case("per channel", "group_norm", x, scale=[2, 2, 3, 3], bias=[0, 0, 10, 10], **common)
    # Three channels to each of two groups, so that mixing up the two numbers shows.
    for shape in ((1, 6, 2), (1, 6, 1, 2, 1)):
        x = np.resize([0, 2], shape)
        common["literal"] = [np.reshape([-2, 2] * 3 + [7, 13] * 3, shape)]
        for repeats in (1, 3):
            scale, bias = np.repeat([2, 3], repeats), np.repeat([0, 10], repeats)
            yield Case("uneven groups", "group_norm", x, scale=scale, bias=bias, **common)


def batch_modes():
    x, y = [[0], [4]], [[-1], [1]]
    yield Case("inference", "batch_norm", x, **UNIT_BATCH, literal=[x])
    training = {**UNIT_BATCH, "training": True}
    yield Case("training", "batch_norm", x, **training, literal=[y])
    training |= {"momentum": 0.9, "statistics": True}
    yield Case("momentum", "batch_norm", x, **training, literal=[y, 0.2, 1.3])
    training["unbiased"] = True
    yield Case("unbiased", "batch_norm", x, **training, literal=[y, 0.2, 1.7])
    training["epsilon"] = 1e-5
    yield Case("unbiased over one", "batch_norm", [[4]], **training, literal=[0, 0.4, 0.9])


def broadcasts():
    x = np.arange(4).reshape(1, 2, 2)
    right = np.reshape([-1.341635, -4.472118, 0.447212, 13.416354], x.shape)
    yield Case("broadcast scale", "layer_norm", x, scale=[1, 10], axes=[1, 2], literal=[right])
    x = np.arange(6).reshape(2, 3, 1, 1)
    right = np.reshape([1, 2, 3], (3, 1, 1))
    yield Case("one element", "instance_norm", x, bias=[1, 2, 3], literal=[right])
    x, right = np.ones((1, 2, 2)), [[1, 1], [10, 10]]
    yield Case("channel axis", "batch_norm", x, scale=[1, 10], **UNIT_BATCH, literal=[right])
    x = np.resize([-1, 1], (2, 2, 1, 2))
    fused = {"residual": np.reshape([0, 1, 2, -3], (2, 2, 1, 1)), "activation": "relu"}
    right = np.reshape([0, 1, 0, 2, 1, 3, 0, 0], x.shape)
    yield Case("broadcast residual", "batch_norm", x, **UNIT_BATCH, **fused, literal=[right])
    x = np.arange(8).reshape(4, 2) // 2
    yield Case("axis 0", "layer_norm", x, axes=[0], literal=[np.reshape(RAMP, (4, 1))])


def extents():
    running = {"mean": [1, 2, 3, 4], "variance": [5, 6, 7, 8]}
    training = {"training": True, "statistics": True, "literal": [0, *running.values()]}
    for dynamic in ([], [0, 1]):
        batch = Tensor(np.zeros((0, 4, 3, 3)), dynamic=dynamic)
        yield Case("empty batch", "batch_norm", batch, **running)
        yield Case("empty training batch", "batch_norm", batch, **running, **training)
        x = Tensor(np.zeros((1, 0, 10)), dynamic=dynamic)
        yield Case("no rows", "layer_norm", x)
        nan = [0, np.nan, np.nan]
        yield Case("empty reduction", "layer_norm", x, axes=[1], statistics=True, literal=nan)
    x = np.reshape([[0, 1, 2, 3]] * 2, [2, *[1] * 30, 4])
    yield Case("highest rank", "layer_norm", x, literal=[RAMP])
    yield Case("many rows", "layer_norm", np.resize([0, 1, 2, 3], (65537, 4)), literal=[RAMP])


def cases():
    for kind in (precision, vector_tails, group_parameters, batch_modes, broadcasts, extents):
        yield from kind()


harness.main(__doc__, cases)
