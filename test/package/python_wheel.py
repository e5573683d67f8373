# REQUIRES: full
# RUN: %python %s
"""pip builds the wheel from a git URL, and it works outside the checkout with no LLVM."""

import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

from support.package import ROOT, TOOLS, commit_working_tree, outside, run

EXAMPLE = ROOT / "docs" / "examples" / "group_norm.mlir"
# What a minimal Debian 12 with Python has.
SYSTEM = r"(libnorm_mlir|libc|libm|libstdc\+\+|libgcc_s|libz|libzstd|ld-linux[\w-]*)\.so[.\d]*"
CALL = f"""
import norm_mlir, numpy as np
assert "installed" in norm_mlir.__file__
f = norm_mlir.compile({str(ROOT / "test/package/Inputs/layer.mlir")!r}, threads=2)
print(f)
"""
NEIGHBOURS = """
import torch, torch_mlir.fx, jax
assert jax.jit(jax.numpy.sum)(jax.numpy.ones(3)) == 3
assert "linalg.generic" in str(
    torch_mlir.fx.export_and_import(torch.nn.ReLU(), torch.ones(2), output_type="linalg-on-tensors")
)
"""
PATCH = """
import torch, norm_mlir.torch
x, layer = torch.randn(900, 64), torch.nn.LayerNorm(64)
expected = layer(x)
assert norm_mlir.torch.patch(layer).replaced
y = layer(x)
assert "Differentiable" in y.grad_fn.name()
torch.testing.assert_close(y, expected)
"""

del os.environ["PYTHONPATH"]
with outside() as folder:
    os.environ["NORM_CACHE_DIR"] = str(folder / "cache")
    url = commit_working_tree(folder / "repository")
    pip = sys.executable, "-m", "pip"
    run(*pip, "wheel", "--no-deps", "--no-build-isolation", f"git+{url}")
    shutil.rmtree(folder / "repository")
    (wheel,) = folder.glob("norm_mlir-*-abi3-*.whl")
    assert wheel.stat().st_size < 100e6
    (metadata,) = (p / "METADATA" for p in zipfile.Path(wheel).iterdir() if "dist-info" in p.name)
    assert re.findall(r"^Requires-Dist: (\w+)[^;\n]*$", metadata.read_text(), re.M) == ["numpy"]

    run(*pip, "install", "--no-deps", "--no-index", "--target", "installed", wheel)
    package = folder / "installed" / "norm_mlir"
    assert (package / "py.typed").exists()
    for binary in (*package.glob("*.so"), *(package / "bin" / tool for tool in TOOLS)):
        for needed in re.findall(r"NEEDED.*\[(.*)\]", run("llvm-readelf", "-d", binary)):
            assert re.fullmatch(SYSTEM, needed), (binary, needed)
    exports = run("llvm-nm", "-Dj", "--defined-only", *package.glob("*.so")).split()
    others = [name for name in exports if not name.startswith(("norm", str(package)))]
    assert "normCompile" in exports and others == ["PyInit__native"], others

    os.environ["PYTHONPATH"] = str(package.parent)
    commands = package.parent / "bin"
    assert "norm.layer_norm" in run(commands / "norm-opt", EXAMPLE, "--norm-decompose")
    assert "check: passed" in run(commands / "norm-run", EXAMPLE, "--check", "--threads", "2")
    run(commands / "norm-compile", EXAMPLE, "-o", "layer.o")
    assert Path("layer.o").stat().st_size
    for tool in TOOLS:
        assert tool in run(commands / tool, "--help")

    everywhere = "import os, sys; sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)\n"
    ours_first = everywhere + CALL + "sys.setdlopenflags(os.RTLD_NOW)" + NEIGHBOURS + PATCH
    for script in (ours_first, NEIGHBOURS + CALL + PATCH):
        run(sys.executable, "-c", script)
