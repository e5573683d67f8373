# REQUIRES: full
# RUN: %python %s
"""QuantizeLinear fuses into the norm before it, and gives what ONNX Runtime does either way."""

import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper
from onnx.reference import ReferenceEvaluator

from support.ir import programs
from support.running.runners import run_tool

RANGES = {
    TensorProto.INT8: 127,
    TensorProto.UINT8: 127,
    TensorProto.FLOAT8E4M3FN: 448,
    TensorProto.FLOAT8E5M2: 57344,
}
SHAPE = (3, 6, 16)
onnxruntime.set_default_logger_severity(3)
rng = np.random.default_rng(0)


def qdq(norm, element, axis=None, more_outputs=(), **attributes):
    """Some of the values saturate."""
    shape = [] if axis is None else [SHAPE[axis]]
    count = int(np.prod(shape))
    zeros = {TensorProto.INT8: (-20, 20), TensorProto.UINT8: (100, 150)}.get(element, (0, 1))
    weights = [
        helper.make_tensor(
            "s", TensorProto.FLOAT, shape, rng.uniform(1.5, 3, count) / RANGES[element]
        ),
        helper.make_tensor("z", element, shape, rng.integers(*zeros, count).tolist()),
        *(
            helper.make_tensor(f"w{n}", TensorProto.FLOAT, [n], rng.random(n) + 0.5)
            for n in (6, 16)
        ),
    ]
    along = {} if axis is None else {"axis": axis}
    nodes = [
        norm,
        helper.make_node("QuantizeLinear", ["y", "s", "z"], ["q"], **along, **attributes),
        helper.make_node("DequantizeLinear", ["q", "s", "z"], ["out"], **along),
    ]
    x, *outputs = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *SHAPE[1:]])
        for name in ("x", "out", *more_outputs)
    )
    graph = helper.make_graph(nodes, "qdq", [x], outputs, weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


def problem(name, model, fuses, evaluator=None):
    x = rng.normal(1, 2, SHAPE).astype(np.float32)
    x[0, 0] = 0
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    evaluator = evaluator or onnxruntime.InferenceSession(model.SerializeToString(), options)
    expected = evaluator.run(None, {"x": x})
    with tempfile.TemporaryDirectory() as folder:
        path, optimized = Path(folder, "model.onnx"), Path(folder, "optimized.mlir")
        onnx.save(model, path)
        run_tool("norm-translate", "--import-onnx", path, "-o", optimized)
        run_tool(
            "norm-opt", optimized, "--convert-onnx-to-norm", "--norm-optimize", "-o", optimized
        )
        if ("quant_scale" in optimized.read_text()) != fuses:
            return f"{name} became {programs.norm_ops(optimized.read_text())}"
        for program in (path, optimized):
            actual = programs.run_all(program, [x], len(expected))[0]
            others = ~np.isclose(actual, expected[0], rtol=1e-6, atol=0, equal_nan=True)
            # One may lie so near a tie that rounding errors decide.
            if others.sum() > 1 or (np.abs(actual[others] - expected[0][others]) > 0.4).any():
                return f"{name} has {others.sum()} other values in {program.name}"
    return None


NORMS = [
    helper.make_node("LayerNormalization", ["x", "w16", "w16"], ["y"]),
    helper.make_node("InstanceNormalization", ["x", "w6", "w6"], ["y"]),
    helper.make_node("BatchNormalization", ["x", *["w6"] * 4], ["y"]),
    helper.make_node("GroupNormalization", ["x", "w6", "w6"], ["y"], num_groups=2),
    helper.make_node("LpNormalization", ["x"], ["y"]),
]
found = [
    problem(f"{norm.op_type}, type {element}, axis {axis}", qdq(norm, element, axis), True)
    for norm, (element, axis) in zip(
        itertools.cycle(NORMS), itertools.product(RANGES, (None, 1, -1)), strict=False
    )
]
found.append(problem("read twice", qdq(NORMS[0], TensorProto.UINT8, more_outputs=["y"]), False))
# Without saturation, ONNX Runtime departs from the specification just past the largest value.
for element in (TensorProto.FLOAT8E4M3FN, TensorProto.FLOAT8E5M2):
    model = qdq(NORMS[0], element, saturate=0)
    found.append(problem(f"no saturation, type {element}", model, False, ReferenceEvaluator(model)))
sys.exit("\n".join(filter(None, found)) or None)
