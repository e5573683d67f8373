"""oneDNN 3, through its C API."""

import ctypes
import functools
import math
from ctypes import byref, c_float, c_int, c_int64, c_void_p
from typing import Any

import numpy as np

from .cases import EPSILON
from .data import Array, Contender, Data

# From dnnl_types.h and dnnl_common_types.h.
CPU, IN_ORDER, UNIMPLEMENTED = 1, 1, 3
DATA_TYPES = {"f16": 1, "bf16": 2, "f32": 3}
TRAINING, INFERENCE = 64, 96
GLOBAL_STATISTICS, SCALE, SHIFT, RMS = 0x1, 0x2, 0x4, 0x20
ARGUMENTS = {"x": 1, "y": 17, "mean": 49, "variance": 50, "scale": 51, "bias": 52}


class _Argument(ctypes.Structure):
    _fields_ = (("role", c_int), ("memory", c_void_p))


@functools.cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL("libdnnl.so.3")


def version() -> str:
    function = _library().dnnl_version
    function.restype = ctypes.POINTER(c_int)
    return ".".join(str(number) for number in function()[:3])


def _create(function: str, *arguments: Any) -> c_void_p:
    handle = c_void_p()
    status = _library()[f"dnnl_{function}"](byref(handle), *arguments)
    if status == UNIMPLEMENTED:
        raise NotImplementedError(function)
    if status != 0:
        raise RuntimeError(f"dnnl_{function} failed with status {status}")
    return handle


def _describe(shape: tuple[int, ...], element: str, channels_last: bool = False) -> c_void_p:
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    order = [0, -1, *range(1, len(shape) - 1)] if channels_last else range(len(shape))
    dims = c_int64 * 12
    sizes, steps = dims(*(shape[i] for i in order)), dims(*(strides[i] for i in order))
    return _create("memory_desc_create_with_strides", len(shape), sizes, DATA_TYPES[element], steps)


def _descriptor(data: Data, engine: c_void_p, tensor: c_void_p) -> c_void_p:
    case = data.case
    flags = SCALE | (RMS if case.op == "rms" else SHIFT)
    flags |= GLOBAL_STATISTICS if case.op == "batch" else 0
    kind = TRAINING if case.op == "batch_train" else INFERENCE
    own: list[Any]
    if case.op in ("layer", "rms"):
        family, own = "layer", [None]
    elif case.op in ("instance", "group"):
        family, own = "group", [c_int64(case.groups)]
    else:
        family, own = "batch", []
    function = f"{family}_normalization_forward_primitive_desc_create"
    return _create(function, engine, kind, tensor, tensor, *own, c_float(EPSILON), flags, None)


def onednn(data: Data, threads: int) -> Contender | None:
    """None where oneDNN has no kernel for this processor."""
    case = data.case
    if case.fused:
        return None
    _library().omp_set_num_threads(threads)
    engine = _create("engine_create", CPU, ctypes.c_size_t(0))
    stream = _create("stream_create", engine, IN_ORDER)
    tensor = _describe(case.shape, case.element, case.channels_last)
    try:
        primitive = _create("primitive_create", _descriptor(data, engine, tensor))
    except NotImplementedError:
        return None

    arrays: dict[str, Array] = {"x": data.operands["x"], "y": data.output}
    arrays |= {name: data.operands[name].astype(np.float32) for name in case.operands[1:]}
    if case.op == "batch_train":
        arrays |= {name: np.zeros(case.channels, np.float32) for name in ("mean", "variance")}
    parameter = _describe((case.channels,), "f32")
    arguments = (_Argument * len(arrays))()
    for index, (name, array) in enumerate(arrays.items()):
        layout = tensor if name in ("x", "y") else parameter
        memory = _create("memory_create", layout, engine, c_void_p(array.ctypes.data))
        arguments[index] = _Argument(ARGUMENTS[name], memory)
    execute = _library().dnnl_primitive_execute

    def run() -> None:
        # The stream is synchronous on a CPU with OpenMP.
        if execute(primitive, stream, len(arrays), arguments) != 0:
            raise RuntimeError(f"oneDNN failed on {case.name}")

    return data.contender(run)
