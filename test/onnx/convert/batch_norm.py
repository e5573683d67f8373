# REQUIRES: full
# RUN: %python %s
"""BatchNormalization in each of its versions, and each way of signalling training."""

from support.onnx.onnx_models import Model, check

# Each version's first opset, the last before a change of meaning, and the newest.
OPSETS = (1, 6, 7, 8, 9, 13, 14, 15, 29)
SHAPE = (2, 3, 4, 5)


def batch_norm(name, opset, shape=SHAPE, types=("f32",) * 3, dynamic=(), **attributes):
    model = Model(name, opset)
    channels = (shape[1:2] if attributes.get("spatial", 1) else shape[1:]) or (1,)
    if opset == 1:
        attributes["consumed_inputs"] = [0, 0, 0, 1, 1]
    model.node(
        "BatchNormalization",
        model.input(shape, types[0], dynamic),
        model.weight(channels, types[1]),
        model.weight(channels, types[1]),
        model.weight(channels, types[2]),
        model.weight(model.random.uniform(0.1, 2, channels), types[2]),
        **attributes,
    )
    return model


def inference(opset):
    return {"is_test": 1} if opset < 7 else {}


def training(opset):
    return {"outputs": "ymv"} | ({"training_mode": 1} if opset >= 14 else {})


def both_modes(name, opset, **options):
    yield batch_norm(f"{name}, inference", opset, **options, **inference(opset))
    yield batch_norm(f"{name}, training", opset, **options, **training(opset))


def modes():
    for opset in OPSETS:
        yield from both_modes("defaults", opset)
        # Training in opsets 1 to 6, and inference after them.
        yield batch_norm("no attribute and one output", opset)
    for opset in (6, 9, 15):
        yield from both_modes("epsilon and momentum", opset, epsilon=0.25, momentum=0.3)
    for momentum in (0.0, 1.0):
        yield batch_norm(f"momentum {momentum}", 15, momentum=momentum, **training(15))
    yield batch_norm("is_test = 0", 6, is_test=0)
    yield batch_norm("is_test = 2", 6, is_test=2)
    yield batch_norm("training_mode = 0", 14, training_mode=0, momentum=0.1)
    yield batch_norm("training_mode with one output", 14, training_mode=1)


def optional_outputs():
    for opset in (1, 6, 7, 13):
        yield batch_norm("saved statistics", opset, outputs="ymvst", momentum=0.7, epsilon=0.5)
    for outputs in ("ym", "y-v", "y--st", "y---t", "y----"):
        yield batch_norm(f"outputs {outputs}", 9, outputs=outputs)
    for outputs in ("ym-", "y-v"):
        yield batch_norm(f"outputs {outputs}", 15, outputs=outputs, training_mode=1)


def shapes():
    for opset in (1, 6, 7, 8):
        yield from both_modes("spatial = 0", opset, spatial=0)
    yield from both_modes("spatial = 0 at rank 2", 7, shape=(5, 3), spatial=0)
    yield from both_modes("spatial = 0, dynamic", 7, spatial=0, dynamic=(0, 2, 3))
    yield from both_modes("spatial = 1", 7, spatial=1)
    yield batch_norm("spatial = 0, saved statistics", 7, spatial=0, outputs="ymvst")
    for shape in ((7,), (5, 3), (2, 3, 3), (2, 3, 2, 4, 3)):
        yield from both_modes(f"rank {len(shape)}", 15, shape=shape)
    yield batch_norm("rank 1, saved statistics", 9, (7,), outputs="ymvst")
    yield from both_modes("dynamic", 15, dynamic=(0, 2, 3))
    yield from both_modes("dynamic rank 1", 15, shape=(7,), dynamic=(0,))


def element_types():
    yield from both_modes("f16", 9, types=("f16",) * 3)
    yield batch_norm("f16, saved statistics", 9, types=("f16",) * 3, outputs="ymvst")
    yield from both_modes("f64", 9, types=("f64",) * 3)
    yield from both_modes("f32 statistics of bf16", 14, types=("bf16", "bf16", "f32"))
    for types in (("f16", "f32", "bf16"), ("f32", "bf16", "f16"), ("f64", "f16", "f32")):
        yield from both_modes(" ".join(types), 15, types=types)


check(modes(), optional_outputs(), shapes(), element_types())
