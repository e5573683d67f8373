# REQUIRES: full
# RUN: %python %s %plugin
"""The commands of docs/pytorch.md run as written, and print what the page says."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
page = (DOCS / "pytorch.md").read_text()


def blocks(language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE))


# Only Debian's mlir-opt has the version in its name.
script = f'mlir-opt-22() {{ mlir-opt "$@"; }}\n{blocks("sh")}'
path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
with tempfile.TemporaryDirectory() as folder:
    Path(folder, "docs").symlink_to(DOCS)
    Path(folder, "build").symlink_to(Path(sys.argv[1]).parents[1])
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=folder,
        env=os.environ | {"PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
assert done.returncode == 0, done.stdout

promised = blocks("text").splitlines()
assert promised
for line in promised:
    pattern = ".*".join(map(re.escape, line.strip().split("...")))
    assert re.search(pattern, done.stdout), f"no {line!r} in:\n{done.stdout}"
