# REQUIRES: full
# RUN: %python %s %cmake %cc
"""A C project fetches norm from a git URL, and builds no more of it than the library."""

import os
import sys
from pathlib import Path

from support.package import EXAMPLE, EXAMPLE_OUTPUT, commit_working_tree, mlir_dir, outside, run

cmake, cc = sys.argv[1:]
with outside() as folder:
    url = commit_working_tree(folder / "repository")
    flags = [f"-DCMAKE_C_COMPILER={cc}", f"-DMLIR_DIR={mlir_dir()}"]
    run(cmake, "-GNinja", "-S", EXAMPLE, "-B", "b", f"-DNORM_REPOSITORY={url}", *flags)
    run(cmake, "--build", "b", "--parallel", str(os.cpu_count()))
    assert run("b/example", env={}) == EXAMPLE_OUTPUT
    assert run("b/compile", env={}).startswith("-1.342 -0.447 0.447 1.342\n")
    # Without the ONNX reader, it doesn't even look for protobuf.
    assert "PROTO" not in Path("b/CMakeCache.txt").read_text()

    # The archive is built only on demand.
    assert not list(Path("b").rglob("libnorm_static.a"))
    run(cmake, "--build", "b", "--target", "norm_static")
    (archive,) = Path("b").rglob("libnorm_static.a")
    assert " T normOpCreate" in run("llvm-nm", archive)

    # The caller's build type and installation are its own.
    assert "CMAKE_BUILD_TYPE:STRING=\n" in Path("b/CMakeCache.txt").read_text()
    run(cmake, "--install", "b", "--prefix", folder / "prefix")
    assert not (folder / "prefix").exists()
    # MLIR is in the shared library alone.
    assert " T mlir::MLIRContext::" not in run("llvm-nm", "--demangle", "b/example")
