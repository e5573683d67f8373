# RUN: %python %s
"""Casts of the 8-bit types run, although LLVM has no such floats and tensor.bitcast no buffers."""

import tempfile
from pathlib import Path

import numpy as np

from support.cases.element_types import decode, round_to
from support.ir.linalg_program import Program, module_text, run_all

CODES = np.arange(256, dtype=np.uint8)


def bitcast(p, x, element):
    return p.emit(x.shape, f"tensor.bitcast {x.name} : {x.type} to $T", element)


def casts(element):
    values = decode(CODES, element)
    p = Program(f"widen_{element}", expected=values)
    codes = bitcast(p, p.input(256, data=CODES, element="ui8"), element)
    yield p.returning(p.generic([codes], p.empty((256,)), [f"arith.extf %a : {element} to f32"]))

    finite = values[:128][np.isfinite(values[:128])]
    step = finite[-1] - finite[-2]
    x = np.r_[np.interp(np.arange(4 * len(finite)) / 4, range(len(finite)), finite), np.nan]
    x = np.r_[x, finite[-1] + step * np.array([0.25, 0.75, 9]), np.inf]
    x = np.r_[x, -x]
    with np.errstate(invalid="ignore"):
        y = round_to(x, element)
        overflow = np.nan if element == "f8E4M3FN" else x * np.inf
    p = Program(f"narrow_{element}", expected=np.where(np.abs(y) > finite[-1], overflow, y))
    start = p.empty(x.shape, element)
    yield p.returning(
        p.generic([p.input(len(x), data=x)], start, [f"arith.truncf %a : f32 to {element}"])
    )


p = Program("unsigned", expected=CODES)
programs = [p.returning(bitcast(p, p.input(256, data=CODES.view(np.int8), element="i8"), "ui8"))]
programs += [*casts("f8E4M3FN"), *casts("f8E5M2")]
with tempfile.TemporaryDirectory() as folder:
    module = Path(folder, "casts.mlir")
    module.write_text(module_text(programs))
    for p, actual in zip(programs, run_all(programs, module), strict=True):
        np.testing.assert_array_equal(actual, p.expected, p.name)
