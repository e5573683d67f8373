# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""A model past protobuf's limit is refused by its size, without being read."""

import os
import resource
import subprocess
from pathlib import Path

GIB = 1 << 30
FILES = {"named.onnx": b"", "unnamed": b"", "begun": b"\x08"}
for name, start in FILES.items():
    Path(name).write_bytes(start)
    os.truncate(name, 3 * GIB)

for command in (
    "norm-run named.onnx",
    "norm-compile begun -o a.o",
    "norm-translate --import-onnx unnamed",
    "norm-translate --import-onnx --extract - < unnamed",
    "norm-opt named.onnx",
):
    done = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "past protobuf's limit of 2 GiB" in done.stderr, done
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 < GIB, command

for name in FILES:
    Path(name).unlink()
