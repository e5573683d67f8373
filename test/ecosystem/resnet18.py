# REQUIRES: full
# RUN: %python %s %plugin
"""ResNet-18's 20 batch norms fold into its convolutions, or else fuse with their add and ReLU."""

import sys

import timm
import torch

from support.frameworks.exported_model import ExportedModel
from support.ir import programs

torch.manual_seed(0)
resnet = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True)
model = ExportedModel(sys.argv[1], resnet, lambda model, x: model(x), [torch.randn(1, 3, 64, 64)])

counts = programs.count_norm_ops(model.optimize("norm-raise"))
assert counts == {"batch_norm": 20}, counts

folded = model.optimize("norm-optimize")
assert not programs.norm_ops(folded), programs.norm_ops(folded)
assert "sqrt" not in folded
model.assert_matches_pytorch()

fused = model.optimize("norm-optimize{into-weights=false}")
ops = programs.norm_ops(fused)
assert programs.count_norm_ops(fused) == {"scale_shift": 20}, ops
# The stem has one ReLU, and each of the 8 blocks has two, and an add.
assert sum('activation = "relu"' in op for op in ops) == 17, ops
assert sum('activation = "relu"' in op and "residual(" in op for op in ops) == 8, ops
assert "arith.select" not in fused
model.assert_matches_pytorch()
model.assert_matches_pytorch_in_iree("convert-norm-to-iree")
