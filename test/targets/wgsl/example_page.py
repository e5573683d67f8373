# REQUIRES: full
# RUN: %python %s
"""The example page passes for every op in headless Chromium."""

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
    outputs = "-o", site / "norms.wgsl", "--manifest", site / "norms.json"
    run_tool("norm-translate", "--mlir-to-wgsl", source, *outputs)
    functions = re.findall(r"func\.func @(\w+)", source.read_text())
    report = visit(site, "index.html?report")

assert "error" not in report, report
print(report["adapter"], *report["rows"], sep="\n")
assert [row["name"] for row in report["rows"] if row["passed"]] == functions
