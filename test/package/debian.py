# REQUIRES: full
# RUN: %python %s %cmake %build
"""The .deb holds the installed tree, and depends on what its programs load and run."""

import re
import sys
from pathlib import Path

from support.package import TOOLS, library_dir, outside, run

cmake, build = sys.argv[1:]
with outside() as folder:
    run(Path(cmake).with_name("cpack"), "--config", Path(build, "CPackConfig.cmake"), "-B", folder)
    (package,) = folder.glob("norm-mlir_*.deb")

    depends = run("dpkg-deb", "--field", package, "Depends")
    names = {re.split(r"[ (]", entry.strip())[0] for entry in depends.split(",")}
    loaded = {"libmlir-22", "libllvm22", "libprotobuf-c1", "libstdc++6", "libc6"}
    for_linking = {"gcc", "libc6-dev", "libomp-22-dev", "libmlir-22-dev", "llvm-22-dev"}
    assert loaded | for_linking <= names, depends
    assert run("dpkg-deb", "--field", package, "Maintainer") == "The norm authors\n"
    # Real packages can satisfy it. This changes nothing.
    assert "Inst norm-mlir" in run("apt-get", "--simulate", "install", package)

    for line in run("dpkg-deb", "--contents", package).splitlines():
        assert re.match(r"(l\S+|\S{5}-\S\S-\S) root/root .* \./usr/", line), line
    run("dpkg-deb", "--extract", package, "root")
    usr = folder / "root/usr"
    for tool in TOOLS:
        assert tool in run(usr / "bin" / tool, "--version")
    for name in ("include/norm/norm.h", "share/norm/norm.irdl.mlir", "share/doc/norm/LICENSE"):
        assert (usr / name).is_file(), name
    for name in (
        "libnorm.so.0.3",
        "libnorm_static.a",
        "NormPlugin.so",
        "cmake/Norm/NormConfig.cmake",
        "pkgconfig/norm.pc",
    ):
        assert (library_dir(usr) / name).is_file(), name
