# RUN: %python %s > %t.onnx
# RUN: not norm-run %t.onnx 2>&1 | FileCheck %s --implicit-check-not="shape inference"
# RUN: not norm-compile %t.onnx -o %t.o 2>&1 | FileCheck %s --implicit-check-not="shape inference"
# RUN: not norm-translate --import-onnx %t.onnx 2>&1 | FileCheck %s --check-prefix=IMPORT
"""Nobody is sent to infer the shapes of a model that could not run even with them."""

import sys

from support.onnx.onnx_bytes import floats, graph, model, node, value

# CHECK: "Atan_0": error: cannot compile these ONNX ops: "onnx.Atan". To run a whole model
# IMPORT: "LayerNormalization_2": error: {{.*}}Run ONNX's shape inference
nodes = [
    node("Atan", ["x"], ["a"]),
    node("Relu", ["a"], ["b"]),
    node("LayerNormalization", ["b", "scale"], ["y"]),
]
body = graph(nodes, [value("x", [2, 2])], [value("y")], [floats("scale", [1, 2])])
sys.stdout.buffer.write(model(body))
