# REQUIRES: full
# RUN: %python %s --paths webgpu
"""Every f16 is loaded and stored exactly, alone and in vectors, with no built-in that may flush."""

import subprocess

import numpy as np

from support.cases.case import Case, Tensor
from support.running import harness

EVERY_F16 = np.arange(2**16, dtype=np.uint16).view(np.float16)


def cases():
    for name, values in (("vectors", EVERY_F16), ("scalars", EVERY_F16[1:])):
        x, zero = Tensor(values, "f16"), Tensor([0], "f16")
        case = Case(name, "scale_shift", x, skip=zero, return_sum=True)
        shader = subprocess.check_output(
            ["norm-translate", "--mlir-to-wgsl", "-"], input=case.function("main"), text=True
        )
        assert "unpack_f16(" in shader
        assert "2x16float(" not in shader
        yield case


harness.main(__doc__, cases)
