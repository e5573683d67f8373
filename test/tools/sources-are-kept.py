# RUN: rm -rf %t && mkdir -p %t/folder && cd %t && %python %s %S/norm-run/Inputs/layer.mlir
"""No output replaces a source of another kind, or another output, however its path is spelled."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

from support.onnx.onnx_bytes import graph, model, node, tensor, value

shutil.copy(sys.argv[1], "a.mlir")
Path("weights").write_bytes(np.float32([1, 2]).tobytes())
nodes = [node("LayerNormalization", ["x", "g"], ["y", "mean"])]
weights = [tensor("g", [2], location="weights")]
outputs = [value("y"), value("mean")]
Path("m.onnx").write_bytes(model(graph(nodes, [value("x", [2])], outputs, weights)))
Path("old.npy").write_text("old")
os.symlink("a.mlir", "link.o")
os.symlink("new.npy", "dangling")
os.symlink("..", "folder/up")
os.link("a.mlir", "hard")
os.link("old.npy", "twin.npy")


def contents():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def shell(command):
    return subprocess.run(command, shell=True, capture_output=True, text=True, check=False)


SOURCE, TWICE = "would replace the source", "same file"
REFUSED = [
    *((f"norm-run a.mlir --output {path}", SOURCE) for path in ("a.mlir", "link.o", "hard")),
    ("norm-run link.o --output $PWD/folder/up/folder/..//a.mlir", SOURCE),
    ("norm-run - --output a.mlir < a.mlir", "would replace the source '<stdin>'"),
    ("norm-run a.mlir --output - 1<> a.mlir", SOURCE),
    ("norm-run m.onnx --output y.npy --output weights", SOURCE),
    ("norm-run m.onnx --output new.npy --output folder/up/new.npy", TWICE),
    ("norm-run m.onnx --output new.npy --output dangling", TWICE),
    ("norm-run m.onnx --output old.npy --output twin.npy", TWICE),
    ("norm-run m.onnx --output - --output old.npy >> old.npy", TWICE),
    ("norm-compile a.mlir -o a.so --header a.mlir", SOURCE),
    ("norm-compile a.mlir -o link.o", SOURCE),
    ("norm-compile m.onnx -o m.o --header ./weights", SOURCE),
    ("norm-compile a.mlir -o a.o --header ./a.o", TWICE),
    ("norm-translate --import-onnx m.onnx -o m.onnx", SOURCE),
    ("norm-translate --import-onnx --extract m.onnx -o weights", SOURCE),
    ("norm-translate --mlir-to-wgsl a.mlir -o hard", SOURCE),
    ("norm-translate --mlir-to-wgsl a.mlir --manifest a.mlir", SOURCE),
    ("norm-translate --mlir-to-wgsl a.mlir -o a.wgsl --manifest ./a.wgsl", TWICE),
    ("norm-translate --mlir-to-wgsl a.mlir --manifest /dev/stdout", "can't both go"),
    ("norm-opt a.mlir --cse --log-actions-to=hard", SOURCE),
    ("norm-opt a.mlir --cse -o b.mlir --mlir-generate-reproducer b.mlir", TWICE),
]

before = contents()
for command, message in REFUSED:
    done = shell(command)
    assert done.returncode == 1 and message in done.stderr, done
    assert contents() == before, command
assert shell("norm-opt a.mlir --show-dialects -o a.mlir").returncode == 0
assert shell("norm-run m.onnx --output /dev/null --output /dev/null").returncode == 0
assert contents() == before

# A file may be rewritten as one of its own kind.
assert shell("norm-opt a.mlir --emit-bytecode -o link.o").returncode == 0
assert Path("a.mlir").read_bytes().startswith(b"ML\xefR")
np.save("x.npy", np.float32([0, 10]))
assert shell("norm-run m.onnx --input x.npy --output x.npy --output mean.npy").returncode == 0
np.testing.assert_allclose(np.load("x.npy"), [-1, 2], rtol=1e-5)
