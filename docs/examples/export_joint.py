"""Writes joint.mlir for a forward and backward pass, with its inputs and PyTorch's gradient."""

from pathlib import Path

import numpy as np
import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch_mlir import fx

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(8, 32), torch.nn.LayerNorm(32), torch.nn.ReLU())
parameters = dict(model.named_parameters())


def joint(x: torch.Tensor, dy: torch.Tensor, *values: torch.Tensor) -> tuple[torch.Tensor, ...]:
    y = torch.func.functional_call(model, dict(zip(parameters, values, strict=True)), x)
    return y, *torch.autograd.grad(y, (x, *values), dy)


inputs = (torch.randn(4, 8, requires_grad=True), torch.randn(4, 32), *parameters.values())
graph = make_fx(joint)(*inputs)
arrays = [each.detach() for each in inputs]
program = fx.export_and_import(graph, *arrays, output_type="linalg-on-tensors")
Path("joint.mlir").write_text(str(program))

for index, array in enumerate(arrays):
    np.save(f"joint.in{index}.npy", array.numpy())
np.save("joint.expected.npy", joint(*inputs)[1].numpy())
