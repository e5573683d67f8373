# RUN: %python %s
"""The emulator finds the faults that it is there for, once they are put into a right kernel."""

import re

import numpy as np
from benchmark.gpu import ir
from benchmark.gpu.emulator import Emulator
from benchmark.gpu.host import Fault, Host, Memory, dense

SHAPE = 2, 100000
SOURCE = """
!x = tensor<2x100000xf32>
func.func @main(%x: !x) -> !x {
  %y = norm.layer_norm %x : (!x) -> !x
  return %y : !x
}"""
FAULTS = [
    (r'"gpu.barrier".*', "", "no barrier separates"),
    (r'"gpu.dealloc".*', "", "was not freed"),
    (r'"gpu.alloc"', '"memref.alloc"', "memory that is the host's"),
    (r"alignment = 16", "alignment = 32", "not aligned"),
    (r"value = 25000 : index", "value = 25001 : index", "out of bounds"),
]


def fault_in(text):
    buffers = [np.zeros(SHAPE, np.float32).ravel() for _ in range(2)]
    try:
        Host(text, Emulator(), True).call(
            "main", [dense(Memory(b, len(b)), SHAPE) for b in buffers]
        )
    except Fault as fault:
        return str(fault)
    return ""


right = ir.lower(SOURCE, "nvidia")
assert not fault_in(right)
for pattern, replacement, message in FAULTS:
    assert message in fault_in(re.sub(pattern, replacement, right)), message
