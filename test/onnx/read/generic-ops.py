# RUN: %python %s > %t.onnx && norm-translate --import-onnx %t.onnx -o %t.mlir
# RUN: norm-opt --allow-unregistered-dialect --mlir-print-debuginfo --mlir-print-local-scope \
# RUN:   %t.mlir | FileCheck %s
# RUN: not norm-run - < %t.onnx 2>&1 | FileCheck %s --check-prefix=LEFT
# RUN: not norm-compile %t.mlir -o %t.o 2>&1 | FileCheck %s --check-prefix=LEFT
"""Nodes that have no conversion keep all that the file says of them."""

import sys

from support.onnx.onnx_bytes import attribute, field, graph, model, node, tensor, tensor_type, value

# LEFT: "a\22b": error: cannot compile these ONNX ops:
# LEFT-SAME: "onnx.Foo", "Bar", "onnx.If", "onnx.Atan", "NoValue". {{.*}}torch-mlir

# CHECK: func.func @main(%[[X:.*]]: tensor<?x3x?xi32> loc("x"),
# CHECK-SAME: !onnx.Seq<tensor<*xf32>> loc("list")) -> (tensor<*xf32>, none)
inputs = [
    value("x", ["batch", 3, -1], 6),
    field(1, "list") + field(2, field(4, field(1, tensor_type(None)))),
]

# CHECK: %[[NONE:.*]] = "onnx.NoValue"
# CHECK: %[[FOO:.*]]:2 = "onnx.Foo"(%[[X]], %[[NONE]])
# CHECK-SAME: a = -3 : si64, b = 5.000000e-01 : f32, c = "q\22\00", d = [1, -2],
# CHECK-SAME: e = [2.500000e+00 : f32], f = ["s"], g = tensor<2xf32>, h = [],
# CHECK-SAME: onnx.opset = 17 : si64
# CHECK-SAME: -> (none, tensor<4xf32>) loc("a\22b")
foo = node(
    "Foo",
    ["x", ""],
    ["", "foo", ""],
    attribute("a", "i", -3),
    attribute("b", "f", 0.5),
    attribute("c", "s", b'q"\0'),
    attribute("d", "ints", [1, -2]),
    attribute("e", "floats", [2.5]),
    attribute("f", "strings", ["s"]),
    attribute("g", "tp", tensor_type([2])),
    attribute("h", "ints", []),
    name='a"b',
    domain="ai.onnx",
)

# CHECK: "onnx.Custom"() {domain_name = "mine", function_name = "Bar", onnx.opset = 99 : si64
# CHECK-SAME: t0 = dense<[1.000000e+00, -2.000000e+00]> : tensor<2xf16>
# CHECK-SAME: t1 = dense<[true, false, true]> : tensor<3xi1>
# CHECK-SAME: t2 = dense<[-1, 2, 7]> : tensor<3xi4>
# CHECK-SAME: t3 = dense<[-5, 6]> : tensor<2xi8>
# CHECK-SAME: t4 = dense<4294967295> : tensor<ui32>
# CHECK-SAME: t5 = dense<["a", "b"]> : tensor<2x!onnx.String>
# CHECK-SAME: t6 = dense<(1.000000e+00,2.000000e+00)> : tensor<1xcomplex<f32>>
# CHECK-SAME: t7 = dense<> : tensor<0x2xf32>
# CHECK-SAME: t8 = dense_resource<big_one> : tensor<256xi8>
# CHECK-SAME: u = sparse<{{\[\[}}0, 1], [1, 2]], [3, 4]> : tensor<2x3xi8>
# CHECK-SAME: loc("Bar_1")
tensors = [
    tensor("", [2], 10) + field(5, [0x3C00, 0xC000]),
    tensor("", [3], 9, raw=b"\1\0\1"),
    tensor("", [3], 22, raw=b"\x2f\x07"),
    tensor("", [2], 3) + field(5, [-5, 6]),
    tensor("", [], 12) + field(11, 2**32 - 1),
    tensor("", [2], 8) + field(6, ["a", "b"]),
    tensor("", [1], 14) + field(4, [1.0, 2.0]),
    tensor("", [0, 2]),
    tensor("big/one", [256], 3, raw=bytes(range(256))),
]
sparse = field(1, tensor("", [2], 3, raw=b"\3\4")) + field(2, tensor("", [2], 7) + field(7, [1, 5]))
bar = node(
    "Bar",
    [],
    ["bar"],
    *[attribute(f"t{i}", "t", content) for i, content in enumerate(tensors)],
    field(1, "u") + field(20, 11) + field(22, sparse + field(3, [2, 3])),
    domain="mine",
)

# CHECK: "onnx.If"
# CHECK-NEXT: %[[INNER:.*]] = "onnx.Atan"(%[[FOO]]#1)
# CHECK-NEXT: "onnx.Yield"(%[[INNER]])
# CHECK-NEXT: }, {
# CHECK-NEXT: "onnx.Yield"(%[[FOO]]#1)
# CHECK-NEXT: onnx.regions = ["then_branch", "else_branch"]
branches = [
    attribute("then_branch", "g", graph([node("Atan", ["foo"], ["t"])], outputs=[value("t")])),
    attribute("else_branch", "g", graph(outputs=[value("foo")])),
]

# CHECK: "onnx.Custom"() {domain_name = "", function_name = "NoValue"
nodes = [foo, bar, node("If", ["bar"], ["y"], *branches), node("NoValue", [], ["z"])]
body = graph(nodes, inputs, [value("y"), field(1, "z")], values=[value("foo", [4])])
sys.stdout.buffer.write(model(body, [("", 17), ("mine", 99), ("ai.onnx", 11)]))
