# REQUIRES: full
# RUN: %python %s %cmake %build %cc
"""An opt tool outside the checkout links Norm::static with a static MLIR, and acts as norm-opt."""

import re
import sys
from pathlib import Path

from support.package import install_and_move, library_dir, mlir_dir, outside, run

cmake, build, cc = sys.argv[1:]
INPUTS = Path(__file__).parent / "Inputs"


def defined_names(binary, *flags):
    return set(run("llvm-nm", "--defined-only", "--just-symbol-name", *flags, binary).split())


def check_symbols(prefix):
    archive = library_dir(prefix) / "libnorm_static.a"
    header = (prefix / "include/norm/norm.h").read_text()
    first_half = header.partition("//===--- Errors")[0]
    promised = set(re.findall(r"\b(norm[A-Z]\w+)\(", first_half)) | {"mlirGetDialectHandle__norm__"}
    exported = defined_names(archive, "--extern-only")
    # The C++ compiler's names begin with an underscore, or have a dot.
    assert {name for name in exported if re.fullmatch(r"[^\W_]\w*", name)} == promised
    assert defined_names("clashing_names.o") <= defined_names(archive) - exported


def build_tool(prefix):
    run(
        cmake,
        "-GNinja",
        f"-S{prefix}/share/doc/norm/docs/examples/static",
        "-Bb",
        f"-DCMAKE_C_COMPILER={cc}",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        f"-DMLIR_DIR={mlir_dir()}",
        f"-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld {Path.cwd() / 'clashing_names.o'}",
    )
    run(cmake, "--build", "b")
    needed = run("ldd", "b/my-opt")
    assert "libMLIR" not in needed and "libnorm" not in needed, needed
    assert defined_names("clashing_names.o") <= defined_names("b/my-opt", "--extern-only")


def check_pipeline(passes, expected):
    source, pipeline = INPUTS / "spelled_out.mlir", f"builtin.module({passes})"
    printed = run("b/my-opt", source, pipeline, env={})
    assert expected in printed, printed
    assert printed.strip() == run("norm-opt", source, f"--pass-pipeline={pipeline}").strip()


with outside() as folder:
    prefix = install_and_move(cmake, build, folder)
    run(cc, "-c", INPUTS / "clashing_names.c")
    check_symbols(prefix)
    build_tool(prefix)
    check_pipeline("norm-optimize", "norm.rms_norm")
    check_pipeline("norm-optimize,norm-to-llvm", "llvm.func @_mlir_ciface_layer")
    # The host's own passes see that our ops have no effects.
    unused = Path("unused.mlir")
    unused.write_text((INPUTS / "layer.mlir").read_text().replace("return %y", "return %x"))
    assert "norm.rms_norm" in run("b/my-opt", unused, "builtin.module()")
    assert "norm.rms_norm" not in run("b/my-opt", unused, "builtin.module(cse)")
