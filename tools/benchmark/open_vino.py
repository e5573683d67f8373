"""OpenVINO's CPU plugin, on the shared buffers."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import openvino
from openvino import _pyopenvino
from openvino import opset13 as ops

from .cases import EPSILON, NEGATIVE_SLOPE, Activation, Case
from .data import Contender, Data

Node = Any
TYPES = {"f32": openvino.Type.f32, "f16": openvino.Type.f16, "bf16": openvino.Type.bf16}
ACTIVATIONS: dict[Activation | None, Callable[[Node], Node]] = {
    None: lambda v: v,
    "relu": ops.relu,
    "relu6": lambda v: ops.clamp(v, 0, 6),
    "hardswish": ops.hswish,
    "leaky_relu": lambda v: ops.prelu(v, _scalar(NEGATIVE_SLOPE)),
    "silu": ops.swish,
    "gelu": lambda v: ops.gelu(v, "erf"),
    "gelu_tanh": lambda v: ops.gelu(v, "tanh"),
}


@functools.cache
def _core() -> Any:
    return openvino.Core()


def _scalar(value: float) -> Node:
    return ops.constant(np.array([value], np.float32))


def _in_place_axes(case: Case, x: Node, weights: Mapping[str, Node]) -> Node:
    """Reduces over the axes as they lie in memory."""
    axis, shape = case.parameter_axis, case.shape
    along = {name: array.reshape(case.along_channels) for name, array in weights.items()}
    if case.op == "batch":
        factor = along["scale"] / np.sqrt(along["variance"] + np.float32(EPSILON))
        return x * factor + (along["bias"] - along["mean"] * factor)
    if case.op == "rms":
        # The spelling that the plugin fuses into one kernel.
        squares = ops.reduce_mean(ops.power(x, _scalar(2)), np.array([-1]), True)
        inverse = ops.power(ops.sqrt(squares + _scalar(EPSILON)), _scalar(-1))
        return x * inverse * along["scale"]
    if case.op == "group":
        shape = (*shape[:axis], case.groups, -1, *shape[axis + 1 :])
    first = 0 if case.op == "batch_train" else 1
    axes = [i for i in range(first, len(shape)) if i != axis] if case.has_channels else [axis]
    y = ops.mvn(ops.reshape(x, shape, False), np.array(axes), True, EPSILON, "inside_sqrt")
    return ops.reshape(y, case.shape, False) * along["scale"] + along["bias"]


def _group_op(case: Case, x: Node, weights: Mapping[str, Node]) -> Node:
    """Its own op, which wants the channels first."""
    rank = len(case.shape)
    order = np.array([0, rank - 1, *range(1, rank - 1)] if case.channels_last else range(rank))
    parameters = weights["scale"], weights["bias"]
    y = ops.group_normalization(ops.transpose(x, order), *parameters, case.groups, EPSILON)
    return ops.transpose(y, np.argsort(order))


def _contender(data: Data, norm: Callable[..., Node], threads: int) -> Contender:
    case = data.case
    weights = {n: a.astype(np.float32) for n, a in data.operands.items() if a.ndim == 1}
    inputs = {
        name: ops.parameter(case.shape, TYPES[case.element])
        for name in data.operands
        if name not in weights
    }
    # The graph is in f32, and the plugin lowers its precision, as it does for an imported model.
    wide = {name: ops.convert(node, TYPES["f32"]) for name, node in inputs.items()}
    s = wide["x"] + wide["skip"] if case.skip else wide["x"]
    y = norm(case, s, weights)
    values = {
        "y": ACTIVATIONS[case.activation](y + wide["residual"] if case.residual else y),
        "s": s,
    }
    results = [ops.convert(values[name], TYPES[t.element]) for name, t in case.results.items()]
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": case.element,
        "ENABLE_HYPER_THREADING": True,
        # It would pin the thread that the other contenders run on.
        "ENABLE_CPU_PINNING": False,
    }
    model = openvino.Model(results, list(inputs.values()))
    request = _core().compile_model(model, "CPU", settings).create_infer_request()

    def share(array: Any, element: str) -> Any:
        return openvino.Tensor(array.view(f"f{array.itemsize}"), array.shape, TYPES[element])

    for index, name in enumerate(inputs):
        request.set_input_tensor(index, share(data.operands[name], case.element))
    for index, (name, tensor) in enumerate(case.results.items()):
        request.set_output_tensor(index, share(data.outputs[name], tensor.element))
    # Beneath the Python wrapper, which sorts out its arguments on each call.
    infer = _pyopenvino.InferRequest.infer
    return data.contender(functools.partial(infer, request, {}, True, False))


def forms(data: Data, threads: int) -> list[Contender]:
    case = data.case
    if case.needs_framework or case.gradient or case.is_quantized:
        return []
    norms = [_in_place_axes, *([_group_op] if case.op in ("group", "instance") else [])]
    return [_contender(data, norm, threads) for norm in norms]


def version() -> str:
    return str(openvino.__version__).partition("-")[0]
