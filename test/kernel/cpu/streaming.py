# REQUIRES: full
# RUN: %python %s --paths simd
# RUN: %python %s --paths simd --flags='--threads 2' --guard before --only members
"""Tensors past the last cache, whose stores bypass it wherever all of them are aligned."""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from support.cases.case import Case, Tensor
from support.running import harness
from support.running.guarded_buffer import UNWRITTEN, GuardedBuffer
from support.running.runners import CompiledRunner

# The shape, the reduced axes, and whether the output streams.
LAYOUTS = {
    "rows": ((5500, 772), [1], True),
    "rows within the cache": ((5400, 772), [1], False),
    "ragged rows": ((5500, 771), [1], False),
    "columns": ((4100, 1036), [0], True),
    "members": ((4200, 340, 3), [0, 2], True),
    "planes": ((33, 250, 516), [0, 2], True),
    "members in two tiles": ((3300, 428, 3), [0, 2], False),
}


def cases():
    rng = np.random.default_rng(0)
    for layout, (shape, axes, _) in LAYOUTS.items():
        values = rng.standard_normal(shape, np.float32)
        yield Case(layout, "layer_norm", values, axes=axes)
        yield Case(layout, "layer_norm", Tensor(values, dynamic=range(len(shape))), axes=axes)


def without_streaming_stores(case, folder):
    """The kernel for a 32 MiB cache. What it leaves unwritten, it would have streamed."""
    command = ["norm-opt", "--convert-norm-to-affine=cpu=x86-64-v2"]
    lowered = subprocess.check_output(command, input=case.function("main"), text=True)
    module = Path(tempfile.mkdtemp(dir=folder)) / "module.mlir"
    module.write_text(re.sub(r".*vector\.store.*nontemporal = true.*\n", "", lowered))
    return CompiledRunner(module, [])


def streamed_share(runner, shape, misalignment):
    x = GuardedBuffer(shape, np.float32)
    x.array[...] = 1
    # The buffer ends at a page, so a few more elements after the tensor's shift its start.
    y = GuardedBuffer((x.array.size + misalignment,), np.float32)
    y.array = y.array[: x.array.size].reshape(shape)
    runner.call("main", [x, y])
    return np.mean(y.array.view(np.uint8) == UNWRITTEN)


def check_which_stores_stream(all_cases):
    with tempfile.TemporaryDirectory() as folder:
        for case in all_cases:
            shape, _, streams = LAYOUTS[case.name]
            runner = without_streaming_stores(case, folder)
            # A constant input gives zeros.
            shares = [streamed_share(runner, shape, misalignment) for misalignment in (0, 1)]
            assert shares == [streams, 0], f"{case.name}, {case.x.type}: streamed {shares}"


options = harness.argument_parser(__doc__).parse_args()
large_cases = list(cases())
if not options.only:
    check_which_stores_stream(large_cases)
harness.check(large_cases, options)
