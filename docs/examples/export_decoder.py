"""Writes decoder.mlir for a small Llama without a mask, with an input and PyTorch's result."""

from pathlib import Path

import numpy as np
import torch
from torch_mlir import fx
from transformers import LlamaConfig, LlamaModel

torch.manual_seed(0)
config = LlamaConfig(
    vocab_size=50,
    hidden_size=32,
    intermediate_size=64,
    num_hidden_layers=2,
    num_attention_heads=2,
    use_cache=False,
)
decoder, ids = LlamaModel(config), torch.randint(50, (1, 6))
# torch-mlir looks for every buffer in the state dict.
for layer in decoder.modules():
    for name, buffer in list(layer.named_buffers(recurse=False)):
        layer.register_buffer(name, buffer, persistent=True)
with torch.no_grad():
    np.save("decoder.ids.npy", ids.numpy())
    np.save("decoder.expected.npy", decoder(ids).last_hidden_state.numpy())
    program = fx.export_and_import(decoder, ids, output_type="linalg-on-tensors")
Path("decoder.mlir").write_text(str(program))
