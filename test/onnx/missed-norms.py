# RUN: %python %s
"""--extract finds a norm whatever the file records of shapes, or says why it leaves it out."""

import re
import subprocess

import numpy as np

from support.onnx.onnx_bytes import attribute, floats, graph, model, node, value

RUNTIME = "com.microsoft"
LAST = attribute("axes", "ints", [-1])
WEIGHTS = {"g": [1, 2, 3, 4], "e": 1e-5, "matrix": np.eye(4), "filter": np.ones((4, 2, 1))}


def extract(*nodes):
    """Gives each function's first argument and op, after those of a norm that is always found."""
    found = node("LayerNormalization", ["x", "g"], ["y"])
    weights = [floats(name, values) for name, values in WEIGHTS.items()]
    inputs = [value("x", [2, 4]), value("unranked")]
    body = graph([found, *nodes], inputs, [value("y"), value("out")], weights)
    command = ["norm-translate", "--import-onnx", "--extract", "-"]
    source = model(body)
    done = subprocess.run(command, input=source, capture_output=True, check=True)
    functions = re.findall(r"%arg0: tensor<(\S+)>.*?= norm\.(\w+)", done.stdout.decode(), re.DOTALL)
    return functions[1:], done.stderr.decode()


def rms(root="Sqrt", squares=None, padded=None, last=None):
    return [
        squares or node("Mul", ["a", "a"], ["squares"]),
        node("ReduceMean", ["squares"], ["mean"], LAST),
        padded or node("Add", ["mean", "e"], ["padded"]),
        node(root, ["padded"], ["root"], name="root"),
        *(last or [node("Div", ["a", "root"], ["out"])]),
    ]


def check_inferred_types():
    for producers, shape in [
        ([node("Conv", ["unranked", "filter"], ["b"]), node("Sin", ["b"], ["a"])], "?x4x?"),
        ([node("Other", ["x"], ["b"]), node("Gemm", ["b", "matrix"], ["a"])], "?x4"),
        ([node("FusedMatMul", ["x", "matrix"], ["a"], domain=RUNTIME)], "?x4"),
        ([node("Attention", ["x"], ["a"], domain=RUNTIME)], "?x?x?"),
    ]:
        assert extract(*producers, *rms()) == ([(f"{shape}xf32", "rms_norm")], ""), shape


def check_assumed_shapes():
    unknown = node("Other", ["x"], ["a"])
    groups = attribute("groups", "i", 2), attribute("activation", "i", 0)
    for op, inputs, rest, domain, shape, kind in [
        ("LayerNormalization", "ag", (), None, "?x?x4", "layer"),
        ("LayerNormalization", "ag", [attribute("axis", "i", 1)], None, "?x4", "layer"),
        ("SkipSimplifiedLayerNormalization", "aag", (), RUNTIME, "?x?x4", "rms"),
        ("BatchNormalization", "agggg", (), None, "?x4x?x?", "batch"),
        ("SkipGroupNorm", "agga", groups, RUNTIME, "?x?x?x4", "group"),
    ]:
        functions, remarks = extract(unknown, node(op, [*inputs], ["out"], *rest, domain=domain))
        assert functions == [(f"{shape}xf32", f"{kind}_norm")], (op, functions)
        assert f"so it takes a tensor<{shape}xf32>" in remarks, remarks
    skip = node("SkipLayerNormalization", ["x", "a", "g"], ["out"], domain=RUNTIME)
    assert extract(unknown, skip) == ([("2x4xf32", "layer_norm")], "")

    # The assumed rank reaches no other norm.
    first = node("LayerNormalization", ["a", "g"], ["b"])
    functions, _ = extract(unknown, first, node("InstanceNormalization", [*"bgg"], ["out"]))
    assert [shape for shape, _ in functions] == ["?x?x4xf32", "?x4x?x?xf32"], functions


def check_unused_norm():
    unused = node("SimplifiedLayerNormalization", ["x", "g"], ["unused"])
    assert extract(unused, node("Relu", ["x"], ["out"])) == ([("2x4xf32", "rms_norm")], "")


def check_remarks():
    a = node("Relu", ["x"], ["a"])
    outside = [node("Add", ["root", "e"], ["sum"]), node("Div", ["a", "sum"], ["out"])]
    for nodes, remark in [
        ([node("LpNormalization", ["unranked"], ["out"])], '"LpNormalization" is left out'),
        ([node("LRN", ["x"], ["out"])], '"LRN" is left out'),
        ([node("GatedRMSNorm", [*"xgx"], ["out"], domain=RUNTIME)], '"GatedRMSNorm" is left out'),
        ([node("MeanVarianceNormalization", ["unranked"], ["out"])], "left out: the shape of an"),
        ([a, *rms(last=outside)], '"root": remark: not raised: it has an epsilon both under'),
        ([a, *rms(padded=node("Softplus", ["mean"], ["padded"]))], 'its "Softplus" stays generic'),
        ([a, *rms(padded=node("Min", ["mean", "e"], ["padded"]))], "its divisor is none of"),
        ([a, *rms(last=[node("Other", ["a", "root"], ["out"])])], '"root": remark: not raised'),
    ]:
        functions, remarks = extract(*nodes)
        assert not functions and remark in remarks and remarks.count("\n") == 1, (remark, remarks)
    for nodes in ([node("RandomNormalLike", ["x"], ["out"])], [node("Sqrt", ["y"], ["out"])]):
        assert extract(*nodes) == ([], "")


check_inferred_types()
check_assumed_shapes()
check_unused_norm()
check_remarks()
