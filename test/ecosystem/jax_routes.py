# REQUIRES: full
# RUN: %python %s
"""The route of docs/pytorch.md takes composites, dynamic reshapes and StableHLO's batch norms."""

import re
import subprocess
import tempfile
from pathlib import Path

import flax.linen as nn
import jax
import numpy as np

from support import guide
from support.frameworks.flax_blocks import to_linalg
from support.ir import programs
from support.running.runners import run_tool

BATCH_NORM = """
!x = tensor<4x6x8xf32>
!c = tensor<6xf32>
func.func @main(%x: !x, %s: !c) -> !x {
  %y, %mean, %variance = "stablehlo.batch_norm_training"(%x, %s, %s)
      {epsilon = 1.0e-3 : f32, feature_index = 1 : i64} : (!x, !c, !c) -> (!x, !c, !c)
  %h = stablehlo.sine %y : !x
  %z = "stablehlo.batch_norm_inference"(%h, %s, %s, %s, %s)
      {epsilon = 1.0e-3 : f32, feature_index = 1 : i64} : (!x, !c, !c, !c, !c) -> !x
  return %z : !x
}
"""
x = np.random.default_rng(0).normal(1, 2, (4, 6, 8)).astype(np.float32)
scale = np.linspace(0.5, 1.5, 6, dtype=np.float32)


def check(stablehlo, inputs, expected, counts):
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "module.mlir")
        module.write_text(to_linalg(stablehlo))
        run_tool("norm-opt", module, "--norm-optimize", "-o", module)
        assert programs.count_norm_ops(module.read_text()) == counts, module.read_text()
        problem = programs.mismatch("y", programs.run(module, inputs), np.asarray(expected), 1e-5)
        assert not problem, problem


def bare(layer):
    return lambda x: layer.apply({}, x)


composite = jax.jit(jax.lax.composite(bare(nn.RMSNorm(use_scale=False)), name="test.rms_norm"))
exported = jax.export.export(composite)(x).mlir_module()
assert "stablehlo.composite" in exported
check(exported, [x], composite(x), {"rms_norm": 1})

group = jax.jit(bare(nn.GroupNorm(2, use_scale=False, use_bias=False)))
any_batch = jax.ShapeDtypeStruct(jax.export.symbolic_shape("batch, 6, 8"), np.float32)
exported = jax.export.export(group)(any_batch).mlir_module()
remedy = re.search(r"`(sed -E .*?)`", (guide.DOCS / "pytorch.md").read_text())[1]
exported = subprocess.check_output(remedy, shell=True, input=exported, text=True)
check(exported, [x], group(x), {"group_norm": 1})

s = scale[:, None]
y = (x - x.mean((0, 2), keepdims=True)) / np.sqrt(x.var((0, 2), keepdims=True) + 1e-3) * s + s
check(BATCH_NORM, [x, scale], (np.sin(y) - s) / np.sqrt(s + 1e-3) * s + s, {"batch_norm": 2})
