# REQUIRES: full
# RUN: %python %s %deps %cc
"""pip builds the wheel from a git URL, and it works outside the checkout with no LLVM.

The newest Python builds it, and it runs in that one and in the tests' own, which is older.
"""

import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

from support.package import ROOT, TOOLS, commit_working_tree, outside, run

DEPS, CC = Path(sys.argv[1]), sys.argv[2]
NEWEST, FREE_THREADED = (DEPS / f"python{v}" / "bin" / "python" for v in ("3.15", "3.14t"))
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
# Python 3.11 aborts once a module has lost the last reference to one of these constants.
TRAIN = """
import sys, torch, norm_mlir.torch
model = torch.nn.Sequential(torch.nn.BatchNorm1d(4), torch.nn.BatchNorm1d(4).double())
norm_mlir.torch.patch(model)
def count_after(steps):
    for _ in range(steps):
        model(torch.randn(3, 4)).sum().backward()
        norm_mlir.torch.layer_norm(torch._neg_view(torch.randn(4)), [4])
    return [sys.getrefcount(constant) for constant in (None, True, False)]
before, after = count_after(1), count_after(200)
assert all(new > old - 100 for old, new in zip(before, after)), (before, after)
"""

assert sys.version_info < (3, 15)
del os.environ["PYTHONPATH"]
with outside() as folder:
    os.environ["NORM_CACHE_DIR"] = str(folder / "cache")
    url = commit_working_tree(folder / "repository")
    build = "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", f"git+{url}"
    assert "does not support free-threaded Python" in run(FREE_THREADED, *build, succeeds=False)
    run(NEWEST, *build)
    shutil.rmtree(folder / "repository")
    (wheel,) = folder.glob("norm_mlir-*-cp311-abi3-*.whl")
    assert wheel.stat().st_size < 100e6
    (metadata,) = (p / "METADATA" for p in zipfile.Path(wheel).iterdir() if "dist-info" in p.name)
    assert re.findall(r"^Requires-Dist: (\w+)[^;\n]*$", metadata.read_text(), re.M) == ["numpy"]

    install = "-m", "pip", "install", "--no-deps", "--no-index", "--target", "installed", wheel
    assert "not a supported wheel" in run(FREE_THREADED, *install, succeeds=False)
    run(sys.executable, *install)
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
    for script in (ours_first, NEIGHBOURS + CALL + PATCH + TRAIN):
        run(sys.executable, "-c", script)
    assert len(os.listdir("cache")) > 1
    run(
        NEWEST,
        ROOT / "test/tools/python/programs.py",
        "Calls",
        env=os.environ | {"PYTHONPATH": f"{package.parent}:{ROOT / 'test'}"},
    )

    # Only the headers of 3.12 take the constants for immortal whatever the ABI.
    includes = ROOT, ROOT / "lib/include", DEPS / "python3.12/include/python3.12"
    flags = [f"-I{path}" for path in (*includes, run("llvm-config", "--includedir").strip())]
    sources = *ROOT.glob("tools/python/native/*.c"), package / "libnorm_mlir.so"
    run(
        CC,
        "-shared",
        "-fPIC",
        *flags,
        *sources,
        "-o",
        package / "_native.abi3.so",
        "-Wl,-rpath,$ORIGIN",
    )
    run(sys.executable, "-c", CALL + TRAIN)
