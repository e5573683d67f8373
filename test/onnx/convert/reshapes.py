# REQUIRES: full
# RUN: %python %s
"""Reshapes, the shapes that a graph computes, and sizes that broadcast only at run time."""

import itertools

from support.onnx.onnx_models import Model, check

SHAPE = (2, 3, 4)
DYNAMIC = ((), (0,), (1,), (0, 1, 2))


def ints(model, values):
    return model.weight(values, "i64")


def constant_reshapes():
    targets = ([6, 4], [0, -1], [0, 0, 2, -1], [-1], [4, 3, 2], [-1, 2, 0], [1, 0, 8, 1], [0, 0, 0])
    for target, dynamic in itertools.product(targets, DYNAMIC):
        model = Model(f"Reshape to {target} with dynamic axes {dynamic}", 19)
        model.node("Reshape", model.input(SHAPE, dynamic=dynamic), ints(model, target))
        yield model
    for shape, target, allowzero in (
        ((), [1, 1], 0),
        ((1, 1), [], 0),
        ((0, 3), [3, 0], 1),
        ((0, 6), [0, 2, 3], 0),
    ):
        model = Model(f"Reshape from {shape} to {target}", 19)
        model.node("Reshape", model.input(shape), ints(model, target), allowzero=allowzero)
        yield model


def other_reshapes():
    for dynamic in DYNAMIC:
        for op, opset, shape, inputs, attributes in (
            ("Flatten", 19, SHAPE, [], {"axis": 0}),
            ("Flatten", 19, SHAPE, [], {}),
            ("Flatten", 19, SHAPE, [], {"axis": -1}),
            ("Unsqueeze", 11, SHAPE, [], {"axes": [0, -1]}),
            ("Unsqueeze", 19, SHAPE, [[2]], {}),
            ("Squeeze", 11, (2, 1, 4, 1), [], {"axes": [1]}),
            ("Squeeze", 19, (2, 1, 4, 1), [[-1, 1]], {}),
            ("Transpose", 19, SHAPE, [], {}),
            ("Transpose", 19, SHAPE, [], {"perm": [1, 2, 0]}),
            ("Expand", 19, (2, 3, 4, 1), [[5, 1, 1, 1, 2]], {}),
        ):
            model = Model(f"{op} with {inputs}, {attributes} and dynamic axes {dynamic}", opset)
            x = model.input(shape, dynamic=dynamic)
            model.node(op, x, *(ints(model, each) for each in inputs), **attributes)
            yield model
    model = Model("Squeeze of every 1", 19)
    model.node("Squeeze", model.input((1, 2, 1)))
    yield model


def computed_shapes():
    for dynamic in DYNAMIC:
        model = Model(f"a shape from Gather, Slice and Concat, with dynamic axes {dynamic}", 19)
        x = model.input(SHAPE, dynamic=dynamic)
        shape = model.node("Shape", x)
        last = model.node("Gather", shape, ints(model, -1))
        half = model.node("Unsqueeze", model.node("Div", last, ints(model, 2)), ints(model, [0]))
        middle = model.node("Slice", shape, ints(model, [1]), ints(model, [-1]))
        rows = model.node("Mul", model.node("Shape", x, end=1), middle)
        rest = model.node("Sub", model.node("Add", half, ints(model, [1])), ints(model, [1]))
        model.node("Reshape", x, model.node("Concat", rows, rest, ints(model, [-1]), axis=0))
        yield model

        model = Model(f"another tensor's shape, with dynamic axes {dynamic}", 19)
        shape = model.node("Shape", model.input((5, 4, 3, 2), dynamic=dynamic), start=-3)
        model.node("Reshape", model.input(SHAPE, dynamic=dynamic), shape)
        model.node("Expand", model.input((1, 1)), shape)
        yield model


def computed_zeros_and_rests():
    """Each target is another input's shape plus a constant, so only the run shows its items."""
    for shape, target, allowzero in (
        ((2, 0), (0, 0), 0),
        ((2, 0), (0, 0), 1),
        ((2, 3), (0, 3), 0),
        ((0, 3), (3, 0), 1),
        (SHAPE, (0, 0, 2, 2), 0),
        (SHAPE, (-1, 0, 2), 0),
        (SHAPE, (4, -1), 1),
        (SHAPE, (6, 4), 0),
    ):
        for dynamic, less in itertools.product(((), range(len(shape))), {1, -min(0, *target)}):
            name = f"Reshape of {shape} to {target}, {allowzero}, {dynamic}, {less}"
            model = Model(f"computed {name}", 19)
            other = model.input(tuple(n + less for n in target), dynamic=range(len(target)))
            items = model.node("Shape", other)
            items = model.node("Sub", items, ints(model, [less])) if less else items
            model.node("Reshape", model.input(shape, dynamic=dynamic), items, allowzero=allowzero)
            yield model
    for shape, order in (((0, 3), [0]), ((2, 3, 0), [2])):
        model = Model(f"Reshape of {shape} to -1 and its own size {order}", 19)
        x = model.input(shape, dynamic=range(len(shape)))
        own = model.node("Gather", model.node("Shape", x), ints(model, order))
        model.node("Reshape", x, model.node("Concat", ints(model, [-1]), own, axis=0))
        yield model


def late_broadcasts():
    for left, right, dynamic in (
        ((1, 4), (3, 4), ((0,), (0,))),
        ((3, 1), (1, 4), ((0, 1), (0, 1))),
        ((1, 4), (3, 4), ((0,), ())),
        ((2, 3, 4), (1,), ((), (0,))),
        ((1, 1), (1, 1), ((0, 1), (0,))),
        ((0, 4), (1, 4), ((0,), (0,))),
    ):
        for op in ("Sub", "Sum"):
            model = Model(f"{op} of {left} and {right} with dynamic axes {dynamic}", 17)
            x, y = model.input(left, dynamic=dynamic[0]), model.input(right, dynamic=dynamic[1])
            model.node("Mul", model.node(op, x, y), x)
            yield model
    model = Model("a layer norm whose parameters turn out to repeat", 17)
    x = model.input(SHAPE, dynamic=(0,))
    scale, bias = model.input((1,), dynamic=(0,)), model.input((1, 3, 1), dynamic=(0, 1, 2))
    model.node("LayerNormalization", x, scale, bias)
    yield model
    for batch in (1, 2):
        model = Model(f"a skip whose batch turns out to be {batch}", 17)
        x, skip = (model.input((size, 3, 4), dynamic=(0, 1)) for size in (2, batch))
        model.node("SkipLayerNormalization", x, skip, model.weight((4,)), outputs="y--s")
        yield model


check(
    constant_reshapes(),
    other_reshapes(),
    computed_shapes(),
    computed_zeros_and_rests(),
    late_broadcasts(),
)
