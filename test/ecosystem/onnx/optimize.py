# REQUIRES: full
# RUN: %python %s
"""--norm-optimize finds the norms that exporters spell out, and fuses imported neighbours."""

import re
import tempfile
from pathlib import Path

from onnx import TensorProto

from support import onnx_models
from support.onnx_models import Model
from support.runners import run_tool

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


def with_neighbours():
    model = Model("an add before a layer norm", 17)
    x = model.node("Add", model.input(SHAPE), model.input(SHAPE))
    model.node("LayerNormalization", x, model.weight(ROW))
    yield model, r"layer_norm .* skip\("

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


cases = [*spelled_out(), *with_neighbours()]
with tempfile.TemporaryDirectory() as folder:
    onnx_models.finish(len(cases), [p for case in cases for p in problems(*case, Path(folder))])
