# REQUIRES: full
# RUN: %python %s --paths simd linalg
"""A kernel for every static row length up to 260, each of which must reach its last element."""

import math

import numpy as np

from support.cases.case import Case
from support.running import harness


def cases():
    for n in range(1, 261):
        x = np.eye(1, n, n - 1)
        yield Case(f"tail of {n}", "rms_norm", x, epsilon=0.0, literal=[x * math.sqrt(n)])


harness.main(__doc__, cases)
