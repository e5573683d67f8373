"""Runs a guide's blocks of code, and looks for each line of its `text` blocks in the output."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
_CAPTURE = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}


def _blocks(page, language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE))


def check(name, plugin):
    page = (DOCS / name).read_text()
    # Only Debian's tools have the version in their names.
    script = re.sub(r"\b(mlir-\w+)-22\b", r"\1", _blocks(page, "sh"))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "docs").symlink_to(DOCS)
        Path(folder, "build").symlink_to(Path(plugin).parents[1])
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=folder,
            env=os.environ | {"PATH": path},
            **_CAPTURE,
        )
    _check_output(page, done)


def check_python(*names):
    """The pages' `python` blocks are one script."""
    page = "".join((DOCS / name).read_text() for name in names)
    command = [sys.executable, "-c", _blocks(page, "python")]
    _check_output(page, subprocess.run(command, **_CAPTURE))


def _check_output(page, done):
    assert done.returncode == 0, done.stdout
    promised = _blocks(page, "text").splitlines()
    assert promised
    for line in promised:
        pattern = ".*".join(map(re.escape, line.strip().split("...")))
        assert re.search(pattern, done.stdout), f"no {line!r} in:\n{done.stdout}"
