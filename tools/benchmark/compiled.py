"""This project's kernels, through norm-compile, and the copy that bounds them."""

import ctypes
import functools
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .cases import GROUPS, Case
from .data import Array, Contender, Data, aligned


def function_text(case: Case, name: str, dynamic: Sequence[int], repeats: int = 1) -> str:
    """A function that applies the case's norm `repeats` times over."""

    def tensor(axes: Sequence[int]) -> str:
        sizes = ["?" if axis in dynamic else str(case.shape[axis]) for axis in axes]
        return f"tensor<{'x'.join([*sizes, case.element])}>"

    full = tensor(range(len(case.shape)))
    types = {
        role: full if role in ("x", "residual") else tensor([case.parameter_axis])
        for role in case.operands
    }
    attributes = [
        *([f"channel_axis = {case.parameter_axis}"] if case.has_channels else []),
        *([f"num_groups = {GROUPS}"] if case.op == "group" else []),
        *(["training = true"] if case.op == "batch_train" else []),
        *(['activation = "relu"'] if case.fused else []),
    ]
    rest = "".join(f" {role}(%{role})" for role in case.operands[1:])
    rest += f" {{{', '.join(attributes)}}} : ({', '.join(types.values())}) -> {full}"
    values = ["%x", *(f"%y{i}" for i in range(repeats))]
    op = f"norm.{case.op.removesuffix('_train')}_norm"
    body = "".join(f"  {values[i + 1]} = {op} {values[i]}{rest}\n" for i in range(repeats))
    arguments = ", ".join(f"%{role}: {type_}" for role, type_ in types.items())
    return (
        f"func.func @{name}({arguments}) -> {full} {{\n{body}  return {values[-1]} : {full}\n}}\n"
    )


def compile_text(text: str, *flags: str, tool: str = "norm-compile") -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "kernel.so"
        command = [tool, "-", "-o", str(library), *flags]
        subprocess.run(command, input=text, text=True, check=True)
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
    descriptors = [_descriptor(array) for array in [*data.operands.values(), data.output]]
    return data.contender(functools.partial(library["_mlir_ciface_run"], *descriptors))


def copy(data: Data) -> Contender:
    """A memcpy that moves as many bytes as the kernel must."""
    source, target = data.operands["x"], data.output
    size = (sum(array.nbytes for array in data.operands.values()) + target.nbytes) // 2
    # The kernel's own buffers serve where the other operands are next to nothing.
    if size > 1.01 * source.nbytes:
        source, target = (aligned((size,), np.uint8) for _ in range(2))
        source[...] = 1
    run = functools.partial(ctypes.memmove, target.ctypes.data, source.ctypes.data, source.nbytes)

    def result() -> Array:
        target[...] = 0
        run()
        return np.asarray(target == source)

    return Contender(run, result)
