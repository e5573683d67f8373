# RUN: rm -rf %t && mkdir -p %t/model && cd %t && %python %s
"""Each bad file gets status 1, an error that names the cause, and no output."""

import os
import subprocess
from pathlib import Path

from support.onnx.onnx_bytes import attribute, field, graph, model, node, tensor, value


def with_tensors(*tensors):
    return model(graph(initializers=tensors))


def with_node(*attributes, op="Tanh", inputs=("x",), output="y", domain=None, **options):
    only = node(op, inputs, [output], *attributes, name="the\nnode", domain=domain)
    return model(graph([only], [value("x", [2])], [value("y", [2])]), **options)


def external(**entries):
    return with_tensors(tensor("w", [4], **entries))


def nested(depth):
    body = graph()
    for _ in range(depth):
        body = graph([node("If", [], [], attribute("then_branch", "g", body))])
    return model(body)


def sparse(position):
    indices = tensor("", [1], 7) + field(7, position)
    return model(
        field(15, field(1, tensor("w", [1], raw=bytes(4))) + field(2, indices) + field(3, 4))
    )


Path("model/data").write_bytes(bytes(16))
Path("model-secret").write_bytes(bytes(16))
Path("model/link").symlink_to("../model-secret")
os.mkfifo("model/pipe")

NODE = '"the\\0Anode": error: '
AXIS = attribute("axis", "i", 1)
CASES = [
    (b"", "model/m.onnx: error: not an ONNX model: the file is empty"),
    (with_node()[:-9], "truncated"),
    (b"func.func @f()", "not an ONNX model"),
    (field(1, 8), "it has no graph"),
    (nested(3000), "nested more than 100 levels"),
    (with_node() + field(7, graph()), "has a second graph"),
    (with_node(inputs=["x\0y"]), "holds a zero byte"),
    (with_node(opsets=[("", 0)]), NODE + "unknown opset 0"),
    (with_node(opsets=[]), NODE + 'the model imports no opset of the domain "ai.onnx"'),
    (with_node(domain="mine"), 'no opset of the domain "mine"'),
    (with_node(op=None), NODE + "the node has no op type"),
    (with_node(inputs=["z"]), NODE + 'the input "z" is not'),
    (with_node(output="x"), NODE + 'the value "x" is defined twice'),
    (with_node(output="z"), 'nothing defines the graph\'s output "y"'),
    (with_node(AXIS, AXIS), NODE + 'attribute "axis" is given twice'),
    (with_node(attribute("", "i", 1)), NODE + "an attribute has no name"),
    (with_node(AXIS + field(20, 99)), "unknown type 99"),
    (with_node(AXIS + field(20, 1)), 'attribute "axis" is not of its type'),
    (with_node(attribute("value", "t", None)), "is not of its type"),
    (model(graph(inputs=[value("x", [1] * 65)])), "a rank of 65"),
    (with_tensors(tensor("w", [2], raw=bytes(7))), '"w": error: the tensor has 7 bytes'),
    (with_tensors(tensor("w", [2]) + field(4, 1.0)), "1 values of data, but a tensor<2xf32>"),
    (with_tensors(tensor("w", [1 << 40])), "has 0 values"),
    (with_tensors(tensor("w", [1 << 32, 1 << 32])), "more than 2^48"),
    (with_tensors(tensor("w", [-1])), "negative size -1"),
    (with_tensors(tensor("w", [], -1)), "unknown element type -1"),
    (sparse(4), "outside its shape"),
    (sparse(-1), "outside its shape"),
    (external(location="absent"), '"w": error: cannot read the external data "absent"'),
    (external(location="../model-secret"), "outside the model's folder"),
    (external(location=Path("model-secret").resolve()), "outside the model's folder"),
    (external(location="link"), "outside the model's folder"),
    (external(location="pipe"), "not a regular file"),
    (external(offset=0), "has no location"),
    (external(location="data", offset=1), "has 16 bytes, but the tensor needs 16 from offset 1"),
    (external(location="data", offset=-1), "no count of bytes"),
    (external(location="data", length=8), "has 8 bytes, but the tensor's shape needs 16"),
    (with_tensors(*[tensor(f"w{i}", [4], location="data") for i in range(99)]), "times over"),
]

for contents, expected in CASES:
    Path("model/m.onnx").write_bytes(contents)
    command = ["norm-translate", "--import-onnx", "model/m.onnx", "-o", "out.mlir"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and expected in done.stderr, (expected, done)
    assert not Path("out.mlir").exists(), expected
