"""Flax's norms, exported through StableHLO to linalg."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import flax.linen as nn
import jax
import numpy as np

# torch-mlir's wheel holds StableHLO's passes too.
_OPT = Path(sys.executable).with_name("torch-mlir-opt")


def to_linalg(stablehlo):
    """The route of docs/pytorch.md."""
    passes = ["--iree-stablehlo-input-transformation-pipeline", "--inline", "--canonicalize"]
    return subprocess.check_output(
        [_OPT.with_name("iree-opt"), *passes], input=stablehlo, text=True
    )


def export(function, inputs, named_ops=False):
    """Gives MLIR text, by StableHLO's own passes."""
    # Unlike `lower`, this leaves no CHLO ops.
    stablehlo = jax.export.export(jax.jit(function))(*inputs).mlir_module()
    options = "=enable-primitive-ops" if named_ops else ""
    command = [_OPT, "--inline", f"--stablehlo-legalize-to-linalg{options}", "--canonicalize"]
    return subprocess.check_output(command, input=stablehlo, text=True)


@dataclass(frozen=True)
class Block:
    layer: nn.Module
    shape: tuple
    parameters: tuple
    op: str  # what --norm-raise must find
    named_ops: bool = False  # linalg.map, reduce and broadcast in place of linalg.generic

    def inputs(self):
        draw = np.random.default_rng(0).uniform
        arrays = [draw(-1, 3, self.shape)]
        arrays += [draw(0.5, 1.5, self.shape[-1]) for _ in self.parameters]
        return [array.astype(np.float32) for array in arrays]

    def function(self, x, *parameters):
        return self.layer.apply({"params": dict(zip(self.parameters, parameters, strict=True))}, x)

    def export(self):
        return export(self.function, self.inputs(), self.named_ops)

    def joint_inputs(self):
        x, *parameters = self.inputs()
        return [x, np.cos(7 * x), *parameters]

    def joint_function(self, x, dy, *parameters):
        y, pull_back = jax.vjp(self.function, x, *parameters)
        return y, *pull_back(dy)

    def export_joint(self):
        return export(self.joint_function, self.joint_inputs(), self.named_ops)


_AFFINE = ("scale", "bias")

BLOCKS = {
    name + suffix: Block(*arguments, named_ops=bool(suffix))
    for name, arguments in {
        "layer": (nn.LayerNorm(), (2, 3, 8), _AFFINE, "layer_norm"),
        "rms": (nn.RMSNorm(), (2, 3, 8), ("scale",), "rms_norm"),
        "group": (nn.GroupNorm(2), (2, 4, 5, 6), _AFFINE, "group_norm"),
    }.items()
    for suffix in ("", "-named")
}
