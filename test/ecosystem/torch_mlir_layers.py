# REQUIRES: full
# RUN: %python %s %plugin
"""Each layer of today's models becomes one op alone, and gives PyTorch's results."""

import itertools
import math
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch

from support.frameworks.torch_model_layers import LAYERS, WIDTH
from support.ir import programs
from support.oracles.bounds import describe_mismatch
from support.running.runners import run_tool

# torch-mlir can't export most of these to TOSA with a dynamic batch.
FORMS = (("linalg", False), ("linalg", True), ("tosa", False))
_COMPUTING = re.compile(r"= (?:linalg\.|tosa\.(?!const|reshape|slice)).*tensor<([\d?x]*)\w+>")


def results_of(layer, model, inputs):
    """An export returns the buffers that it updates first."""
    with torch.no_grad():
        results = model(*inputs)
    results = list(results) if isinstance(results, tuple) else [results]
    updated = list(model.buffers()) if layer.training else []
    return [tensor.double().numpy() for tensor in updated + results]


def structure_problems(layer, text):
    ops = programs.norm_ops(text)
    if len(ops) != layer.op_count or any(w not in op for op in ops for w in layer.parts.split()):
        yield f"has {ops}, expected {layer.parts}"
    for sizes in _COMPUTING.findall(text):
        shape = [int(size) for size in sizes.replace("?", "2").split("x")[:-1]]
        # Only 1 + a stays, and a cast of the conditioning. They have one row for each sample.
        if not layer.is_conditioned or math.prod(shape[1:-1]) > 1 or shape[-1] % WIDTH:
            yield f"still computes a tensor of {shape}"


def value_problems(layer, dtype, module, batch, folder):
    inputs = layer.inputs(dtype, batch)
    own = results_of(layer, layer.model(dtype), inputs)
    precise = results_of(layer, layer.model(dtype).float(), [x.float() for x in inputs])
    flags = []
    for index, x in enumerate(inputs):
        np.save(folder / f"x{index}.npy", x.float().numpy())
        flags += ["--input", folder / f"x{index}.npy"]
    outputs = [folder / f"y{index}.npy" for index in range(len(own))]
    run_tool("norm-run", module, *flags, *(word for y in outputs for word in ("--output", y)))
    for path, rounded, expected in zip(outputs, own, precise, strict=True):
        # In bf16 it must be about as near to PyTorch's f32 result as PyTorch's own is.
        own_error = np.max(np.abs(rounded - expected) / (1 + np.abs(expected)))
        bound = 1e-5 if dtype == torch.float32 else 1.5 * own_error + 2.0**-8
        actual = np.load(path).astype(np.float64)
        yield describe_mismatch(path.stem, actual, expected, bound * (1 + np.abs(expected)))


def problems(plugin, folder):
    exported, optimized = folder / "exported.mlir", folder / "optimized.mlirbc"
    types = (torch.float32, torch.bfloat16)
    for (name, layer), dtype, (dialect, dynamic) in itertools.product(LAYERS.items(), types, FORMS):
        exported.write_text(str(layer.export(dtype, dialect, dynamic)))
        text = programs.stock_mlir_opt(plugin, exported, optimized, "norm-optimize")
        # A dynamic program runs at another size than it was exported with.
        values = value_problems(layer, dtype, optimized, 5 if dynamic else 2, folder)
        for problem in filter(None, [*structure_problems(layer, text), *values]):
            yield f"{name} in {dtype} through {dialect}, dynamic={dynamic}: {problem}"


with tempfile.TemporaryDirectory() as name:
    sys.exit("\n".join(problems(sys.argv[1], Path(name))) or None)
