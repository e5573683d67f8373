# RUN: %python %s --paths simd
# RUN: %python %s --paths simd --flags='--threads 2' --only training
"""Kernels fit a thread's stack of 128 KiB."""

import threading

import numpy as np

from support.cases.case import Case, Tensor
from support.running import harness
from support.running.runners import CompiledRunner


def cases():
    """With f64 and no static size, columns have the most and the largest tables."""
    rng = np.random.default_rng(0)

    def tensor(*shape):
        return Tensor(rng.uniform(1, 2, shape), "f64", range(len(shape)))

    parameters = {"scale": tensor(1100), "bias": tensor(1100)}
    statistics = {"mean": tensor(1100), "variance": tensor(1100)}
    yield Case("training", "batch_norm", tensor(20, 1100, 3), training=True, **parameters)
    yield Case("inference", "batch_norm", tensor(20, 1100, 3), **parameters, **statistics)
    yield Case("groups", "group_norm", tensor(1, 20, 1100), num_groups=275, channel_axis=2)
    x, fused = tensor(2, 20, 1100), {"activation": "silu", "wrt": ["input", "scale", "bias"]}
    yield Case("gradient", "instance_norm", x, grad=x, channel_axis=2, **parameters, **fused)


def on_small_stack(entry, descriptors):
    threading.stack_size(128 << 10)
    thread = threading.Thread(target=entry, args=descriptors)
    thread.start()
    thread.join()


# Compiled code probes its stack, so a frame that is too large crashes.
CompiledRunner.invoke = staticmethod(on_small_stack)
harness.main(__doc__, cases)
