# REQUIRES: full
# RUN: %python %s %plugin
"""MiniLM's 13 layer norms are raised, each with the add before it."""

import sys

import transformers

from support.frameworks.exported_model import text_encoder
from support.ir import programs

NAME = "sentence-transformers/all-MiniLM-L6-v2"
tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
model = text_encoder(sys.argv[1], transformers.AutoModel.from_pretrained(NAME), tokenizer)

optimized = model.optimize("norm-optimize")
ops = programs.norm_ops(optimized)
assert programs.count_norm_ops(optimized) == {"layer_norm": 13}, ops
assert all(f" {role}(" in op for op in ops for role in ("scale", "bias", "skip")), ops
assert "math.rsqrt" not in optimized
model.assert_matches_pytorch()
model.assert_matches_pytorch_in_iree("convert-norm-to-iree")
model.assert_matches_pytorch_in_iree("convert-norm-to-linalg")
