# REQUIRES: full
# RUN: %python %s
"""MiniLM's 13 layer norms are extracted and run: as published, and as other tools save it."""

import itertools
import tempfile
from pathlib import Path

import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from onnxruntime.transformers import optimizer

from support.onnx.onnx_extraction import Extraction

REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", revision=REVISION)
model = onnx.load(path)
nodes = [node for node in model.graph.node if "/LayerNorm/" in node.name]
layers = [list(layer) for _, layer in itertools.groupby(nodes, lambda n: n.name.rpartition("/")[0])]

# Even shape inference leaves the inputs of 12 of the norms without a rank.
for source in (path, onnx.shape_inference.infer_shapes(model)):
    extraction = Extraction(source)
    assert extraction.ops == ["layer_norm"] * 13 and not extraction.remarks, extraction.remarks
    extraction.check((layer, (2, 7, 384)) for layer in layers)

with tempfile.TemporaryDirectory() as folder:
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(Path(folder, "optimized.onnx"))
    options.log_severity_level = 3
    onnxruntime.InferenceSession(path, options)
    fused = optimizer.optimize_model(path, "bert", 12, 384, opt_level=0).model
    for source in (options.optimized_model_filepath, fused):
        extraction = Extraction(source)
        assert extraction.ops == ["layer_norm"] * 13, (extraction.ops, extraction.remarks)
        assert not extraction.remarks, extraction.remarks
    assert extraction.text.count("skip(") == 12
