# REQUIRES: full
# RUN: %python %s %cmake %build %cc
"""The installed tree is whole, and its programs work after it has been moved."""

import sys
from pathlib import Path

from support.package import ROOT, TOOLS, install_and_move, library_dir, outside, run

cmake, build, cc = sys.argv[1:]
INPUTS = Path(__file__).parent / "Inputs"


def check_files(prefix):
    irdl = (ROOT / "dialect" / "norm.irdl.mlir").read_text()
    assert (prefix / "share/norm/norm.irdl.mlir").read_text() == irdl
    assert "LLVM Exceptions" in (prefix / "share/doc/norm/LICENSE").read_text()
    libraries = library_dir(prefix)
    assert (libraries / "libnorm.so.0.3").is_file()

    forbidden = [str(ROOT), build, str(prefix.parent)]
    binaries = [*prefix.glob("bin/*"), libraries / "libnorm.so", libraries / "NormPlugin.so"]
    texts = [run("llvm-readelf", "--dynamic", binary) for binary in binaries]
    texts += [path.read_text() for path in libraries.glob("cmake/Norm/*")]
    texts.append((libraries / "pkgconfig/norm.pc").read_text())
    for text in texts:
        assert not any(path in text for path in forbidden), text

    for language in (["c", "-std=c11"], ["c++", "-std=c++17"]):
        includes = [
            "-I",
            prefix / "include",
            "-isystem",
            run("llvm-config", "--includedir").strip(),
        ]
        strict = ["-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
        run(cc, "-x", *language, *strict, *includes, prefix / "include/norm/norm.h")


def check_tools(prefix):
    assert sorted(path.name for path in prefix.glob("bin/*")) == sorted(TOOLS)
    pc_file = (library_dir(prefix) / "pkgconfig/norm.pc").read_text()
    version = pc_file.split("Version: ")[1].split()[0]
    for tool in TOOLS:
        assert f"{tool} {version}" in run(prefix / "bin" / tool, "--version", env={})
        examples = run(prefix / "bin" / tool, "--help", env={}).partition("Example")[2]
        assert f"{tool} " in examples[:40], examples


def check_plugin(prefix, example):
    plugin = library_dir(prefix) / "NormPlugin.so"
    pipeline = "--pass-pipeline=builtin.module(norm-decompose)"
    decomposed = run("mlir-opt", f"--load-dialect-plugin={plugin}", pipeline, example)
    assert "norm.layer_norm" in decomposed
    assert decomposed == run(prefix / "bin/norm-opt", pipeline, example)


def check_compiled_code(prefix):
    for output in ("layer.o", "liblayer.so"):
        source = INPUTS / "layer.mlir"
        run(prefix / "bin/norm-compile", source, "-o", output, "--header", "layer.h")
        run(cc, "-I.", INPUTS / "caller.c", f"./{output}", "-lm", "-o", "caller")
        assert run("./caller", env={}) == "0.365 0.730 1.095 1.461\n"
        needed = run("ldd", "./caller").lower()
        assert not any(name in needed for name in ("libnorm", "mlir", "llvm", "c++")), needed


def check_find_package(prefix, folder):
    def configure(name, *flags, **options):
        flags = (*flags, f"-DCMAKE_PREFIX_PATH={prefix}")
        return " ".join(run(cmake, "-S", INPUTS, "-B", name, *flags, **options).split())

    printed = configure("found")
    for path in ("bin/norm-compile", "NormPlugin.so", "share/norm/norm.irdl.mlir"):
        assert f"/{path} exists" in printed, printed
    assert "compatible with requested version" in configure("new", "-DWANTED=1", succeeds=False)
    (folder / "MLIRConfig.cmake").write_text("set(LLVM_VERSION 19.1.7)")
    assert "holds version 19.1.7" in configure("old", f"-DMLIR_DIR={folder}", succeeds=False)


with outside() as folder:
    prefix = install_and_move(cmake, build, folder)
    example = prefix / "share/doc/norm/docs/examples/group_norm.mlir"
    check_files(prefix)
    check_tools(prefix)
    check_plugin(prefix, example)
    run(prefix / "bin/norm-run", example, "--check", env={})
    check_compiled_code(prefix)
    check_find_package(prefix, folder)
