# REQUIRES: full
# RUN: %python %s
"""The example page passes for every op in headless Chromium, with subgroups and without."""

import re
import shutil
import tempfile
from pathlib import Path

from support.running.browser import visit
from support.running.runners import run_tool

with tempfile.TemporaryDirectory() as temporary:
    site = Path(temporary) / "site"
    shutil.copytree(Path(__file__).parents[3] / "docs" / "examples" / "webgpu", site)
    source = site / "norms.mlir"
    functions = re.findall(r"func\.func @(\w+)", source.read_text())
    for stem, flags in ("norms", []), ("subgroups", ["--subgroups"]):
        outputs = "-o", site / f"{stem}.wgsl", "--manifest", site / f"{stem}.json"
        run_tool("norm-translate", "--mlir-to-wgsl", source, *flags, *outputs)
        assert ("subgroup" in (site / f"{stem}.wgsl").read_text()) == bool(flags)
        report = visit(site, "index.html?report")
        assert "error" not in report, report
        print(report["adapter"], *report["rows"], sep="\n")
        assert report["adapter"].endswith("with subgroups") == bool(flags)
        assert [row["name"] for row in report["rows"] if row["passed"]] == functions
