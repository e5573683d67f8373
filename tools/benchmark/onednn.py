"""oneDNN 3, through its C API."""

import contextlib
import ctypes
import functools
import math
from collections.abc import Mapping
from ctypes import byref, c_float, c_int, c_int64, c_void_p
from typing import Any

import numpy as np

from .cases import EPSILON, NEGATIVE_SLOPE, Activation
from .data import Contender, Data, aligned
from .reference import Array

# From dnnl_types.h and dnnl_common_types.h.
CPU, IN_ORDER, UNIMPLEMENTED, QUERY_ARGUMENT = 1, 1, 3, 255
DATA_TYPES = {"f16": 1, "bf16": 2, "f32": 3, "i8": 5}
TRAINING, INFERENCE, BACKWARD = 64, 96, 128
GLOBAL_STATISTICS, SCALE, SHIFT, RMS = 0x1, 0x2, 0x4, 0x20
ADD = 0x1FFF0
ARGUMENTS = {
    **{"x": 1, "addend": 2, "y": 17, "mean": 49, "variance": 50, "scale": 51, "bias": 52},
    **{"dx": 129, "grad": 145, "dscale": 255, "dbias": 256},
    "residual": 32768 | 2,  # the addend of the first post-op
    "quant_scale": 4096 | 17,  # the scales of y
}
# The algorithm, alpha and beta.
ELTWISE: dict[Activation, tuple[int, float, float]] = {
    "relu": (0x20, 0, 0),
    "leaky_relu": (0x20, NEGATIVE_SLOPE, 0),
    "gelu_tanh": (0x2B, 0, 0),
    "silu": (0x2C, 1, 0),
    "relu6": (0x2E, 0, 6),
    "gelu": (0x31, 0, 0),
    "hardswish": (0x34, 1 / 6, 0.5),
}


class _Argument(ctypes.Structure):
    _fields_ = (("role", c_int), ("memory", c_void_p))


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL("libdnnl.so.3")
    library.dnnl_version.restype = ctypes.POINTER(c_int)
    library.dnnl_primitive_desc_query_md.restype = c_void_p
    return library


def _call(function: str, *arguments: Any) -> None:
    status = _library()[f"dnnl_{function}"](*arguments)
    if status == UNIMPLEMENTED:
        raise NotImplementedError(function)
    if status != 0:
        raise RuntimeError(f"dnnl_{function} failed with status {status}")


def _create(function: str, *arguments: Any) -> c_void_p:
    handle = c_void_p()
    _call(function, byref(handle), *arguments)
    return handle


@functools.cache
def _engine() -> c_void_p:
    return _create("engine_create", CPU, ctypes.c_size_t(0))


def _describe(data: Data, element: str) -> c_void_p:
    shape = data.case.shape
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    order = [0, -1, *range(1, len(shape) - 1)] if data.case.channels_last else range(len(shape))
    dims = c_int64 * 12
    sizes, steps = dims(*(shape[i] for i in order)), dims(*(strides[i] for i in order))
    return _create("memory_desc_create_with_strides", len(shape), sizes, DATA_TYPES[element], steps)


class _Step:
    """A primitive with its arguments."""

    def __init__(self, descriptor: c_void_p, arrays: Mapping[str, Array]) -> None:
        self.arrays = arrays
        arguments = (_Argument * len(arrays))()
        for index, (name, array) in enumerate(arrays.items()):
            role = ARGUMENTS[name]
            layout = _library().dnnl_primitive_desc_query_md(descriptor, QUERY_ARGUMENT, role)
            if name == "quant_scale":
                one = (c_int64 * 12)(1)
                layout = _create(
                    "memory_desc_create_with_strides", 1, one, DATA_TYPES["f32"], one
                ).value
            address = c_void_p(array.ctypes.data)
            memory = _create("memory_create", c_void_p(layout), _engine(), address)
            arguments[index] = _Argument(role, memory)
        # The stream is synchronous on a CPU with OpenMP.
        stream = _create("stream_create", _engine(), IN_ORDER)
        primitive = _create("primitive_create", descriptor)
        execute = _library().dnnl_primitive_execute
        self.run = functools.partial(execute, primitive, stream, len(arrays), arguments)


