# RUN: %python %s --paths simd linalg
"""Tiny epsilons work in a process that flushes subnormals, as one built with -Ofast does."""

import ctypes
import sys

import numpy as np

from support.cases.case import Case, Tensor
from support.running import harness
from support.running.runners import CompiledRunner


def while_flushing(entry, descriptors):
    """Sets x86's two flags for it, in the MXCSR register that ends the C library's fenv_t."""
    libm, environment = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
    libm.fegetenv(environment)
    environment[7] |= 0x8040
    libm.fesetenv(environment)
    assert sys.float_info.min / len(environment) == 0
    entry(*descriptors)


def cases():
    for element, epsilon in (("f32", 1e-40), ("f32", 1e-60), ("f16", 1e-40), ("f64", 1e-310)):
        name, sizes = f"{element}, {epsilon:g}", np.outer([0, 1, 1e4], [1, -1, 2, 0] * 2)
        x = Tensor(sizes, element)
        yield Case(name, "layer_norm", x, epsilon=epsilon)
        yield Case(name, "rms_norm", Tensor(sizes.T, element), axes=[0], epsilon=epsilon)
        if element != "f16":
            x = Tensor(sizes * epsilon**0.5, element)
            yield Case(name, "layer_norm", x, mean=[0], variance=[[0], [0], [1]], epsilon=epsilon)


CompiledRunner.invoke = staticmethod(while_flushing)
harness.main(__doc__, cases)
