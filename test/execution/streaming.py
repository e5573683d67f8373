# REQUIRES: full
# RUN: %python %s --paths simd
# RUN: %python %s --paths simd --flags='--threads 2' --guard before --only members
"""Tensors past the last cache, whose stores bypass it wherever all of them are aligned."""

import numpy as np

from support import harness
from support.case import Case, Tensor

LAYOUTS = {
    "rows": ((5500, 772), [1]),
    "ragged rows": ((5500, 771), [1]),
    "columns": ((4100, 1036), [0]),
    "members": ((3300, 428, 3), [0, 2]),
}


def cases():
    rng = np.random.default_rng(0)
    for layout, (shape, axes) in LAYOUTS.items():
        values = rng.standard_normal(shape, np.float32)
        yield Case(layout, "layer_norm", values, axes=axes)
        yield Case(layout, "layer_norm", Tensor(values, dynamic=range(len(shape))), axes=axes)


harness.main(__doc__, cases)
