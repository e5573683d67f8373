"""Writes NAME.mlir for two PyTorch modules, with an input and PyTorch's result for each."""

from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch_mlir import fx


def export(name: str, module: nn.Module, x: torch.Tensor) -> None:
    with torch.no_grad():
        # A new norm has scale 1 and bias 0, which a trained one does not.
        for parameter in module.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
        np.save(f"{name}.x.npy", x.numpy())
        np.save(f"{name}.expected.npy", module.eval()(x).numpy())
    program = fx.export_and_import(module, x, output_type="linalg-on-tensors")
    Path(f"{name}.mlir").write_text(str(program))


torch.manual_seed(0)
export("encoder", nn.TransformerEncoderLayer(64, 4, 256), torch.randn(16, 2, 64))
export("layer", nn.LayerNorm(768), torch.randn(128, 768))
