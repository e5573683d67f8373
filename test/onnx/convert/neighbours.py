# REQUIRES: full
# RUN: %python %s
"""The ops around a norm, and those that spell one out, keep ONNX's meaning in upstream ops."""

import itertools

import numpy as np
from onnx import numpy_helper

from support.cases.element_types import TYPES
from support.onnx.onnx_models import Model, check
from support.onnx.onnx_reference import DATA_TYPES

SHAPE = (2, 3, 4)
BINARY = ("Add", "Sub", "Mul", "Div", "Pow")


def positive(model, shape, element="f32", dynamic=()):
    return model.input(model.random.uniform(0.5, 2, shape), element, dynamic)


def binary_ops():
    for op in BINARY:
        for left, right in ((SHAPE, SHAPE), ((2, 1, 4), (3, 1)), ((), SHAPE), ((), ())):
            model = Model(f"{op} of {left} and {right}", 14)
            model.node(op, positive(model, left), positive(model, right))
            yield model
        for element in ("f16", "bf16", "f64"):
            model = Model(f"{op} of {element}", 15)
            model.node(op, positive(model, SHAPE, element, (0,)), positive(model, (4,), element))
            yield model
        # Before opset 7 the second operand starts at `axis`, which equal sizes would not show.
        for axis in ({}, {"axis": 0}, {"axis": 1}):
            model = Model(f"{op} with broadcast {axis}", 6)
            model.node(op, positive(model, (3, 3, 3)), positive(model, (3,)), broadcast=1, **axis)
            yield model
    for exponent, element in ((2, "f32"), (3, "f32"), (2, "i64"), (3, "i32"), (2, "f16")):
        model = Model(f"Pow of negative numbers to {exponent} in {element}", 15)
        model.node("Pow", model.input(SHAPE), model.weight(exponent, element))
        yield model
    model = Model("Pow to an odd number that f32 lacks", 15)
    model.node("Pow", model.input([-1, 1, 0.5]), model.weight(2**24 + 1, "i64"))
    yield model
    for element in ("f16", "bf16"):
        model = Model(f"Sum of {element}, whose partial sums it can't hold", 14)
        terms = [40000, 2048], [40000, 0.5], [-40000, -2048]
        model.node("Sum", *(model.input(term, element) for term in terms))
        yield model
    for shapes in ([SHAPE], [SHAPE, SHAPE], [(4,), (3, 1), (2, 1, 1), ()]):
        model = Model(f"Sum of {shapes}", 14)
        model.node("Sum", *map(model.input, shapes))
        yield model


def unary_ops():
    special = [-np.inf, -200, -1.5, 0, 0.25, 3, 200, np.inf, np.nan]
    ops = ("Relu", "Sigmoid", "Sqrt", "Reciprocal", "Identity", "Neg", "Erf", "Tanh")
    for op, element in itertools.product(ops, TYPES):
        model = Model(f"{op} of {element}", 14)
        model.node(op, model.input(special, element, dynamic=(0,)))
        yield model
    activations = [("Gelu", {}), ("Gelu", {"approximate": "tanh"}), ("Swish", {})]
    activations += [("HardSwish", {}), ("HardSigmoid", {}), ("LeakyRelu", {})]
    activations += [("HardSigmoid", {"alpha": 0.5, "beta": 0.25}), ("LeakyRelu", {"alpha": 1.5})]
    for (op, attributes), element in itertools.product(
        [*activations, ("Swish", {"alpha": 0.5})], TYPES
    ):
        model = Model(f"{op} with {attributes} of {element}", 24)
        model.node(op, model.input([*special[1:], -6, -4, 0.7], element), **attributes)
        yield model
    for op in ("Max", "Min"):
        model = Model(f"{op} keeps NaN", 14)
        model.node(op, model.input(special), model.weight(0), model.input(special[::-1]))
        yield model
    for bounds in ({}, {"min": -1.0}, {"max": 2.0}, {"min": 0.0, "max": 6.0}):
        for element, opset in itertools.product(("f16", "f32", "f64"), (1, 6)):
            model = Model(f"Clip of {element} with {bounds}", opset)
            model.node("Clip", model.input([*special, -1e100], element), **bounds)
            yield model
    for bounds, element in itertools.product([(), (0, 6), (None, 1), (-1,), (2, 1)], TYPES):
        model = Model(f"Clip of {element} to {bounds}", 13)
        inputs = ["" if bound is None else model.weight(bound, element) for bound in bounds]
        model.node("Clip", model.input(special, element), *inputs)
        yield model


def casts():
    model = Model("CastLike", 15)
    model.node("CastLike", model.input(SHAPE), model.input((1,), "f16"))
    yield model
    for source, target in itertools.product(TYPES, repeat=2):
        model = Model(f"Cast from {source} to {target}", 14)
        x = model.input([-300.7, -1.5, 0, 1 / 3, 4097, 1e5], source)
        model.node("Cast", x, to=DATA_TYPES[target])
        yield model
    model = Model("Cast to a type's name", 1)
    model.node("Cast", model.input(SHAPE), to="FLOAT16")
    yield model


def constants():
    tensor = numpy_helper.from_array(np.float32([1, -2, 3, 0.1]))
    for name, value in (("value", tensor), ("value_float", 0.1), ("value_floats", [1.0, 2, 3, 4])):
        model = Model(f"Constant with {name}", 14)
        model.node("Add", model.input(SHAPE), model.node("Constant", **{name: value}))
        yield model
    fills = {"zero": {}, "a value": {"value": numpy_helper.from_array(np.float32([0.3]))}}
    for name, fill in fills.items():
        model = Model(f"ConstantOfShape with {name}", 14)
        filled = model.node("ConstantOfShape", model.node("Constant", value_ints=[3, 4]), **fill)
        model.node("Add", model.input((4,)), filled)
        yield model


def means():
    for axes, keepdims, opset in itertools.product(([], [1], [-1, 0]), (0, 1), (14, 18)):
        model = Model(f"ReduceMean over {axes} with keepdims = {keepdims}", opset)
        x = model.input(SHAPE)
        if axes and opset >= 18:
            model.node("ReduceMean", x, model.weight(axes, "i64"), keepdims=keepdims)
        else:
            model.node("ReduceMean", x, keepdims=keepdims, **({"axes": axes} if axes else {}))
        yield model
    for op, keepdims in itertools.product(("ReduceSum", "ReduceSumSquare", "ReduceL2"), (0, 1)):
        model = Model(f"{op} with keepdims = {keepdims}", 18)
        model.node(
            op, model.input(SHAPE, dynamic=(1,)), model.weight([1], "i64"), keepdims=keepdims
        )
        model.node(op, model.input(SHAPE), noop_with_empty_axes=1)
        yield model
    model = Model("GlobalAveragePool", 14)
    model.node("GlobalAveragePool", model.input((*SHAPE, 5)))
    yield model
    model = Model("ReduceMean with noop_with_empty_axes", 18)
    model.node("ReduceMean", model.input(SHAPE), noop_with_empty_axes=1)
    yield model
    # A sum in the half type itself would stop growing.
    for element in ("f16", "bf16", "f64"):
        model = Model(f"ReduceMean of long dynamic rows of {element}", 14)
        model.node("ReduceMean", positive(model, (2, 5000), element, (0, 1)), axes=[1])
        yield model


with np.errstate(divide="ignore", invalid="ignore"):
    check(binary_ops(), unary_ops(), casts(), constants(), means())
