# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""A model's own functions are read in place of their calls."""

import re
import subprocess
from pathlib import Path

import numpy as np

from support.onnx.onnx_bytes import (
    attribute,
    field,
    floats,
    function,
    graph,
    model,
    node,
    reference,
    value,
)
from support.running.runners import run_tool

WIDTH = 300
OPSETS = [("", 17), ("mine", 1)]
x, scale, bias = np.random.default_rng(0).standard_normal((3, 2, WIDTH), np.float32)
np.save("x.npy", x)


def normalized(values, epsilon):
    centred = values - values.mean(-1, keepdims=True)
    return centred / np.sqrt(values.var(-1, keepdims=True) + epsilon)


def call(callee, inputs, outputs, *attributes, **options):
    return node(callee, inputs, outputs, *attributes, domain="mine", **options)


def save(nodes, functions, outputs="y"):
    body = graph(nodes, [value("x", x.shape)], [*map(value, outputs)], [floats("bias", bias)])
    Path("m.onnx").write_bytes(model(body, OPSETS, functions))


def check_values():
    # Its constant is large enough to be a resource, and each call needs it.
    inner = [
        node("Constant", [], ["g"], attribute("value", "t", floats("", scale))),
        node(
            "LayerNormalization", ["x", "g", "b"], ["y"], reference("epsilon", "f", "e"), name="ln"
        ),
    ]
    outer = [call("Norm", ["y", ""], ["x"], reference("e", "f", "f"), name="inner")]
    functions = [
        function("Outer", ["y"], ["x", "y"], outer),
        function("Norm", ["x", "b"], ["y"], inner, defaults=[attribute("e", "f", 0.5)]),
        function("Norm", ["x", "b"], ["y"], inner, overload="plain"),
    ]
    nodes = [
        call("Norm", ["x", "bias"], ["a"], attribute("e", "f", 2.0), name="given"),
        call("Norm", ["x"], ["b"], name="default"),
        call("Norm", ["x"], ["c"], name="absent") + field(8, "plain"),
        call("Outer", ["a"], ["d", "e"], attribute("f", "f", 3.0), name="passed"),
        call("Outer", ["x"], ["f"], name="unpassed"),
    ]
    a, default = normalized(x, 2) * scale + bias, normalized(x, 0.5) * scale
    expected = [default, normalized(x, 1e-5) * scale, normalized(a, 3) * scale, a, default]
    save(nodes, functions, "bcdef")
    run_tool("norm-run", "m.onnx", "--input=x.npy", *(f"--output={name}.npy" for name in "bcdef"))
    for name, array in zip("bcdef", expected, strict=True):
        np.testing.assert_allclose(np.load(f"{name}.npy"), array, atol=1e-5, rtol=1e-5)

    run_tool("norm-translate", "--import-onnx", "--extract", "m.onnx", "-o", "m.mlir")
    names = ["given_ln", "default_ln", "absent_ln", "passed_inner_ln", "unpassed_inner_ln"]
    assert re.findall(r"func\.func @(\w+)", Path("m.mlir").read_text()) == names


def check_passed_graph():
    """It sees the caller's names, and not the function's."""
    branch = graph([node("Sin", ["x"], ["z"])], outputs=[value("z")])
    branches = [reference(name, "g", "body") for name in ("then_branch", "else_branch")]
    choose = function("Choose", ["x"], ["y"], [node("If", ["x"], ["y"], *branches)])
    save([call("Choose", ["bias"], ["y"], attribute("body", "g", branch))], [choose])
    run_tool("norm-translate", "--import-onnx", "m.onnx", "-o", "m.mlir")
    assert Path("m.mlir").read_text().count('"onnx.Sin"(%arg0)') == 2


def check_refusals():
    def calling(name, callee, times=1):
        return function(name, ["x"], ["0"], [call(callee, ["x"], [str(i)]) for i in range(times)])

    leaf = function("f40", ["x"], ["x"], [])
    cases = {
        "is recursive": [calling("f0", "f1"), calling("f1", "f0")],
        "more than 250000 nodes": [*(calling(f"f{i}", f"f{i + 1}", 2) for i in range(40)), leaf],
        "is defined twice": [leaf, leaf],
        "more inputs or outputs than": [function("f0", [], ["y"], [])],
        'nothing defines the function\'s output "y"': [function("f0", ["x"], ["y"], [])],
        'the input "bias" is not': [function("f0", ["x"], ["y"], [node("Sin", ["bias"], ["y"])])],
    }
    for message, functions in cases.items():
        save([call("f0", ["x"], ["y"])], functions)
        done = subprocess.run(["norm-run", "m.onnx"], capture_output=True, text=True, check=False)
        assert done.returncode == 1 and message in done.stderr, (message, done.stderr)


check_values()
check_passed_graph()
check_refusals()
