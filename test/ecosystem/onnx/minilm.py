# REQUIRES: full
# RUN: %python %s
"""The 13 layer norms that MiniLM's ONNX file spells out are extracted, and run."""

import itertools

import onnx
from huggingface_hub import hf_hub_download

from support.onnx_extraction import Extraction

REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", revision=REVISION)
# This leaves the inputs of 12 of the norms without a rank, for the conversion to recover.
model = onnx.shape_inference.infer_shapes(onnx.load(path))

extraction = Extraction(model)
assert extraction.ops == ["layer_norm"] * 13, extraction.ops

nodes = [node for node in model.graph.node if "/LayerNorm/" in node.name]
layers = itertools.groupby(nodes, lambda node: node.name.rpartition("/")[0])
extraction.check((list(layer), (2, 7, 384)) for _, layer in layers)
