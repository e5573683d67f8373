# RUN: %python %s
"""Small gradients with their values written out, of kinds that other systems have got wrong."""

import numpy as np

from support.cases.case import Case
from support.running import harness

ALL = ["input", "scale", "bias"]


def reported_faults():
    x, dy = [[[0, 1, 3], [2, 0, 1]]], [[[1, 0, 0], [0, 2, 0]]]
    dx = [[[0.229081, -0.343622, 0.114541], [0.408248, 0.408248, -0.816497]]]
    plain = {"scale": np.ones(3), "bias": np.zeros(3), "epsilon": 0.0, "wrt": ALL}
    right = [dx, [-1.069045, -2.449490, 0], [1, 2, 0]]
    yield Case("rank 3", "layer_norm", x, grad=dy, **plain, literal=right)

    right = [[0.343622, -0.515432, 0.171811], [-1.069045, -0.267261, 1.336306]]
    scaled = {"scale": [2, 0, -1], "epsilon": 0.0, "wrt": ALL[:2]}
    yield Case("scale of zero", "layer_norm", [0, 1, 3], grad=np.ones(3), **scaled, literal=right)

    x = [1, 0, 0, 0]
    right = [[0.000799520, 0, 0, 0]]
    yield Case("cancelling", "rms_norm", x, grad=x, epsilon=1e-4, literal=right)

    given = {"mean": [1], "variance": [4], "scale": [3], "epsilon": 0.0, "wrt": ALL[:2]}
    right = [[[1.5], [3]], 2.5]
    yield Case("given", "batch_norm", [[0], [4]], grad=[[1], [2]], **given, literal=right)

    right = [[0.045255, -0.033941], [1.697056, 2.262742]]
    scaled = {"scale": [1, 1], "epsilon": 0.0, "wrt": ALL[:2]}
    yield Case("broadcast", "rms_norm", [[3, 4], [3, 4]], grad=1.0, **scaled, literal=right)

    x = np.full((5, 1), 1e6)
    yield Case("large mean", "layer_norm", x, scale=[1], grad=x / 1e6, wrt=ALL[:2], literal=[0, 0])


def kinks():
    x = [-3, 0, 3, 6]
    for activation, right in {
        "relu": [0, 0, 1, 1],
        "relu6": [0, 0, 1, 0],
        "hardswish": [0, 0.5, 1, 1],
        "leaky_relu": [0.01, 0.01, 1, 1],
    }.items():
        yield Case(activation, "scale_shift", x, grad=1.0, activation=activation, literal=[right])
        gated = {"gate": x, "gate_activation": activation, "wrt": ["gate"]}
        yield Case(
            f"{activation} gate", "scale_shift", np.ones(4), grad=1.0, **gated, literal=[right]
        )


def bias_beside_nan():
    x = np.arange(6.0).reshape(3, 2)
    x[1, 0] = np.nan
    parameters = {"scale": [1, 1], "bias": [0, 0], "training": True, "wrt": ["bias", "scale"]}
    yield Case("NaN in the input", "batch_norm", x, grad=1.0, **parameters, literal=[3])


def empty_sums():
    for op, more in (("layer_norm", {}), ("batch_norm", {"training": True})):
        x, parameters = np.zeros((0, 3)), {"scale": np.ones(3), "bias": np.ones(3), **more}
        yield Case(f"empty {op}", op, x, grad=x, **parameters, wrt=ALL[1:], literal=[0, 0])


harness.main(__doc__, lambda: [*reported_faults(), *kinks(), *bias_beside_nan(), *empty_sums()])
