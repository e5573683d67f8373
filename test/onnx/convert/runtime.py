# REQUIRES: full
# RUN: %python %s
"""ONNX Runtime's own ops, and what ONNX leaves to it, give its results."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from support.onnx import onnx_models
from support.onnx.onnx_reference import ELEMENTS, Value

random = np.random.default_rng(0)
EMBEDDINGS = "float[9, 8] words, float[5, 8] positions, float[8] g, float[8] b"
MASK = np.int32([[1, 1, 0], [1, 0, 0]])
EMBED = "com.microsoft.EmbedLayerNormalization"
LARGE_SUMS = {
    "x": np.float16([[[0.03, -0.2, 0.11, 0], [5, 50000, -1, 7]]]),
    "skip": np.float16([[[8, 8, 8, 8], [0, 30000, 2, 0]]]),
}
# Each has its opset, its inputs, its nodes, and the shapes or values that the types don't give.
CASES = [
    (17, f"int32[n, 3] ids, {EMBEDDINGS}", f'y, m = {EMBED}(ids, "", words, positions, "", g, b)'),
    (
        17,
        "int64[n, l] long, int32[k, l] kinds, float[2, 8] segments, int32[n, l] mask, "
        + EMBEDDINGS,
        f"""ids = Cast<to = 6>(long)
        y, m, s = {EMBED}<epsilon = 0.1>(ids, kinds, words, positions, segments, g, b, mask)""",
        {"mask": MASK},
    ),
    (
        17,
        f"int32[2, 3] ids, int32[p, 3] places, {EMBEDDINGS}",
        f'y, m = {EMBED}(ids, "", words, positions, "", g, b, "", places)',
        {"places": np.int32([[4, 0, 2]])},
    ),
    (17, "float[n, 8] x", "y = com.microsoft.Gelu(x)"),
    (17, "float[n, 8] x, float[8] b", "y = com.microsoft.BiasGelu(x, b)"),
    (17, "float[n, 8] x, float[8] b", "y = com.microsoft.FastGelu(x, b)"),
    (17, "float[n, 8] x", "y = com.microsoft.QuickGelu(x)"),
    (17, "float[n, 8] x", "y = com.microsoft.QuickGelu<alpha = 1.0>(x)"),
    (20, "float[n, 8] x", 'y = Gelu<approximate = "tanh">(x)'),
    (24, "float[n, 8] x", "y = Swish<alpha = 0.5>(x)"),
    (
        14,
        "float16[2, 8] x, float[8] g",
        "t = LayerNormalization(x, g) y = Cast<to = 1>(t)",
        {"g": np.full(8, 1e5, np.float32)},
    ),
    (
        17,
        "float[n, l, 8] x, float[k, l, 8] skip, float[8] g",
        "y = com.microsoft.SkipLayerNormalization(x, skip, g)",
        {"skip": (1, 3, 8)},
    ),
    (
        15,
        "float[2, 3] x, float[3] g, float[3] v",
        "y = BatchNormalization<momentum = 7.0>(x, g, g, g, v)",
        {"v": np.float32([1, 2, 3])},
    ),
    (17, "float16[n, 8] x, float16[8] b", "y = com.microsoft.BiasGelu(x, b)"),
    (17, "float16[n, 8] x, float16[8] b", "y = com.microsoft.FastGelu(x, b)"),
    (
        17,
        "int32[n, 3] ids, " + EMBEDDINGS.replace("float", "float16"),
        f'y, m = {EMBED}(ids, "", words, positions, "", g, b)',
        {"positions": np.full((5, 8), 500, np.float16)},
    ),
    *(
        (17, "float16[1, 2, 4] x, float16[1, 2, 4] skip, float16[4] g", node, LARGE_SUMS)
        for node in (
            "y = com.microsoft.SkipLayerNormalization(x, skip, g)",
            "y = com.microsoft.SkipLayerNormalization(x, skip, g, g, g)",
            "y = com.microsoft.SkipSimplifiedLayerNormalization(x, skip, g)",
        )
    ),
    (17, "float[2] x", "y = Clip(x)", {"x": np.float32([-np.inf, np.inf])}),
    (
        17,
        "float[n, l] x, float[a, b] z",
        "s = Shape(z) y = Reshape(x, s)",
        {"x": (2, 3), "z": (0, 3)},
    ),
    (17, "float[n, 6] x", "s = Constant<value_ints = [0, 2, -1]>() y = Reshape(x, s)"),
]


def draw(info, given):
    dtype = onnx.helper.tensor_dtype_to_np_dtype(info.type.tensor_type.elem_type)
    sizes = info.type.tensor_type.shape.dim
    shape = given.get(info.name, tuple(d.dim_value or 2 + (d.dim_param == "l") for d in sizes))
    if not isinstance(shape, tuple):
        return shape
    return (
        random.normal(0, 2, shape) if dtype.kind == "f" else random.integers(0, 2, shape)
    ).astype(dtype)


def problems(path, opset, inputs, nodes, given=None):
    header = f'<ir_version: 10, opset_import: ["": {opset}, "com.microsoft": 1]>'
    model = onnx.parser.parse_model(f"{header} test ({inputs}) => () {{ {nodes} }}")
    model.graph.output.extend(onnx.ValueInfoProto(name=n) for n in model.graph.node[-1].output)
    onnx.save(model, path)
    arrays = {info.name: draw(info, given or {}) for info in model.graph.input}
    expected = onnxruntime.InferenceSession(path).run(None, arrays)
    values = [
        Value(array.astype(np.float64), ELEMENTS[onnx.helper.np_dtype_to_tensor_dtype(array.dtype)])
        for array in arrays.values()
    ]
    for ours, theirs in zip(onnx_models.run(path, values, len(expected)), expected, strict=True):
        tolerance = (1e-3 if theirs.dtype == np.float16 else 1e-5) * max(1, np.abs(theirs).max())
        is_alike = (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        if not is_alike or not np.allclose(ours, theirs, rtol=0, atol=tolerance):
            yield f"{nodes} gives {ours!r}, and not {theirs!r}"


with tempfile.TemporaryDirectory() as folder:
    found = [problem for case in CASES for problem in problems(Path(folder, "m.onnx"), *case)]
onnx_models.finish(len(CASES), found)
