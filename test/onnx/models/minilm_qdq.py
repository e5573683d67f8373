# REQUIRES: full
# RUN: %python %s
"""ONNX Runtime quantizes MiniLM, and each spelled-out layer norm takes its QuantizeLinear along."""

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
        op_types_to_quantize=["MatMul"],
    )
    run_tool("norm-translate", "--import-onnx", "--extract", "--fuse", path, "-o", layers)
    # The last one gives the model's output, which stays a float.
    functions = layers.read_text().split("func.func @")[1:-1]
    assert len(functions) == 12 and all("zero_point(" in each for each in functions)

    model = onnx.load(path)
    writers = {node.output[0]: node for node in model.graph.node}
    sums = [writers[writers[n.input[0]].input[0]] for n in model.graph.node if n.op_type == "Pow"]
    quantizers = [
        node
        for node in model.graph.node
        if node.op_type == "QuantizeLinear" and node.input[0].endswith("LayerNorm/Add_1_output_0")
    ]
    names = [[*s.input, q.output[0]] for s, q in zip(sums[:-1], quantizers, strict=True)]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for each in names for name in each)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    for function, own in zip(functions, names, strict=True):
        *addends, expected = session.run(own, feed)
        addends = [x[0] if len(x) == 1 else x for x in addends]
        name = function.split("(")[0].strip('"')
        apart = np.abs(programs.run_all(layers, addends, 1, "--function", name)[0] - 1.0 * expected)
        assert apart.max() <= 1 and apart.mean() < 1e-3, (name, apart.max(), apart.mean())
