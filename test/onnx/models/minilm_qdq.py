# REQUIRES: full
# RUN: %python %s
"""ONNX Runtime quantizes MiniLM, and each of its layer norms takes its QuantizeLinear along."""

import re
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from onnxruntime import quantization

from support.ir import programs
from support.running.runners import run_tool

REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
published = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", revision=REVISION)
tokens = np.random.default_rng(0).integers(1000, 20000, (2, 24))
feed = {"input_ids": tokens, "attention_mask": tokens * 0 + 1, "token_type_ids": tokens * 0}


class Calibration(quantization.CalibrationDataReader):
    def __init__(self):
        self.feeds = iter([feed])

    def get_next(self):
        return next(self.feeds, None)


with tempfile.TemporaryDirectory() as folder:
    prepared, path, layers = (Path(folder, name) for name in ("a.onnx", "b.onnx", "layers.mlir"))
    quantization.quant_pre_process(published, prepared, auto_merge=True)
    quantization.quantize_static(
        prepared,
        path,
        Calibration(),
        activation_type=quantization.QuantType.QUInt8,
        op_types_to_quantize=["MatMul", "LayerNormalization"],
    )
    run_tool("norm-translate", "--import-onnx", "--extract", "--fuse", path, "-o", layers)
    functions = layers.read_text().split("func.func @")[1:]
    assert len(functions) == 13 and all("zero_point(" in each for each in functions)

    model = onnx.load(path)
    norms = [node for node in model.graph.node if node.op_type == "LayerNormalization"]
    readers = {node.input[0]: node for node in model.graph.node if node.op_type == "QuantizeLinear"}
    names = [name for n in norms for name in (n.input[0], readers[n.output[0]].output[0])]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    values = onnxruntime.InferenceSession(model.SerializeToString()).run(names, feed)
    for function, x, expected in zip(functions, values[::2], values[1::2], strict=True):
        text = "func.func @" + function.split("\n  }\n")[0] + "}"
        layers.write_text(text + "".join(re.findall(r"(?s)\{-#.*#-\}", functions[-1])))
        apart = np.abs(programs.run(layers, [x]).astype(int) - expected)
        assert apart.max() <= 1 and apart.mean() < 1e-3, (text[:80], apart.max(), apart.mean())
