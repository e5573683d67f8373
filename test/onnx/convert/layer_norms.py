# REQUIRES: full
# RUN: %python %s
"""ONNX's layer and RMS norm, and ONNX Runtime's simplified and skip forms."""

import itertools

import numpy as np
from onnx import TensorProto

from support.onnx.onnx_models import Model, check

SHAPE, ROW = (2, 3, 10), (10,)


def norm(op, name, opset, parameters, types=("f32", "f32"), shape=SHAPE, dynamic=(), **attributes):
    model = Model(f"{op}, {name}", opset)
    # A small deviation makes the default epsilon show.
    x = model.input(model.random.normal(0.01, 0.02, shape), types[0], dynamic)
    weights = ["" if each is None else model.weight(each, types[1]) for each in parameters]
    model.node(op, x, *weights, **attributes)
    return model


def layer_norms():
    def layer(name, parameters=(ROW, ROW), opset=17, **options):
        return norm("LayerNormalization", name, opset, parameters, **options)

    # Exporters wrote it in the default domain before ONNX had it.
    for opset in (11, 17, 23):
        yield layer("defaults", opset=opset)
    yield layer("no bias", [ROW])
    yield layer("an empty name for the bias", [ROW, None])
    for outputs in ("ym", "ymi", "y-i", "y--"):
        yield layer(f"outputs {outputs}", outputs=outputs, epsilon=0.01)
    yield layer("rank 1", shape=ROW, outputs="ymi")
    yield layer("axis 1", [(3, 10), (3, 10)], axis=1, outputs="ymi")
    yield layer("parameters smaller than the reduced axes", [ROW, (3, 1)], axis=-2)
    yield layer("parameters beyond the reduced axes", [(2, 1, 10), SHAPE])
    yield layer("scalar parameters", [(), (1,)], axis=0)
    yield layer("dynamic", dynamic=(0, 1), outputs="ymi")
    for element in ("f16", "bf16", "f64"):
        yield layer(element, types=(element, element), outputs="ymi")
    yield layer("bf16 statistics", outputs="ymi", stash_type=TensorProto.BFLOAT16)

    model = Model("LayerNormalization, a mean of 1e4", 17)
    x = model.input(model.random.normal(1e4, 1, (4, 768)))
    model.node("LayerNormalization", x, model.input((768,)), model.input((768,)), outputs="ymi")
    yield model


def rms_norms():
    for op, opset in (("RMSNormalization", 23), ("SimplifiedLayerNormalization", 17)):
        yield norm(op, "defaults", opset, [ROW])
        yield norm(op, "axis and epsilon", opset, [(3, 10)], axis=1, epsilon=0.01, stash_type=1)
        yield norm(op, "dynamic", opset, [ROW], dynamic=(0, 1))
        # The result has the scale's type, and a wider one must not be rounded on the way.
        for types in (("f16", "f16"), ("f64", "f64"), ("f32", "bf16"), ("f16", "f32")):
            yield norm(op, " ".join(types), opset, [ROW], types)
    yield norm("RMSNormalization", "a scale that broadcasts", 23, [(3, 1)], axis=0)
    op = "SimplifiedLayerNormalization"
    yield norm(op, "inverse deviation", 11, [ROW], outputs="yi")
    yield norm(op, "inverse deviation of f16", 17, [ROW], ("f16", "f16"), outputs="yi")


def skip_norm(op, name, optional, element="f32", skip=SHAPE, step=2**-4, dynamic=(), **attributes):
    """`optional` has a character for each input after gamma: beta is b, bias is i, absent is -."""
    model = Model(f"{op}, {name}", 17)

    def term(shape):
        # Their sums are exact in every type, so the order of the adds is left open.
        return np.float64(model.random.integers(-32, 32, shape) * step)

    x = model.input(term(SHAPE), element, dynamic)
    inputs = [x, model.input(term(skip), element, dynamic), model.weight(ROW, element)]
    for role in optional:
        inputs.append(
            "" if role == "-" else model.weight(term(ROW) if role == "i" else ROW, element)
        )
    model.node(op, *inputs, **attributes)
    return model


def skip_norms():
    forms = {
        "SkipLayerNormalization": ("", "b", "-i", "b-", "bi"),
        "SkipSimplifiedLayerNormalization": ("", "-", "i"),
    }
    for op, choices in forms.items():
        for optional in choices:
            yield skip_norm(op, f"inputs '{optional}'", optional, outputs="y--s")
        every = choices[-1]
        yield skip_norm(op, "one output", every, epsilon=0.5)
        yield skip_norm(op, "the default epsilon", every, step=2**-24)
        yield skip_norm(op, "dynamic", every, dynamic=(0, 1), outputs="y--s")
        for skip in ((1, 3, 10), (3, 10)):
            yield skip_norm(op, f"a skip of {skip}", every, skip=skip, outputs="y--s")
        for element in ("f16", "bf16"):
            yield skip_norm(op, element, every, element, outputs="y--s")
    yield skip_norm("SkipLayerNormalization", "every output", "bi", outputs="ymis")
    yield skip_norm("SkipLayerNormalization", "f16, every output", "bi", "f16", outputs="ymis")
    yield skip_norm("SkipSimplifiedLayerNormalization", "inverse deviation", "i", outputs="y-is")


def unrounded_sums():
    """In the half type, the first row's sum overflows and the second's loses its deviations."""
    x = [[[40000, 1, 2, 3], [0.01, 0.1, -0.12, 0.05], [40000, 1, 2, 0]]]
    skip = [[[40000, 0, 0, 0], [32, 32, 32, 32], [-40000, 0, 0, 0]]]
    forms = {"SkipLayerNormalization": [""], "SkipSimplifiedLayerNormalization": []}
    for op, element, has_bias, outputs in itertools.product(
        forms, ("f16", "bf16"), (False, True), ("y", "y-is")
    ):
        model = Model(f"{op}, an unrounded sum of {element}, {has_bias}, {outputs}", 17)
        inputs = [model.input(x, element, (1,)), model.input(skip, element, (1,))]
        inputs += [model.weight((4,), element), *forms[op]]
        inputs += [model.weight([0.001, 0, 0.03, 0], element)] * has_bias
        model.node(op, *inputs, outputs=outputs)
        yield model


check(layer_norms(), rms_norms(), skip_norms(), unrounded_sums())
