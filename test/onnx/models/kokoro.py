# REQUIRES: full
# RUN: %python %s
"""All 96 norms of a speech model are extracted, though the file has no shapes for 44 of them."""

import re

import numpy as np
import onnx
from huggingface_hub import hf_hub_download

from support.onnx import onnx_models, onnx_reference
from support.onnx.onnx_extraction import Extraction
from support.onnx.onnx_reference import Value

REVISION = "1939ad2a8e416c0acfeecc08a694d14ef25f2231"
path = hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx", revision=REVISION)
extraction = Extraction(path)
assert len(extraction.ops) == 96 and not extraction.remarks, (extraction.ops, extraction.remarks)

graph = onnx.load(path).graph
natives = [node for node in graph.node if node.op_type == "LayerNormalization"]
means = [node for node in graph.node if node.op_type == "ReduceMean"]
assert (len(natives), len(means)) == (31, 2 * 65)
by_name = {re.sub(r"\W+", "_", node.name).strip("_"): node for node in natives}

random = np.random.default_rng(0)
for function, arguments in extraction.functions:
    x, *parameters = extraction.random_arguments(arguments, random)
    if node := by_name.pop(function, None):
        given = extraction.weights(node.input) | {node.input[0]: Value(np.float64(x), "f32")}
        expected = onnx_reference.evaluate([node], 20, given)[node.output[0]]
    else:
        # An instance norm over time, whose scale and bias come from the voice's style.
        centred = x - x.mean(2, np.float64, keepdims=True)
        unit = centred / np.sqrt((centred**2).mean(2, keepdims=True) + onnx_reference.EPSILON)
        scale, bias = (p.reshape(-1, x.shape[1], 1) for p in parameters) if parameters else (1, 0)
        expected = Value(unit * scale + bias, "f32")
    problem = onnx_models.mismatch(function, extraction.run(function, x, *parameters), expected)
    assert not problem, problem
assert not by_name, by_name
