# RUN: rm -rf %t && mkdir %t && %python %s %cc %t
"""A host with its own libomp, such as conda's PyTorch, aborts unless the code links that one."""

import re
import subprocess
import sys
from pathlib import Path

from support.running.runners import run_tool

PROGRAM = """
func.func @main(%x: tensor<512x768xf32>) -> tensor<512x768xf32> {
  %y = norm.rms_norm %x : (tensor<512x768xf32>) -> tensor<512x768xf32>
  return %y : tensor<512x768xf32>
}
"""
HOST = """
import ctypes, sys
import numpy as np
from support.running.guarded_buffer import GuardedBuffer
x, y = (GuardedBuffer((512, 768), np.float32) for _ in range(2))
x.array[...] = 3
ctypes.CDLL(sys.argv[1])._mlir_ciface_main(x.descriptor(), y.descriptor())
assert np.allclose(y.array, 1)
assert ctypes.CDLL(sys.argv[2]).omp_get_max_threads() > 0
"""

compiler, folder = sys.argv[1], Path(sys.argv[2])
(folder / "model.mlir").write_text(PROGRAM)
for output in ("plain.so", "model.o"):
    run_tool("norm-compile", folder / "model.mlir", "--threads", 2, "-o", folder / output)

# The same library under another name is a second copy to the loader.
loaded = subprocess.check_output(["ldd", folder / "plain.so"], text=True)
name, path = re.search(r"(libomp\S*) => (\S+)", loaded).groups()
other_name = name.replace("libomp", "libown")
hosts_own = folder / other_name
hosts_own.write_bytes(Path(path).read_bytes().replace(name.encode(), other_name.encode()))


def run_host(library):
    command = [sys.executable, "-c", HOST, folder / library, hosts_own]
    return subprocess.run(command, capture_output=True, text=True, check=False)


assert "OMP: Error #15" in run_host("plain.so").stderr

link = ["-shared", folder / "model.o", "-o", folder / "relinked.so", hosts_own, "-lm"]
run_tool(compiler, *link, f"-Wl,-rpath,{folder}")
done = run_host("relinked.so")
assert done.returncode == 0, done.stderr
