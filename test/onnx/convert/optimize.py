# REQUIRES: full
# RUN: %python %s
"""--norm-optimize finds the norms that exporters spell out, and fuses imported neighbours."""

import re
import tempfile
from pathlib import Path

from onnx import TensorProto

from support.onnx import onnx_models
from support.onnx.onnx_models import Model
from support.running.runners import run_tool

SHAPE, ROW = (2, 3, 16), (16,)


def mean(model, x, axes):
    if model.opset >= 18:
        return model.node("ReduceMean", x, model.weight(list(axes), "i64"))
    return model.node("ReduceMean", x, axes=list(axes))


def spell(model, x, axes=(-1,), center=True, square="Pow", divide="Div"):
    if center:
        x = model.node("Sub", x, mean(model, x, axes))
    squares = model.node(square, x, x if square == "Mul" else model.weight(2))
    root = model.node("Sqrt", model.node("Add", mean(model, squares, axes), model.weight(0.01)))
    if divide == "Div":
        return model.node("Div", x, root)
    if divide == "Reciprocal":
        return model.node("Mul", x, model.node("Reciprocal", root))
    return model.node("Mul", x, model.node("Div", model.weight(1), root))


def affine(model, y, shape=ROW):
    return model.node("Add", model.node("Mul", y, model.weight(shape)), model.weight(shape))


def spelled_out():
    """Gives each model, and a pattern for the one norm op that it must become."""
    for opset, square, divide, dynamic in (
        (11, "Pow", "Div", ()),
        (11, "Pow", "Div", (0, 1)),
        (13, "Mul", "Reciprocal", ()),
        (18, "Pow", "one over", (0,)),
    ):
        name = f"{square} and {divide} with dynamic axes {dynamic}"
        model = Model(f"layer norm, {name}", opset)
        affine(
            model, spell(model, model.input(SHAPE, dynamic=dynamic), (-1,), True, square, divide)
        )
        yield model, r"layer_norm \S+ scale\S+ bias"

        model = Model(f"RMS norm, {name}", opset)
        y = spell(model, model.input(SHAPE, dynamic=dynamic), (-1,), False, square, divide)
        model.node("Mul", model.weight(ROW), y)
        yield model, r"rms_norm \S+ scale"

    model = Model("instance norm", 13)
    affine(model, spell(model, model.input((2, 3, 4, 5)), (2, 3)), (3, 1, 1))
    yield model, r"instance_norm \S+ scale\S+ bias"

    model = Model("f16 RMS norm in f32", 13)
    x = model.node("Cast", model.input(SHAPE, "f16"), to=TensorProto.FLOAT)
    model.node("Cast", spell(model, x, center=False), to=TensorProto.FLOAT16)
    yield model, "rms_norm"


def ints(model, values):
    return model.weight(values, "i64")


