# REQUIRES: full
# RUN: %python %s
"""The 13 layer norms that MiniLM's ONNX file spells out are extracted, and run."""

import itertools

import onnx
from huggingface_hub import hf_hub_download

from support.onnx_extraction import Extraction

REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", revision=REVISION)
# Before opset 14, ONNX infers nothing through a Reshape to a computed shape.
model = onnx.version_converter.convert_version(onnx.load(path), 14)
model = onnx.shape_inference.infer_shapes(model, data_prop=True)

extraction = Extraction(model)
assert extraction.ops == ["layer_norm"] * 13, extraction.ops

nodes = [node for node in model.graph.node if "/LayerNorm/" in node.name]
layers = itertools.groupby(nodes, lambda node: node.name.rpartition("/")[0])
extraction.check((list(layer), (2, 7, 384)) for _, layer in layers)