def _norm(data: Data, kind: int, attributes: Any = None, forward: Any = None) -> c_void_p:
    case = data.case
    flags = SCALE | (RMS if case.op == "rms" else SHIFT)
    flags |= GLOBAL_STATISTICS if case.op == "batch" else 0
    own: list[Any]
    if case.op in ("layer", "rms"):
        family, own = "layer", [None]
    elif case.op in ("instance", "group"):
        family, own = "group", [c_int64(case.groups)]
    else:
        family, own = "batch", []
    x, y = _describe(data, case.element), _describe(data, case.result_element or case.element)
    if kind == BACKWARD:
        direction, arguments = "backward", [x, y, x, *own, c_float(EPSILON), flags, forward]
    else:
        direction, arguments = "forward", [x, y, *own, c_float(EPSILON), flags]
    function = f"{family}_normalization_{direction}_primitive_desc_create"
    return _create(function, _engine(), kind, *arguments, attributes)


def _parameters(data: Data, saves_statistics: bool) -> dict[str, Array]:
    case = data.case
    arrays = {n: a.astype(np.float32) for n, a in data.operands.items() if a.ndim == 1}
    if saves_statistics and case.op != "batch":
        samples = 1 if case.op == "batch_train" else case.shape[0]
        count = samples * case.groups if case.has_channels else math.prod(case.shape[:-1])
        arrays |= {name: aligned((count,), np.float32) for name in ("mean", "variance")}
    return arrays


def _add(data: Data, x: Array, addend: Array, y: Array, attributes: Any = None) -> _Step:
    layouts = [_describe(data, data.case.element)] * 3
    descriptor = _create("binary_primitive_desc_create", _engine(), ADD, *layouts, attributes)
    return _Step(descriptor, {"x": x, "addend": addend, "y": y})


def _post_ops(data: Data, with_residual: bool) -> c_void_p:
    post_ops, attributes = _create("post_ops_create"), _create("primitive_attr_create")
    if with_residual:
        _call("post_ops_append_binary", post_ops, ADD, _describe(data, data.case.element))
    if data.case.activation:
        algorithm, *constants = ELTWISE[data.case.activation]
        _call("post_ops_append_eltwise", post_ops, algorithm, *map(c_float, constants))
    _call("primitive_attr_set_post_ops", attributes, post_ops)
    if data.case.is_quantized:
        _call("primitive_attr_set_scales_mask", attributes, ARGUMENTS["y"], 0)
    return attributes


def _forward(data: Data, is_fused: bool) -> list[_Step]:
    case, x, y = data.case, data.operands["x"], data.outputs["y"]
    steps = []
    if case.skip:
        steps.append(_add(data, x, data.operands["skip"], data.outputs["s"]))
        x = data.outputs["s"]
    training = case.op == "batch_train"
    arrays = {"x": x, "y": y, **_parameters(data, training)}
    kind = TRAINING if training else INFERENCE
    if is_fused:
        arrays |= {n: a for n, a in data.operands.items() if n in ("residual", "quant_scale")}
        return [*steps, _Step(_norm(data, kind, _post_ops(data, case.residual)), arrays)]
    steps.append(_Step(_norm(data, kind), arrays))
    if case.residual:
        steps.append(_add(data, y, data.operands["residual"], y, _post_ops(data, False)))
    elif case.activation:
        algorithm, *constants = ELTWISE[case.activation]
        layout = _describe(data, case.results["y"].element)
        arguments = INFERENCE, algorithm, layout, layout, *map(c_float, constants), None
        descriptor = _create("eltwise_forward_primitive_desc_create", _engine(), *arguments)
        steps.append(_Step(descriptor, {"x": y, "y": y}))
    return steps


def _backward(data: Data) -> list[_Step]:
    forward = _norm(data, TRAINING)
    saved = {"x": data.operands["x"], **_parameters(data, True)}
    _contender(data, [_Step(forward, saved | {"y": data.outputs["dx"]})]).run()
    saved.pop("bias", None)
    arrays = saved | {"grad": data.operands["grad"]} | data.outputs
    return [_Step(_norm(data, BACKWARD, forward=forward), arrays)]


def _contender(data: Data, steps: list[_Step]) -> Contender:
    def run() -> None:
        for step in steps:
            if step.run() != 0:
                raise RuntimeError(f"oneDNN failed on {data.case.name}")

    return data.contender(run)


def forms(data: Data, threads: int) -> list[Contender]:
    """With separate primitives and with post-ops, as far as it has kernels for this processor."""
    case = data.case
    # Its RMS backward pass gives results that fail the check.
    if case.needs_framework or (case.gradient and case.op == "rms"):
        return []
    _library().omp_set_num_threads(threads)
    found = []
    fusions = (False, True) if case.activation or case.residual else (False,)
    for is_fused in (True,) if case.is_quantized else fusions:
        with contextlib.suppress(NotImplementedError):
            steps = _backward(data) if case.gradient else _forward(data, is_fused)
            found.append(_contender(data, steps))
    return found


def version() -> str:
    return ".".join(str(number) for number in _library().dnnl_version()[:3])
