"""This project's kernels, through norm-compile, and the copy that bounds them."""

import ctypes
import functools
import math
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .data import Contender, Data, aligned
from .programs import function_text
from .reference import Array


class CompileError(Exception):
    """Holds the compiler's diagnostics."""


def compile_text(text: str, *flags: str, tool: str = "norm-compile") -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "kernel.so"
        command = [tool, "-", "-o", str(library), *flags]
        process = subprocess.run(command, input=text, text=True, stderr=subprocess.PIPE)
        if process.returncode != 0:
            raise CompileError(process.stderr)
        return ctypes.CDLL(str(library))


def _descriptor(array: Array) -> ctypes.Array[ctypes.c_int64]:
    strides = [stride // array.itemsize for stride in array.strides]
    fields = [array.ctypes.data, array.ctypes.data, 0, *array.shape, *strides]
    return (ctypes.c_int64 * len(fields))(*fields)


def compiled(
    data: Data,
    threads: int,
    lowering: str = "simd",
    dynamic: Sequence[int] | None = None,
    tool: str = "norm-compile",
) -> Contender:
    text = function_text(data.case, "run", data.case.dynamic if dynamic is None else dynamic)
    library = compile_text(text, f"--threads={threads}", f"--lowering={lowering}", tool=tool)
    descriptors = map(_descriptor, [*data.operands.values(), *data.outputs.values()])
    return data.contender(functools.partial(library["_mlir_ciface_run"], *descriptors))


def copy(data: Data) -> Contender:
    """A memcpy that moves as many bytes as the kernel must. Its result says where it did."""
    source, target = data.operands["x"], next(iter(data.outputs.values()))
    unread = source.nbytes - math.prod(data.case.shape) * source.itemsize
    size = (sum(array.nbytes for array in (data.operands | data.outputs).values()) - unread) // 2
    # The kernel's own buffers serve where the other operands are next to nothing.
    if source.nbytes != target.nbytes or size > 1.01 * source.nbytes:
        source, target = (aligned((size,), np.uint8) for _ in range(2))
        source[...] = 1
    run = functools.partial(ctypes.memmove, target.ctypes.data, source.ctypes.data, source.nbytes)

    def results() -> list[Array]:
        target[...] = 0
        run()
        return [target == source]

    return Contender(run, results)
