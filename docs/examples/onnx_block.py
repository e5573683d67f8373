"""Writes block.onnx (batch norm, add, ReLU) and network.onnx (the same after a convolution)."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

CHANNELS = 16
random = np.random.default_rng(0)


def weight(name: str, *shape: int) -> TensorProto:
    return numpy_helper.from_array(random.uniform(0.5, 1.5, shape).astype(np.float32), name)


def image(name: str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", CHANNELS, 28, 28])


def save(name: str, nodes: list[onnx.NodeProto], weights: list[TensorProto]) -> None:
    graph = helper.make_graph(nodes, name, [image("x")], [image("y")], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 15)])
    onnx.save(model, f"{name}.onnx")


def block(source: str) -> list[onnx.NodeProto]:
    return [
        helper.make_node("BatchNormalization", [source, *PARAMETERS], ["normal"], name="bn1"),
        helper.make_node("Add", ["normal", "x"], ["sum"]),
        helper.make_node("Relu", ["sum"], ["y"]),
    ]


PARAMETERS = ["scale", "bias", "mean", "variance"]
weights = [weight(name, CHANNELS) for name in PARAMETERS]
save("block", block("x"), weights)
convolution = helper.make_node("Conv", ["x", "kernel"], ["features"])
weights.append(weight("kernel", CHANNELS, CHANNELS, 1, 1))
save("network", [convolution, *block("features")], weights)
