"""Exports PyTorch code as MLIR, through torch-mlir."""

import torch
from torch_mlir import fx
from torch_mlir.extras.fx_decomp_util import get_decomposition_table

_OUTPUT_TYPES = {"linalg": "linalg-on-tensors", "tosa": "tosa"}


class Function(torch.nn.Module):
    """torch.export takes only modules. A `model` is passed first, and its weights are exported."""

    def __init__(self, function, model=None):
        super().__init__()
        self.function, self.model = function, model

    def forward(self, *inputs):
        return self.function(*inputs) if self.model is None else self.function(self.model, *inputs)


def export(module, inputs, dialect="linalg", dynamic_batch=False, keep=()):
    """Gives a module with one function, `main`. torch-mlir, not PyTorch, decomposes `keep`.

    `dynamic_batch` is a flag for the first input, or a list with one for each.
    """
    # torch-mlir looks for every buffer in the state dict.
    for layer in module.modules():
        for name, buffer in list(layer.named_buffers(recurse=False)):
            layer.register_buffer(name, buffer, persistent=True)
    shapes = None
    if dynamic_batch:
        flags = [True] + [False] * (len(inputs) - 1) if dynamic_batch is True else dynamic_batch
        batch = torch.export.Dim("batch")
        shapes = (tuple({0: batch} if flag else None for flag in flags),)
    program = torch.export.export(module, tuple(inputs), dynamic_shapes=shapes)
    table = {op: rule for op, rule in get_decomposition_table().items() if op not in keep}
    output_type = _OUTPUT_TYPES[dialect]
    return fx.export_and_import(
        program, output_type=output_type, decomposition_table=table
    ).operation


def write(operation, path):
    """As text: torch-mlir has a newer MLIR, whose bytecode MLIR 22 cannot read."""
    with open(path, "wb") as file:
        operation.print(file=file, binary=True)
