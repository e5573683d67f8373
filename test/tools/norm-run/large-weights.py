# UNSUPPORTED: sanitizers
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""A model runs and compiles in a small multiple of its weights' size."""

import os
import subprocess
from pathlib import Path

import numpy as np

from support.onnx.onnx_bytes import graph, model, node, tensor, value

LAYERS = 32


def peak_bytes(*command):
    process = subprocess.Popen(command)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return usage.ru_maxrss * 1024


def measure(width):
    """The data is external, so that this process, whose peak a child inherits, stays small."""
    random = np.random.default_rng(0)
    y = np.float64(np.float32(random.normal(size=(1, width))))
    np.save("x", np.float32(y))
    nodes, weights = [], []
    for i in range(LAYERS):
        scale = np.float32(random.uniform(0.9, 1.1, width))
        scale.tofile(f"{i}.data")
        weights.append(tensor(f"g{i}", [width], location=f"{i}.data"))
        nodes.append(node("LayerNormalization", [f"y{i}", f"g{i}"], [f"y{i + 1}"]))
        y = (y - y.mean()) / np.sqrt(y.var() + 1e-5) * scale
    body = graph(nodes, [value("y0", [1, width])], [value(f"y{LAYERS}")], weights)
    Path("model.onnx").write_bytes(model(body))
    peak = peak_bytes("norm-run", "model.onnx", "--input", "x.npy", "--output", "y.npy")
    np.testing.assert_allclose(np.load("y.npy"), y, 1e-5, 1e-5)
    return np.array([peak, peak_bytes("norm-compile", "model.onnx", "-o", "model.o")])


WIDTH = 1 << 20
small = measure(256)
to_run, to_compile = (measure(WIDTH) - small) / (LAYERS * WIDTH * 4)
assert 1 < to_run < 2.5 and 1 < to_compile < 4.5, (to_run, to_compile)
for path in Path().iterdir():
    path.unlink()
