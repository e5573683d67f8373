# REQUIRES: full
# RUN: %python %s %plugin
"""The 13 RMS norms of T5's encoder, which its code spells out, are raised."""

import sys

import transformers

from support.frameworks.exported_model import text_encoder
from support.ir import programs

NAME = "google-t5/t5-small"
tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
model = text_encoder(sys.argv[1], transformers.T5EncoderModel.from_pretrained(NAME), tokenizer)

optimized = model.optimize("norm-optimize")
ops = programs.norm_ops(optimized)
assert programs.count_norm_ops(optimized) == {"rms_norm": 13}, ops
assert all(" scale(" in op for op in ops), ops
assert "math.rsqrt" not in optimized
model.assert_matches_pytorch()
