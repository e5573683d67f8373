# RUN: %python %s
"""Each example of docs/passes.md shows lines of its file, and then lines of what its flags give."""

import re
import subprocess

from support import guide

page = (guide.DOCS / "passes.md").read_text()
examples = re.findall(r"^```mlir\n// (\S+)\n(.*?)^// (--.*?)\n(.*?)^```", page, re.S | re.M)
assert len(examples) == page.count("```mlir")
assert all("```mlir" in section for section in page.split("\n## --")[1:])
for name, before, flags, after in examples:
    path = guide.DOCS / "examples" / name
    guide.expect_lines(before.splitlines(), path.read_text())
    result = subprocess.check_output(["norm-opt", path, *flags.split()], text=True)
    guide.expect_lines(after.splitlines(), result)
