"""ONNX Runtime, with its inputs and outputs bound."""

import functools

import numpy as np
import onnx
import onnxruntime
from onnx import helper

from .cases import EPSILON, Case
from .data import Contender, Data

OPSET, IR_VERSION = 23, 11
ELEMENTS = {"f32": onnx.TensorProto.FLOAT, "f16": onnx.TensorProto.FLOAT16}


def _nodes(case: Case) -> list[onnx.NodeProto]:
    inputs = [name for name in case.operands if name != "residual"]
    outputs = ["normalized" if case.fused else "y"]
    if case.op == "batch_train":
        inputs, outputs = [*inputs, "mean", "variance"], [*outputs, "new_mean", "new_variance"]
    prefix = {"rms": "RMS", "batch_train": "Batch"}.get(case.op, case.op.capitalize())
    node = helper.make_node(f"{prefix}Normalization", inputs, outputs, epsilon=EPSILON)
    if case.op == "group":
        node.attribute.append(helper.make_attribute("num_groups", case.groups))
    if case.op == "batch_train":
        node.attribute.append(helper.make_attribute("training_mode", 1))
    if not case.fused:
        return [node]
    add = helper.make_node("Add", ["normalized", "residual"], ["sum"])
    return [node, add, helper.make_node("Relu", ["sum"], ["y"])]


def onnx_runtime(data: Data, threads: int) -> Contender | None:
    """None where ONNX has no such layout, or the runtime no such type."""
    case = data.case
    if case.channels_last or case.element not in ELEMENTS:
        return None
    inputs = {name: data.operands[name] for name in ("x", "residual") if name in data.operands}
    weights = {name: array for name, array in data.operands.items() if name not in inputs}
    if case.op == "batch_train":
        weights |= {name: np.ones(case.channels, np.float32) for name in ("mean", "variance")}
    graph = helper.make_graph(
        _nodes(case),
        case.name,
        [
            helper.make_tensor_value_info(name, ELEMENTS[case.element], case.shape)
            for name in inputs
        ],
        [helper.make_tensor_value_info("y", ELEMENTS[case.element], case.shape)],
        [onnx.numpy_helper.from_array(array, name) for name, array in weights.items()],
    )
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    binding = session.io_binding()
    for name, array in inputs.items():
        binding.bind_input(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
    binding.bind_output("y", "cpu", 0, data.output.dtype, case.shape, data.output.ctypes.data)
    return data.contender(functools.partial(session.run_with_iobinding, binding))
