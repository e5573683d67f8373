"""Writes jax.stablehlo.mlir for layers in a scan, with an input and JAX's result."""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

draw = np.random.default_rng(0).normal
weights = draw(0, 0.2, (3, 32, 32)).astype(np.float32)


def layer_norm(x: jax.Array) -> jax.Array:
    return (x - x.mean(-1, keepdims=True)) * jax.lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)


def layer(x: jax.Array, weight: jax.Array) -> tuple[jax.Array, None]:
    return layer_norm(x + x @ weight), None


model = jax.jit(lambda x: jax.lax.scan(layer, x, jnp.asarray(weights))[0])
any_batch = jax.ShapeDtypeStruct(jax.export.symbolic_shape("batch, 32"), np.float32)
Path("jax.stablehlo.mlir").write_text(jax.export.export(model)(any_batch).mlir_module())
x = draw(0, 1, (5, 32)).astype(np.float32)
np.save("jax.x.npy", x)
np.save("jax.expected.npy", model(x))
