# RUN: %python %s
"""The decompositions whose exact shapes test/transforms pins, with numbers."""

import numpy as np

from support.cases.case import Case
from support.running import harness


def cases():
    normal = np.random.default_rng(0).standard_normal
    yield Case(
        "instance", "instance_norm", normal((2, 3, 4, 5, 6)), scale=normal(3), bias=normal(3)
    )
    x = normal((3, 4, 6, 8, 16))
    yield Case("group", "group_norm", x, scale=normal(2), bias=normal(2), num_groups=2)
    for groups in (1, 4):
        parameters = {"scale": normal(4), "bias": normal(groups)}
        yield Case(f"{groups} groups", "group_norm", x, **parameters, num_groups=groups)


harness.main(__doc__, cases)
