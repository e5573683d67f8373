"""ONNX Runtime, with its inputs and outputs bound."""

import functools
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper

from .cases import EPSILON, NEGATIVE_SLOPE, Case
from .data import Contender, Data
from .reference import Array

OPSET, IR_VERSION, MICROSOFT = 23, 11, "com.microsoft"
ELEMENTS = {"f32": onnx.TensorProto.FLOAT, "f16": onnx.TensorProto.FLOAT16}


class _Graph:
    def __init__(self, data: Data) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights = {name: array for name, array in data.operands.items() if array.ndim == 1}

    def constant(self, array: Array) -> str:
        name = f"constant{len(self.weights)}"
        self.weights[name] = array
        return name

    def add(self, op: str, *inputs: str, more: tuple[str, ...] = (), **attributes: Any) -> str:
        """Gives the name of the node's first output. `more` names the others."""
        name = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name, *more], **attributes))
        return name


def _standard_norm(graph: _Graph, case: Case) -> str:
    if case.skip:
        graph.nodes.append(helper.make_node("Add", ["x", "skip"], ["s"]))
    inputs = ["s" if case.skip else "x", *graph.weights]
    attributes: dict[str, Any] = {"num_groups": case.groups} if case.op == "group" else {}
    if case.op == "batch_train":
        inputs += [graph.constant(np.ones(case.channels, np.float32)) for _ in range(2)]
        attributes = {"training_mode": 1, "more": ("new_mean", "new_variance")}
    prefix = {"rms": "RMS", "batch_train": "Batch"}.get(case.op, case.op.capitalize())
    return graph.add(f"{prefix}Normalization", *inputs, epsilon=EPSILON, **attributes)


def _skip_norm(graph: _Graph, case: Case) -> str:
    op = f"Skip{'Simplified' if case.op == 'rms' else ''}LayerNormalization"
    inputs = "x", "skip", *case.parameters
    return graph.add(op, *inputs, more=("", "", "s"), domain=MICROSOFT, epsilon=EPSILON)


def _groups_as_instances(graph: _Graph, case: Case) -> str:
    """As PyTorch exports a group norm."""
    ones = np.ones(case.groups, graph.weights["scale"].dtype)
    y = graph.add("Reshape", "x", graph.constant(np.array([case.shape[0], case.groups, -1])))
    unit = graph.constant(ones), graph.constant(0 * ones)
    y = graph.add("InstanceNormalization", y, *unit, epsilon=EPSILON)
    y = graph.add("Reshape", y, graph.constant(np.array(case.shape)))
    for op, name in (("Mul", "scale"), ("Add", "bias")):
        y = graph.add(op, y, graph.constant(graph.weights[name].reshape(case.along_channels)))
    return y


def _activate(graph: _Graph, case: Case, v: str) -> str:
    match case.activation:
        case None:
            return v
        case "relu":
            return graph.add("Relu", v)
        case "relu6":
            dtype = graph.weights["scale"].dtype
            return graph.add("Clip", v, *(graph.constant(np.array(end, dtype)) for end in (0, 6)))
        case "hardswish":
            return graph.add("HardSwish", v)
        case "leaky_relu":
            return graph.add("LeakyRelu", v, alpha=NEGATIVE_SLOPE)
        case "silu":
            return graph.add("Mul", v, graph.add("Sigmoid", v))
        case "gelu" | "gelu_tanh":
            return graph.add("Gelu", v, approximate="none" if case.activation == "gelu" else "tanh")


def _contender(data: Data, graph: _Graph, y: str, threads: int) -> Contender:
    case = data.case
    inputs = {name: array for name, array in data.operands.items() if array.ndim > 1}
    outputs = {y if name == "y" else name: array for name, array in data.outputs.items()}
    declared = (
        [helper.make_tensor_value_info(name, ELEMENTS[case.element], case.shape) for name in names]
        for names in (inputs, outputs)
    )
    weights = [onnx.numpy_helper.from_array(array, name) for name, array in graph.weights.items()]
    model = helper.make_model(
        helper.make_graph(graph.nodes, case.name, next(declared), next(declared), weights),
        opset_imports=[helper.make_opsetid("", OPSET), helper.make_opsetid(MICROSOFT, 1)],
        ir_version=IR_VERSION,
    )

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Long enough to bridge two calls. The next contender must wait it out.
    options.add_session_config_entry("session.intra_op.spin_duration_us", "5000")
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    )
    binding = session.io_binding()
    for bind, arrays in ((binding.bind_input, inputs), (binding.bind_output, outputs)):
        for name, array in arrays.items():
            bind(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
    return data.contender(functools.partial(session.run_with_iobinding, binding))


def forms(data: Data, threads: int) -> list[Contender]:
    """None where ONNX has no such op or layout, or the runtime no such type."""
    case = data.case
    if case.needs_framework or case.gradient or case.channels_last:
        return []
    if case.element not in ELEMENTS or case.parameter_element or case.result_element:
        return []
    norms = [_standard_norm]
    norms += [_skip_norm] if case.skip else []
    norms += [_groups_as_instances] if case.op == "group" else []
    found = []
    for norm in norms:
        graph = _Graph(data)
        y = norm(graph, case)
        y = _activate(graph, case, graph.add("Add", y, "residual") if case.residual else y)
        found.append(_contender(data, graph, y, threads))
    return found


def version() -> str:
    return str(onnxruntime.__version__)
