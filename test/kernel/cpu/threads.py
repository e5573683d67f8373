# RUN: %python %s %{fewer} --paths simd --flags='--threads 3'
# RUN: env OMP_NUM_THREADS=5 %python %s %{fewer} --paths simd --flags='--threads 0' --guard before
"""Tensors that threads share: by tiles, and by splitting each kind of reduction."""

import numpy as np

from support.cases.case import Case, Tensor
from support.running import harness

LAYOUTS = {
    "rows, the last tile overlapping": ((1009, 100), [1]),
    "one row": ((1, 100003), [1]),
    "two rows": ((2, 50000), [1]),
    "planes": ((37, 2, 1500), [0, 2]),
    "few planes": ((2, 2, 30001), [0, 2]),
    "columns": ((1001, 100), [0]),
    "narrow columns": ((40001, 3), [0]),
    "wide columns": ((40, 2500), [0]),
    "members": ((3001, 8, 5), [0, 2]),
}


def cases():
    rng = np.random.default_rng(0)
    for index, (layout, (shape, axes)) in enumerate(LAYOUTS.items()):
        # A drift gives each part of a split reduction a mean of its own.
        values = 1e4 + np.sort(rng.standard_normal(shape), axis=axes[0])
        x = Tensor(values, dynamic=range(len(shape)) if index % 2 else ())
        yield Case(layout, "layer_norm", x, axes=axes, statistics=True)
        x = Tensor(values - 1e4, "bf16", dynamic=() if index % 2 else [0])
        yield Case(f"bf16 {layout}", "rms_norm", x, axes=axes, statistics=True)
    x = Tensor(rng.normal(50, 2, (900, 2, 70)), dynamic=[0])
    running = {"mean": [49, 51], "variance": [3, 5]}
    yield Case("training", "batch_norm", x, training=True, statistics=True, **running)
    yield Case("inference", "batch_norm", x, **running)


harness.main(__doc__, cases)
