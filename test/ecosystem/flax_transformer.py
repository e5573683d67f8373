# REQUIRES: full
# RUN: %python %s %plugin
"""All norms of a Flax transformer are raised, and so is a gradient."""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import flax.linen as nn
import jax
import numpy as np

from support.frameworks.flax_blocks import export
from support.ir import programs

DRAW = np.random.default_rng(0)
X = DRAW.normal(0.5, 1, (2, 4, 16)).astype(np.float32)


class Transformer(nn.Module):
    norm: type
    is_norm_first: bool
    depth: int = 6

    @nn.compact
    def __call__(self, x):
        def feed_forward(x):
            return nn.Dense(16)(nn.gelu(nn.Dense(32)(x)))

        for _ in range(self.depth):
            for layer in (nn.MultiHeadDotProductAttention(num_heads=2), feed_forward):
                norm = self.norm()
                x = x + layer(norm(x)) if self.is_norm_first else norm(x + layer(x))
        return self.norm()(x)


def trained(model):
    """A new model's scales and biases are all ones and zeros."""
    shapes = jax.eval_shape(model.init, jax.random.key(0), X)

    def draw(path, leaf):
        return DRAW.normal(path[-1].key == "scale", 0.2, leaf.shape).astype(np.float32)

    return jax.tree_util.tree_map_with_path(draw, shapes)


def check(function, op, count, named_ops=False, gradients=0):
    with tempfile.TemporaryDirectory() as folder:
        exported, optimized = Path(folder, "exported.mlir"), Path(folder, "optimized.mlirbc")
        exported.write_text(export(function, [X], named_ops))
        text = programs.stock_mlir_opt(sys.argv[1], exported, optimized, "norm-optimize")
        ops = programs.norm_ops(text)
        assert programs.count_norm_ops(text) == Counter({op: count, f"{op}_grad": gradients}), ops
        ops = [each for each in ops if "_grad " not in each]
        assert all(" scale(" in each and (" bias(" in each or op == "rms_norm") for each in ops), (
            ops
        )
        expected = np.asarray(jax.jit(function)(X))
        problem = programs.mismatch("the result", programs.run(optimized, [X]), expected, 1e-4)
        assert not problem, problem


def forward(model):
    variables = trained(model)
    return lambda x: model.apply(variables, x)


def with_gradient(model):
    def function(x):
        y, pull_back = jax.vjp(layer, x)
        return jax.numpy.concatenate([y, *pull_back(jax.numpy.cos(x))])

    layer = forward(model)
    return function


check(forward(Transformer(nn.LayerNorm, is_norm_first=True)), "layer_norm", 13)
check(forward(Transformer(nn.LayerNorm, False, depth=2)), "layer_norm", 5, named_ops=True)
check(forward(Transformer(nn.RMSNorm, True, depth=2)), "rms_norm", 5)
check(with_gradient(nn.LayerNorm()), "layer_norm", 1, gradients=1)
check(with_gradient(nn.RMSNorm()), "rms_norm", 1, gradients=1)
