# RUN: rm -rf %t && mkdir -p %t/model/weights && cd %t && %python %s
"""Runs models, and the layers extracted from them, against NumPy."""

import re
import subprocess
from pathlib import Path

import numpy as np

from support.onnx.onnx_bytes import (
    FLOAT16,
    attribute,
    field,
    floats,
    graph,
    model,
    node,
    tensor,
    value,
)

WIDTH = 300
random = np.random.default_rng(0)
x = random.standard_normal((2, WIDTH), np.float32)
scale, bias = random.standard_normal((2, WIDTH), np.float32)
np.save("x.npy", x)
normalized = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)


def tool(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def check(program, expected, *flags):
    outputs = [f"--output=y{i}.npy" for i in range(len(expected))]
    tool("norm-run", program, "--input=x.npy", *outputs, *flags)
    for i, array in enumerate(expected):
        np.testing.assert_allclose(np.load(f"y{i}.npy"), array, atol=1e-5, rtol=1e-5)


def check_whole_model():
    """With external data, an initializer among the inputs, and outputs of unrecorded type."""
    Path("model/weights/data").write_bytes(bytes(3) + scale.tobytes())
    weights = [
        tensor("scale", [WIDTH], location="weights/../weights/data", offset=3),
        tensor("bias", [WIDTH]) + field(4, bias.tolist()),
    ]
    nodes = [
        node("LayerNormalization", ["x", "scale", "bias"], ["y", "mean"]),
        node("Relu", ["y"], ["z"]),
    ]
    inputs = [value("scale", [WIDTH]), value("x", ["n", WIDTH])]
    outputs = [value("mean"), field(1, "z"), value("y", ["n", WIDTH])]
    Path("model/m.onnx").write_bytes(model(graph(nodes, inputs, outputs, weights)))
    y = normalized * scale + bias
    check("model/m.onnx", [x.mean(-1, keepdims=True), np.maximum(y, 0), y])
    tool("norm-compile", "model/m.onnx", "-o", "m.o", "--header", "m.h")
    assert "norm_call_main" in Path("m.h").read_text()


def check_cached_model():
    """In the Hugging Face cache, a model and its data are both links into a sibling folder."""
    weights = [tensor("scale", [WIDTH], location="m.onnx_data")]
    nodes = [node("LayerNormalization", ["x", "scale"], ["y"])]
    files = {"m.onnx": model(graph(nodes, [value("x", x.shape)], [value("y")], weights))}
    files["m.onnx_data"] = scale.tobytes()
    for folder in ("blobs", "snapshots/main"):
        Path(folder).mkdir(parents=True)
    for number, (name, contents) in enumerate(files.items()):
        Path(f"blobs/{number}").write_bytes(contents)
        Path("snapshots/main", name).symlink_to(f"../../blobs/{number}")
    check("snapshots/main/m.onnx", [normalized * scale])


def check_named_sizes():
    """Sizes of one name are equal, and the others may turn out to be 1."""
    for name, message in (("n", "same name"), ("m", "must be equal or 1"), ("?", "equal or 1")):
        inputs = [value("a", ["?" if name == "?" else "n"]), value("b", [name])]
        Path("add.onnx").write_bytes(
            model(graph([node("Add", [*"ab"], ["y"])], inputs, [value("y")]))
        )
        assert ("scf.if" in tool("norm-translate", "--import-onnx", "add.onnx")) == (name != "n")
        for size, is_refused in ((3, False), (1, name == "n"), (2, True)):
            command = ["norm-run", "add.onnx", f"--shape={size}", "--shape=3"]
            run = subprocess.run(command, capture_output=True, text=True, check=False)
            assert message in run.stderr if is_refused else "3xf32" in run.stdout, run
        assert "3xf32" in tool("norm-run", "add.onnx", "--shape=3")


def spelled_out_norm(name):
    axes = attribute("axes", "ints", [-1])
    steps = [
        ("ReduceMean", ["b"], "mean", axes),
        ("Sub", ["b", "mean"], "centred"),
        ("Pow", ["centred", "two"], "squares"),
        ("ReduceMean", ["squares"], "variance", axes),
        ("Add", ["variance", "epsilon"], "padded"),
        ("Sqrt", ["padded"], "deviation"),
        ("Div", ["centred", "deviation"], "unit"),
        ("Mul", ["unit", "scale"], "out"),
    ]
    return [node(op, ins, [out], *rest, name=name) for op, ins, out, *rest in steps]


def check_extracted():
    """Among ops with no conversion and no recorded type."""
    halves = scale.astype(np.float16)
    nodes = [
        node("Unknown", ["x"], ["untyped"]),
        node("Unknown", ["untyped"], ["a"]),
        node("Cast", ["halves"], ["widened"], attribute("to", "i", 1)),
        node("LayerNormalization", ["a", "widened"], ["first"], name="/block.0/norm"),
        node("LayerNormalization", ["first", "scale"], ["second"], name='block*/0"\nnorm'),
        node("Unknown", ["second"], ["b"]),
        *spelled_out_norm("7"),
    ]
    weights = [floats("scale", scale), floats("two", 2), floats("epsilon", 1e-5)]
    weights.append(tensor("halves", [WIDTH], FLOAT16, halves.tobytes()))
    recorded = [value(name, ["n", WIDTH]) for name in "ab"]
    body = graph(nodes, [value("x")], [value("out")], weights, recorded)
    Path("parts.onnx").write_bytes(model(body))
    tool("norm-translate", "--import-onnx", "--extract", "parts.onnx", "-o", "parts.mlir")
    scales = {"block_0_norm": halves, "block_0_norm_2": scale, "norm_7": scale}
    assert re.findall(r"func\.func @(\w+)", Path("parts.mlir").read_text()) == list(scales)
    for name, factor in scales.items():
        check("parts.mlir", [normalized * factor], "--function", name)


def check_missed_norms():
    """A spelled-out norm with no recorded shape is not passed over in silence."""
    weights = [floats("scale", scale), floats("two", 2), floats("epsilon", 1e-5)]
    found = node("LayerNormalization", ["x", "scale"], ["a"])
    missed = [node("Unknown", ["a"], ["b"]), *spelled_out_norm("lost")]
    pooled = [node("Unknown", ["a"], ["b"]), node("ReduceMean", ["b"], ["out"])]
    for nodes, status, is_remarked in [
        ([node("Relu", ["x"], ["a"]), *missed], 1, True),
        ([found, *missed], 0, True),
        ([found, *pooled], 0, False),
    ]:
        body = graph(nodes, [value("x", [2, WIDTH])], [value("out")], weights)
        command = ["norm-translate", "--import-onnx", "--extract", "-"]
        run = subprocess.run(command, input=model(body), capture_output=True, check=False)
        assert run.returncode == status, run.stderr
        remark = re.search(
            rb'"lost": remark: norms may be missed.* 2 .*shape inference', run.stderr
        )
        assert remark if is_remarked else not run.stderr, run.stderr


def check_long_mean():
    long = np.full((1, 1 << 20), 100.1, np.float32)
    np.save("long.npy", long)
    for shape in (long.shape, [1, "n"]):
        body = graph([node("ReduceMean", ["x"], ["y"])], [value("x", shape)], [value("y")])
        Path("mean.onnx").write_bytes(model(body))
        tool("norm-run", "mean.onnx", "--input=long.npy", "--output=mean.npy")
        np.testing.assert_allclose(np.load("mean.npy"), long[:, :1], rtol=1e-6)


def check_left_nodes():
    """An unused constant of any type is no obstacle, and a neighbour that is left says why."""
    unused = [tensor("bytes", [3], 2, bytes(3)), tensor("complex", [1], 14, bytes(8))]
    body = graph([node("Relu", ["x"], ["y"])], [value("x", x.shape)], [value("y")], unused)
    Path("unused.onnx").write_bytes(model(body))
    check("unused.onnx", [np.maximum(x, 0)])
    for shape, cause in [([5], b"(tensor<5xf32>, tensor<7xf32>)"), (None, b"shape inference")]:
        inputs = [value("a", shape), value("b", [7])]
        body = graph([node("Add", ["a", "b"], ["y"])], inputs, [value("y")])
        run = subprocess.run(["norm-run", "-"], input=model(body), capture_output=True, check=False)
        assert run.returncode == 1 and cause in run.stderr, run.stderr


check_whole_model()
check_cached_model()
check_named_sizes()
check_left_nodes()
check_long_mean()
check_extracted()
check_missed_norms()