def other_spellings():
    for dynamic in ((), (0,), (0, 2)):
        # As tf2onnx writes Keras's.
        model = Model(f"x * a + b with Neg, with {len(dynamic)} dynamic axes", 17)
        x = model.input(SHAPE, dynamic=range(len(dynamic)))
        average = mean(model, x, [-1])
        centred = model.node("Sub", x, average)
        variance = mean(model, model.node("Mul", centred, centred), [-1])
        root = model.node("Sqrt", model.node("Add", variance, model.weight(0.01)))
        a = model.node("Mul", model.node("Reciprocal", root), model.weight(ROW))
        b = model.node("Add", model.node("Mul", model.node("Neg", average), a), model.weight(ROW))
        model.node("Add", model.node("Mul", x, a), b)
        yield model, r"layer_norm \S+ scale\S+ bias"

        # As PyTorch exports it.
        model = Model(f"group norm by InstanceNormalization, with dynamic axes {dynamic}", 17)
        x = model.input((2, 6, 4, 5), dynamic=dynamic)
        y = model.node("Reshape", x, ints(model, [0, 2, -1]))
        y = model.node("InstanceNormalization", y, model.weight([1, 1]), model.weight([0, 0]))
        y = model.node("Reshape", y, model.node("Shape", x))
        for op in ("Mul", "Add"):
            y = model.node(op, y, model.node("Unsqueeze", model.weight((6,)), ints(model, [1, 2])))
        model.node("Mul", y, model.node("Sigmoid", y))
        yield model, r'group_norm \S+ scale\S+ bias.*"silu"'

        model = Model(f"group norm by ReduceMean, with dynamic axes {dynamic}", 17)
        x = model.input((2, 6, 4, 5), dynamic=dynamic)
        y = spell(model, model.node("Reshape", x, ints(model, [0, 2, -1])))
        affine(model, model.node("Reshape", y, model.node("Shape", x)), (6, 1, 1))
        yield model, r"group_norm \S+ scale\S+ bias"

        # As JAX's exporters write Flax's.
        model = Model(f"sums, Max and Pow, with dynamic axes {dynamic}", 17)
        x = model.input(SHAPE, dynamic=dynamic)
        size = model.node("Gather", model.node("Shape", x), ints(model, -1))
        count = model.node("Cast", size, to=TensorProto.FLOAT)
        sums = [
            model.node("ReduceSum", x, ints(model, [-1]), keepdims=0),
            model.node("ReduceSumSquare", x, axes=[-1], keepdims=0),
        ]
        average, squares = (
            model.node("Unsqueeze", model.node("Div", each, count), ints(model, [2]))
            for each in sums
        )
        variance = model.node("Sub", squares, model.node("Mul", average, average))
        padded = model.node("Add", model.node("Max", model.weight(0), variance), model.weight(0.01))
        model.node(
            "Mul", model.node("Sub", x, average), model.node("Pow", padded, model.weight(-0.5))
        )
        yield model, "layer_norm"

    model = Model("a variance that Clip keeps from being negative", 17)
    x = model.input(SHAPE)
    average = mean(model, x, [-1])
    squares = mean(model, model.node("Mul", x, x), [-1])
    variance = model.node("Sub", squares, model.node("Mul", average, average))
    padded = model.node("Add", model.node("Clip", variance, model.weight(0)), model.weight(0.01))
    model.node("Div", model.node("Sub", x, average), model.node("Sqrt", padded))
    yield model, "layer_norm"

    for batch in (0, -1):
        model = Model(f"group norm whose Reshape takes {batch} and moves computed sizes", 17)
        x = model.input((2, 6, 4, 5), dynamic=(0, 2, 3))
        groups = ints(model, [batch, 2, 3])
        shape = model.node("Concat", groups, model.node("Shape", x, start=2), axis=0)
        y = spell(model, model.node("Reshape", x, shape), (2, 3, 4))
        affine(model, model.node("Reshape", y, model.node("Shape", x)), (6, 1, 1))
        yield model, r"group_norm \S+ scale\S+ bias"

    model = Model("instance norm by GlobalAveragePool", 13)
    x = model.input((2, 3, 4, 5))
    centred = model.node("Sub", x, model.node("GlobalAveragePool", x))
    variance = model.node("GlobalAveragePool", model.node("Mul", centred, centred))
    model.node("Div", centred, model.node("Sqrt", model.node("Add", variance, model.weight(0.01))))
    yield model, "instance_norm"

    model = Model("per-group weights in a group norm by InstanceNormalization", 17)
    y = model.node("Reshape", model.input((2, 6, 4)), ints(model, [2, 3, 8]))
    y = model.node("InstanceNormalization", y, model.weight((3,)), model.weight((3,)))
    model.node("Reshape", y, ints(model, [2, 6, 4]))
    yield model, "group_norm"


def with_neighbours():
    for op, attributes, name, element in (
        ("Gelu", {}, "gelu", "f32"),
        ("Gelu", {"approximate": "tanh"}, "gelu_tanh", "f32"),
        ("Gelu", {}, "gelu", "f16"),
        ("Swish", {}, "silu", "f32"),
    ):
        model = Model(f"a layer norm, Reshape and {name} in {element}", 24)
        x = model.input(SHAPE, element, dynamic=(0,))
        y = model.node("LayerNormalization", x, model.weight(ROW, element))
        model.node(op, model.node("Reshape", y, ints(model, [-1, 16])), **attributes)
        yield model, f'layer_norm .*"{name}"'

    model = Model("GELU by Erf, as before opset 20", 17)
    y = model.node("LayerNormalization", model.input(SHAPE), model.weight(ROW))
    erf = model.node("Erf", model.node("Div", y, model.weight(2**0.5)))
    model.node(
        "Mul", model.node("Mul", y, model.node("Add", erf, model.weight(1))), model.weight(0.5)
    )
    yield model, 'layer_norm .*"gelu"'

    model = Model("an add that broadcasts at run time before a layer norm", 17)
    x = model.node("Add", *(model.input((size, 3, 16), dynamic=(0,)) for size in (1, 2)))
    model.node("LayerNormalization", x, model.weight(ROW))
    yield model, r"layer_norm .* skip\("

    model = Model("an add before a layer norm", 17)
    x = model.node("Add", model.input(SHAPE), model.input(SHAPE))
    model.node("LayerNormalization", x, model.weight(ROW))
    yield model, r"layer_norm .* skip\("

    model = Model("a skip norm in f16, whose sum stays in f32", 17)
    terms = [model.input(model.random.normal(mean, 1, SHAPE), "f16") for mean in (0, 500)]
    model.node("SkipLayerNormalization", *terms, model.weight(ROW, "f16"))
    yield model, r"layer_norm %arg0 scale\S+ skip\(%arg1"

    model = Model("batch norm, Sum and Relu", 9)
    weights = [model.weight(model.random.uniform(0.5, 2, 3)) for _ in range(4)]
    y = model.node("BatchNormalization", model.input(SHAPE), *weights)
    model.node("Relu", model.node("Sum", y, model.input(SHAPE)))
    yield model, r'scale_shift .* residual\(.*"relu"'

    model = Model("group norm, Sigmoid and Mul", 21)
    weights = [model.weight((6,)) for _ in range(2)]
    y = model.node("GroupNormalization", model.input((2, 6, 5)), *weights, num_groups=2)
    model.node("Mul", y, model.node("Sigmoid", y))
    yield model, r'group_norm .*"silu"'


