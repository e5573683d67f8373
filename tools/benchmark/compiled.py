"""This project's kernels, through norm-compile, and the copy that bounds them."""

import ctypes
import functools
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from .cases import Case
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


class _Descriptor(ctypes.c_void_p):
    """Points to a memref's fields, and keeps them and its array alive."""

    def __init__(self, array: Array) -> None:
        strides = [stride // array.itemsize for stride in array.strides]
        self.array = array
        self.fields = np.array([array.ctypes.data, array.ctypes.data, 0, *array.shape, *strides])
        super().__init__(self.fields.ctypes.data)


def build(
    case: Case,
    *flags: str,
    threads: int = 1,
    dynamic: Sequence[int] | None = None,
    tool: str = "norm-compile",
) -> ctypes.CDLL:
    text = function_text(case, "run", case.dynamic if dynamic is None else dynamic)
    return compile_text(text, f"--threads={threads}", *flags, tool=tool)


def call_of(library: ctypes.CDLL, data: Data) -> Callable[[], object]:
    descriptors = map(_Descriptor, [*data.operands.values(), *data.outputs.values()])
    return functools.partial(library["_mlir_ciface_run"], *descriptors)


def compiled(
    data: Data,
    threads: int,
    lowering: str = "simd",
    dynamic: Sequence[int] | None = None,
    tool: str = "norm-compile",
) -> Contender:
    flag = f"--lowering={lowering}"
    library = build(data.case, flag, threads=threads, dynamic=dynamic, tool=tool)
    return data.contender(call_of(library, data))


def copy(data: Data) -> Contender:
    """A memcpy that moves as many bytes as the kernel must. Its result says where it did."""
    source, target = data.operands["x"], next(iter(data.outputs.values()))
    size = data.case.bytes // 2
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
