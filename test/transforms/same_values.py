# RUN: %python %s --norm-fuse %S/fuse/neighbours.mlir
# RUN: %python %s --norm-fuse %S/fuse/gates.mlir
# RUN: %python %s --norm-fuse %S/fuse/transposes.mlir
# RUN: %python %s --norm-optimize %S/fuse/statistics.mlir
# RUN: %python %s --norm-raise %S/raise/forms.mlir
# RUN: %python %s --norm-raise %S/raise/dynamic-broadcasts.mlir
# RUN: %python %s --norm-raise %S/raise/dynamic-sizes.mlir
# RUN: %python %s --norm-raise %S/raise/scalars.mlir
# RUN: %python %s --norm-raise %S/raise/backward.mlir
# RUN: %python %s --norm-raise %S/raise/added-mean.mlir
"""Each function of a FileCheck test gives the same results before and after its pass."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from support.ir import programs
from support.running.compiled_functions import norm_opt
from support.running.runners import run_tool


def results_of(function, inputs):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "f.mlir").write_text(function)
        flags = []
        for index, array in enumerate(inputs):
            np.save(folder / f"x{index}.npy", array)
            flags += ["--input", folder / f"x{index}.npy"]
        outputs = [folder / f"y{i}.npy" for i in range(len(programs.signature(function)[1]))]
        for output in outputs:
            flags += ["--output", output]
        run_tool("norm-run", folder / "f.mlir", *flags)
        return [np.load(output) for output in outputs]


flag, source = sys.argv[1], Path(sys.argv[2]).read_text()
pairs = list(zip(norm_opt(source), norm_opt(source, flag), strict=True))
assert pairs
found = []
for before, after in pairs:
    assert before != after, before
    inputs = programs.random_inputs(before, 1)
    results = zip(results_of(after, inputs), results_of(before, inputs), strict=True)
    found += [programs.mismatch(after, actual, expected) for actual, expected in results]
sys.exit("\n".join(filter(None, found)) or None)