def hard_sigmoid_and_mul(model, y, _):
    return model.node("Mul", y, model.node("HardSigmoid", y, alpha=1 / 6))


def clip(model, y, element):
    return model.node("Clip", y, model.weight(0, element), model.weight(6, element))


def spelled_hard_swish(model, y, element):
    bounded = clip(model, model.node("Add", y, model.weight(3, element)), element)
    return model.node("Div", model.node("Mul", y, bounded), model.weight(6, element))


def relu_and_min(model, y, element):
    return model.node("Min", model.node("Relu", y), model.weight(6, element))


def one_node(op, **attributes):
    return lambda model, y, _: model.node(op, y, **attributes)


# The activation, the opset and the nodes.
ACTIVATIONS = [
    ("relu6", 13, clip),
    ("relu6", 9, one_node("Clip", min=0.0, max=6.0)),
    ("relu6", 13, relu_and_min),
    ("hardswish", 14, one_node("HardSwish")),
    ("hardswish", 13, hard_sigmoid_and_mul),
    ("hardswish", 13, spelled_hard_swish),
    ("sigmoid", 13, one_node("Sigmoid")),
    ("leaky_relu", 13, one_node("LeakyRelu")),
    ("leaky_relu", 13, one_node("LeakyRelu", alpha=0.2)),
    (None, 9, one_node("Clip", min=0.0, max=5.0)),
    (None, 13, lambda model, y, _: model.node("Mul", y, model.node("HardSigmoid", y))),
]


def with_activations():
    for index, (name, opset, activate) in enumerate(ACTIVATIONS):
        for dynamic in ((), (0,)):
            model = Model(f"activation {index} with dynamic axes {dynamic}", opset)
            weights = [model.weight(model.random.uniform(2, 4, 3)) for _ in range(2)]
            y = model.node("InstanceNormalization", model.input(SHAPE, dynamic=dynamic), *weights)
            activate(model, y, "f32")
            yield model, f'instance_norm .*"{name}"' if name else "instance_norm (?!.*activation)"


def extraction_problems(model, pattern, folder):
    source, module = folder / "model.onnx", folder / "layers.mlir"
    onnx_models.save([model], source)
    run_tool("norm-translate", "--import-onnx", "--extract", "--fuse", source, "-o", module)
    text = module.read_text()
    if not re.search(pattern, text) or "linalg." in text:
        return [f"{model.name} is not extracted as {pattern}:\n{text}"]
    return [] if "?!" in pattern else onnx_models.problems([model], module)


def problems(model, pattern, folder):
    source, module = folder / "model.onnx", folder / "model.mlir"
    onnx_models.save([model], source)
    run_tool("norm-translate", "--import-onnx", source, "-o", module)
    run_tool("norm-opt", module, "--norm-optimize", "-o", module)
    text = module.read_text()
    ops = re.findall(r"= norm\.(.*)", text)
    if len(ops) != 1 or not re.match(pattern, ops[0]) or re.search(r"math\.r?sqrt", text):
        return [f"{model.name} is not one {pattern}:\n{text}"]
    return onnx_models.problems([model], module)


cases = [*spelled_out(), *other_spellings(), *with_neighbours(), *with_activations()]
with tempfile.TemporaryDirectory() as folder:
    found = [p for case in cases for p in problems(*case, Path(folder))]
    found += [p for case in with_activations() for p in extraction_problems(*case, Path(folder))]
    onnx_models.finish(len(cases), found)
