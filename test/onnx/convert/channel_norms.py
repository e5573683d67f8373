# REQUIRES: full
# RUN: %python %s
"""Instance norm, ONNX's and ONNX Runtime's group norm, and MeanVarianceNormalization."""

import numpy as np

from support.onnx.onnx_models import Model, check

# The groups, their members and the channels all differ in number.
GROUPS, SHAPE = 2, (3, 6, 4, 5)


def norm(op, name, opset, shape, parameters, types=("f32", "f32"), dynamic=(), **attributes):
    model = Model(f"{op}, {name}", opset)
    # A small deviation makes the default epsilon show.
    x = model.input(model.random.normal(0, 0.02, shape), types[0], dynamic)
    model.node(op, x, *(model.weight((parameters,), types[1]) for _ in range(2)), **attributes)
    return model


def instance_norms():
    def instance(name, opset, shape=SHAPE, **options):
        return norm("InstanceNormalization", name, opset, shape, shape[1], **options)

    yield instance("consumed_inputs", 1, consumed_inputs=[0, 0, 0])
    for opset in (1, 6, 22):
        yield instance("defaults", opset)
        yield instance("epsilon", opset, epsilon=0.01)
    for shape in ((2, 3, 3), (2, 3, 2, 4, 3), (2, 3, 2, 1, 2, 3)):
        yield instance(f"rank {len(shape)}", 22, shape)
    for element in ("f16", "bf16", "f64"):
        yield instance(element, 22, types=(element, element))
    yield instance("dynamic", 22, dynamic=(0, 2, 3))


def group_norms():
    def group(name, opset, shape=SHAPE, groups=GROUPS, **options):
        parameters = groups if opset < 21 else shape[1]
        op = "GroupNormalization"
        return norm(op, name, opset, shape, parameters, num_groups=groups, **options)

    for opset in (18, 20, 21, 29):
        yield group("defaults", opset)
    for opset in (18, 21):
        yield group("epsilon", opset, epsilon=0.01)
        yield group("one group", opset, groups=1)
        yield group("a group for each channel", opset, groups=6)
        yield group("dynamic", opset, dynamic=(0, 2, 3))
        for shape in ((3, 6), (3, 6, 2), (3, 6, 2, 3, 2)):
            yield group(f"rank {len(shape)}", opset, shape)
        for element in ("f16", "bf16", "f64"):
            yield group(element, opset, types=(element, element))
    yield group("stash_type", 21, types=("f16", "f16"), stash_type=1)


def runtime_group_norms():
    def group(name, shape=(3, 4, 5, 6), activation=0, **options):
        options |= {"groups": GROUPS, "activation": activation}
        return norm("GroupNorm", name, 18, shape, 6, **options)

    yield group("defaults")
    yield group("SiLU", activation=1, channels_last=1, epsilon=0.01)
    yield group("channels first", SHAPE, channels_last=0)
    yield group("either axis could be the channel", (2, 6, 3, 6))
    yield group("f16 with f32 parameters", types=("f16", "f32"), activation=1)
    yield group("dynamic", dynamic=(0, 1, 2))


def skip_group_norms():
    for last, skip, bias, dynamic in (
        (1, (3, 4, 5, 6), False, ()),
        (1, (3, 1, 1, 6), True, (0,)),
        (1, (3, 6), True, ()),
        (1, (3, 6), False, (0,)),
        (0, (3, 6, 4, 5), True, (0, 2)),
        (0, (3, 6), True, ()),
    ):
        model = Model(f"SkipGroupNorm, channels_last = {last}, {skip}, {bias}, {dynamic}", 18)
        x = model.input((3, 4, 5, 6) if last else (3, 6, 4, 5), dynamic=dynamic)
        inputs = [x, model.weight((6,)), model.weight((6,)), model.input(skip, dynamic=dynamic)]
        inputs += [model.weight((6,))] * bias
        options = {"groups": GROUPS, "activation": last, "channels_last": last}
        model.node("SkipGroupNorm", *inputs, outputs="ys", **options)
        yield model
    for bias in (False, True):
        model = Model(f"SkipGroupNorm, a sum that f16 can't hold, {bias}", 18)
        inputs = [model.input((3, 4, 5, 6), "f16"), model.weight((6,)), model.weight((6,))]
        inputs += [model.input(np.full((3, 6), 64), "f16"), *[model.weight((6,), "f16")] * bias]
        model.node("SkipGroupNorm", *inputs, outputs="ys", groups=GROUPS, activation=0)
        yield model


def mean_variance_norms():
    def mvn(name, opset, x=SHAPE, element="f32", dynamic=(), **attributes):
        model = Model(f"MeanVarianceNormalization, {name}", opset)
        model.node("MeanVarianceNormalization", model.input(x, element, dynamic), **attributes)
        return model

    for opset in (9, 13, 29):
        yield mvn("defaults", opset)
    for epsilon in (0.0, 0.5):
        yield mvn(f"epsilon {epsilon}", 29, epsilon=epsilon)
    for axes in ([1], [2, 3], [-1, 0], [0, 1, 2, 3]):
        yield mvn(f"axes {axes}", 13, axes=axes)
    for element in ("f16", "bf16", "f64"):
        yield mvn(element, 13, element=element)
    yield mvn("dynamic", 13, dynamic=(0, 2, 3))
    yield mvn("f16, rounded once", 29, (4, 40, 10, 10), "f16", epsilon=0.1)
    noise = np.random.default_rng(0).standard_normal(SHAPE)
    yield mvn("a variance that overflows", 13, noise * 1e30)
    # This gives half the result of no 1e-9 at all, and 15,000 times that of one under the root.
    yield mvn("a deviation of 1e-9", 13, noise * 1e-9)
    yield mvn("constant input", 13, np.full(SHAPE, 3.0))
    yield mvn("constant f16 input", 13, np.full(SHAPE, 3.0), "f16")
    yield mvn("a mean of 1e4", 13, noise + 1e4)


check(
    instance_norms(),
    group_norms(),
    runtime_group_norms(),
    skip_group_norms(),
    mean_variance_norms(),
)
