# REQUIRES: full
# RUN: %python %s
"""Rows of every length from 1 to 260, which are zeros ending in 1, through one dynamic kernel."""

import math
import sys
import tempfile
from pathlib import Path

import numpy as np

from support.oracles import bounds
from support.running.runners import run_tool

LENGTHS = range(1, 261)
TYPE = "tensor<?x?xf32>"
TYPES = ", ".join([TYPE] * len(LENGTHS))
SOURCE = "\n".join(
    [
        f"func.func @main({', '.join(f'%x{n}: {TYPE}' for n in LENGTHS)}) -> ({TYPES}) {{",
        *(f"%y{n} = norm.rms_norm %x{n} {{epsilon = 0.0}} : ({TYPE}) -> {TYPE}" for n in LENGTHS),
        f"return {', '.join(f'%y{n}' for n in LENGTHS)} : {TYPES}",
        "}",
    ]
)


def rows(length):
    """Three, so that a read or a write past the end of one shows in the next."""
    return np.repeat(np.eye(1, length, length - 1, np.float32), 3, axis=0)


def problem(length, actual):
    expected = rows(length) * math.sqrt(length)
    bound = bounds.WEBGPU_BOUND["f32"] * (1 + expected)
    return bounds.describe_mismatch(f"tail of {length}: y", actual, expected, bound)


with tempfile.TemporaryDirectory() as name:
    folder, files = Path(name), []
    (folder / "tails.mlir").write_text(SOURCE)
    for n in LENGTHS:
        np.save(folder / f"x{n}.npy", rows(n))
        files += ["--input", folder / f"x{n}.npy", "--output", folder / f"y{n}.npy"]
    run_tool("norm-run", folder / "tails.mlir", "--device", "webgpu", *files)
    problems = [problem(n, np.load(folder / f"y{n}.npy")) for n in LENGTHS]
sys.exit("\n".join(filter(None, problems)) or 0)
