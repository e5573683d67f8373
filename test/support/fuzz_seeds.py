"""Writes the seeds of a fuzz target: python3 -m support.fuzz_seeds TARGET FOLDER."""

import io
import random
import sys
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
    tensor,
    tensor_type,
    value,
)

INT32, INT64, STRING, BOOL, FLOAT16, DOUBLE = 6, 7, 8, 9, 10, 11
INT4, FLOAT6, NEWER = 22, 27, 99
MICROSOFT = "com.microsoft"


def npy():
    types = ("<f4", ">f4", "<f2", ">f8", "|i1", "<i2", ">i4", "<i8", "|b1", "|u1")
    for index, shape in enumerate(2 * [(), (0,), (3,), (2, 3), (2, 0, 2), (2, 1, 3, 2)]):
        array = np.ones(shape, types[index % len(types)], order="CF"[index // 6])
        for version in (1, 2, 3):
            file = io.BytesIO()
            np.lib.format.write_array(file, array, (version, 0))
            yield file.getvalue()


def _one_node(op, opset, parameters, outputs=1, domain=None, shape=(2, 4, 4), **attributes):
    kinds = {int: "i", float: "f", list: "ints"}
    attributes = [attribute(key, kinds[type(v)], v) for key, v in attributes.items()]
    names, results = "abcd"[:parameters], ["y", "m", "v", "s"][:outputs]
    inputs = ["x", "x"] if op.startswith("Skip") else ["x"]
    nodes = [node(op, [*inputs, *names], results, *attributes, name="n", domain=domain)]
    weights = [floats(name, [1, 2, 3, 4]) for name in names]
    body = graph(nodes, [value("x", shape)], [value(name) for name in results], weights)
    return model(body, [("", opset), *([(domain, 1)] if domain else [])])


def _spelled_out(shape, opset):
    axes = (["axes"], []) if opset >= 18 else ([], [attribute("axes", "ints", [-1])])
    steps = [
        ("Cast", ["x"], "w", attribute("to", "i", 1)),
        ("ReduceMean", ["w", *axes[0]], "m", *axes[1]),
        ("Sub", ["w", "m"], "d"),
        ("Constant", [], "2", attribute("value", "t", floats("", 2))),
        ("Pow", ["d", "2"], "q"),
        ("ReduceMean", ["q", *axes[0]], "v", *axes[1]),
        ("Constant", [], "e", attribute("value_float", "f", 1e-5)),
        ("Add", ["v", "e"], "p"),
        ("Sqrt", ["p"], "r"),
        ("Div", ["d", "r"], "u"),
        ("Mul", ["u", "g"], "y"),
    ]
    nodes = [node(op, inputs, [output], *rest) for op, inputs, output, *rest in steps]
    weights = [floats("g", [1, 2, 3, 4]), tensor("axes", [1], INT64) + field(7, -1)]
    body = graph(nodes, [value("x", shape, FLOAT16)], [value("y", shape)], weights)
    return model(body, [("", opset)])


def _structures():
    """Subgraphs, sparse and typed data, sequences and every kind of attribute."""
    x, y = [value("x", [2, 4])], [value("y", [2, 4])]
    branch = graph([node("LayerNormalization", ["x", "g"], ["z"])], [], [value("z", [2, 4])])
    branches = [attribute(name, "g", branch) for name in ("then_branch", "else_branch")]
    weights = [floats("g", [1, 2, 3, 4]), tensor("c", [], BOOL) + field(5, 1)]
    yield graph([node("If", ["c"], ["y"], *branches)], x, y, weights)

    indices = tensor("", [2], INT64) + field(7, [0, 3])
    sparse = field(1, floats("g", [1, 2])) + field(2, indices) + field(3, 4)
    yield graph([node("LayerNormalization", ["x", "g"], ["y"])], x, y) + field(15, sparse)

    data = [(1, 4, 1.0), (FLOAT16, 5, 7), (INT32, 5, -1), (STRING, 6, "s"), (13, 11, 5)]
    for element, number, item in data:
        weights = [tensor("g", [2], element) + field(number, [item, item])]
        yield graph([node("Identity", ["g"], ["y"])], [], [value("y")], weights)

    kinds = {"f": 1.0, "i": 1, "s": "s", "t": floats("", [1]), "floats": [1.0], "ints": [1]}
    kinds |= {"strings": ["s"], "tp": tensor_type([2, "n"], 1)}
    attributes = [attribute(kind, kind, content) for kind, content in kinds.items()]
    sequence = field(1, "x") + field(2, field(4, field(1, tensor_type([2], 1))))
    yield graph([node("Other", ["x", ""], ["y", ""], *attributes)], [sequence], y)

    fill = node("ConstantOfShape", ["n"], ["g"], attribute("value", "t", floats("", [1])))
    size = node("Constant", [], ["n"], attribute("value_ints", "ints", [4]))
    yield graph([size, fill, node("LayerNormalization", ["x", "g"], ["y"])], x, y)


def _external_data():
    """The names are those of test/fuzz/data_folder.c."""
    norm = [node("LayerNormalization", ["x", "g", "b"], ["y"])]
    names = ("data", "blob", "none", "pipe", "away", "loop", "sub", "sub/./data", "up/other")
    for name, size in (*((name, 4) for name in names), ("data", 256)):
        weights = [
            tensor("g", [size], location=name, offset=8, length=4 * size),
            tensor("b", [size], DOUBLE, location="sub/../data"),
        ]
        yield graph(norm, [value("x", [2, size])], [value("y")], weights)
    for element in (BOOL, STRING, INT4, FLOAT6, NEWER):
        yield graph([], [], [value("y")], [tensor("y", [3, 100], element, location="data")])


def _chain(opset, steps, shape):
    """A step is an op, its inputs as letters, its output and its attributes."""
    lists = {"A": [0, 2, -1], "B": [1], "C": [1, 2], "D": [0]}
    weights = [tensor(name, [len(v)], INT64) + field(7, v) for name, v in lists.items()]
    weights += [floats("g", [1, 2, 3, 4]), floats("h", [1, 1]), floats("w", np.ones((4, 4)))]
    nodes = [
        node(op.rpartition(":")[2], [*inputs], [output], *rest, domain=op.rpartition(":")[0])
        for op, inputs, output, *rest in steps
    ]
    inputs = [value("x", shape), value("z", ["k", 4, 4]), value("i", ["n", 3], INT32)]
    return model(graph(nodes, inputs, [value("y")], weights), [("", opset), (MICROSOFT, 1)])


def _neighbours(shape):
    first, perm = attribute("axis", "i", 0), attribute("perm", "ints", [0, 2, 1])
    group = [("Reshape", "xA", "a"), ("InstanceNormalization", "ahh", "b"), ("Shape", "x", "s")]
    group += [("Reshape", "bs", "c"), ("Unsqueeze", "gB", "d"), ("Mul", "cd", "e")]
    yield _chain(24, [*group, ("Swish", "e", "y")], shape)
    sizes = [("Shape", "x", "s"), ("Gather", "sB", "a"), ("Slice", "sDB", "b"), ("Mul", "aB", "c")]
    sizes += [("Div", "cB", "d"), ("Concat", "bda", "e", first), ("Expand", "ge", "y")]
    yield _chain(29, sizes, shape)
    sums = [("Add", "xz", "a"), ("Transpose", "a", "b", perm), ("ReduceL2", "bB", "c")]
    sums += [("Squeeze", "cB", "d"), ("Flatten", "d", "e"), ("CastLike", "eg", "f")]
    yield _chain(30, [*sums, ("Max", "fg", "m"), ("Gelu", "m", "y")], shape)
    others = [("MatMul", "xw", "a"), ("Conv", "aw", "b"), ("Gather", "bC", "c")]
    others += [("Other", "c", "d"), (f"{MICROSOFT}:SkipLayerNormalization", "cdg", "y")]
    yield _chain(17, others, shape)


def _functions():
    inner = node("LayerNormalization", ["a", "b"], ["c"], reference("epsilon", "f", "e"))
    outer = node("Inner", ["a", "b"], ["c"], reference("e", "f", "e"), domain="mine")
    functions = [
        function("Inner", ["a", "b"], ["c"], [inner], [attribute("e", "f", 0.1)]),
        function("Outer", ["a", "b"], ["c"], [outer]),
    ]
    call = node("Outer", ["x", "g"], ["y"], attribute("e", "f", 0.5), domain="mine")
    body = graph([call], [value("x", [2, 2])], [value("y")], [floats("g", [1, 2])])
    return model(body, [("", 17), ("mine", 1)], functions)


def onnx():
    # A mutation seldom makes a number longer, so the long ones must be here.
    for shape in ((2, 4, 4), ("n", 4, "w"), (2**40, 4, 4), (0, 2**62, 4), (1,) * 30 + (4, 4)):
        common = {"shape": shape, "epsilon": 1e-3}
        yield _one_node("LayerNormalization", 17, 2, 3, axis=-1, stash_type=1, **common)
        yield _one_node("RMSNormalization", 23, 1, axis=2, **common)
        yield _one_node("InstanceNormalization", 6, 2, **common)
        yield _one_node("GroupNormalization", 18, 2, num_groups=4, **common)
        yield _one_node("GroupNormalization", 21, 2, num_groups=2, **common)
        yield _one_node("BatchNormalization", 6, 4, is_test=1, spatial=1, **common)
        yield _one_node("BatchNormalization", 15, 4, 3, training_mode=1, momentum=0.5, **common)
        yield _one_node("MeanVarianceNormalization", 13, 0, shape=shape, axes=[0, 2])
        yield _one_node("SimplifiedLayerNormalization", 17, 1, 2, **common)
        yield _one_node("SkipLayerNormalization", 17, 3, 4, MICROSOFT, **common)
        yield _one_node("SkipSimplifiedLayerNormalization", 17, 2, 4, MICROSOFT, **common)
        group = {"groups": 2, "activation": 1, "channels_last": 0}
        yield _one_node("GroupNorm", 17, 2, 1, MICROSOFT, (*shape, 2), **group)
        yield _spelled_out(shape, 13)
        yield _spelled_out(shape, 18)
        yield from _neighbours(shape)
    for op, parameters in (("Relu", 0), ("Sigmoid", 0), ("Reciprocal", 0), ("Sum", 2)):
        yield _one_node(op, 13, parameters)
    yield _one_node("LayerNormalization", 17, 2, axis=-1, shape=None)
    yield _one_node("GroupNormalization", 21, 2, num_groups=2**62, shape=("n", "c", 4))
    yield _one_node("Add", 6, 1, broadcast=1, axis=1)
    embedding = ["i", "", "w", "w", "", "g", "g"]
    yield _chain(17, [(f"{MICROSOFT}:EmbedLayerNormalization", embedding, "y")], [4])
    groups = attribute("groups", "i", 2), attribute("activation", "i", 1)
    yield _chain(17, [(f"{MICROSOFT}:SkipGroupNorm", "xggxg", "y", *groups)], ["n", 2, 2, 4])
    yield _functions()
    yield from map(model, [*_structures(), *_external_data()])


def ops():
    """Any bytes are a function. Zeros among them keep most of these valid."""
    draw = random.Random(0)
    for _ in range(200):
        yield bytes(draw.randrange(256) if draw.random() < 0.7 else 0 for _ in range(128))


if __name__ == "__main__":
    target, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate({"npy": npy, "onnx": onnx, "ops": ops}[target]()):
        (folder / f"seed-{index:03}").write_bytes(seed)
