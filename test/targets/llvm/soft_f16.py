# RUN: %python %s %cc
"""For a CPU without f16 instructions, the object brings its own conversions, which are exact."""

import ctypes
import sys
import tempfile
from pathlib import Path

import numpy as np

from support.running.guarded_buffer import GuardedBuffer
from support.running.runners import run_tool

CONVERSIONS = {"f16_f32": "extf", "f16_f64": "extf", "f32_f16": "truncf", "f64_f16": "truncf"}
TYPES = {"f16": np.float16, "f32": np.float32, "f64": np.float64}


def function(name, op):
    source, target = (f"tensor<?x{element}>" for element in name.split("_"))
    return (
        f"func.func @{name}(%x: {source}) -> {target} {{\n"
        f"  %y = arith.{op} %x : {source} to {target}\n  return %y : {target}\n}}\n"
    )


def inputs(dtype):
    """Every f16. For a wider type, also each tie, its two neighbours, and numbers out of range."""
    every = np.arange(1 << 16).astype(np.uint16).view(np.float16)
    if dtype == np.float16:
        return every
    finite = np.append(every[:0x7C00].astype(dtype), dtype(65536))
    ties = (finite[1:] + finite[:-1]) / 2
    far = np.array([1e-40, 1e-9, 1e5, np.finfo(dtype).max], dtype)
    more = np.concatenate([ties, np.nextafter(ties, dtype(0)), np.nextafter(ties, dtype(1e9)), far])
    return np.concatenate([every.astype(dtype), more, -more])


def check(library, name):
    source, target = (TYPES[element] for element in name.split("_"))
    values = inputs(source)
    x, y = GuardedBuffer(values.shape, source), GuardedBuffer(values.shape, target)
    x.array[...] = values
    library[f"_mlir_ciface_{name}"](x.descriptor(), y.descriptor())
    expected = values.astype(target)
    np.testing.assert_array_equal(y.array, expected, name)
    numbers = ~np.isnan(expected)
    assert (np.signbit(y.array) == np.signbit(expected))[numbers].all(), name


with tempfile.TemporaryDirectory() as temporary, np.errstate(all="ignore"):
    module, code, shared = (Path(temporary) / name for name in ("a.mlir", "a.o", "a.so"))
    module.write_text("".join(function(*each) for each in CONVERSIONS.items()))
    run_tool("norm-compile", module, "-o", code, "--cpu", "x86-64")
    libraries = ["-Wl,--no-undefined", "-nodefaultlibs", "-lc", "-lm"]
    run_tool(sys.argv[1], "-shared", code, "-o", shared, *libraries)
    for conversion in CONVERSIONS:
        check(ctypes.CDLL(str(shared)), conversion)
