"""Runs a guide's blocks of code. Each must print the `text` block after it, line by line."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
_END = "-- end of block --"
_CAPTURE = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}


def _steps(page, language):
    """Gives each block of code, with the lines of the `text` block that follows it."""
    steps, is_runnable = [], False
    for kind, body in re.findall(r"^```(\w*)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        if kind == language:
            steps.append((body, []))
        elif kind == "text":
            assert is_runnable, f"no command comes just before:\n{body}"
            steps[-1][1].extend(body.splitlines())
        is_runnable = kind == language
    return steps


def check(name, plugin):
    steps = _steps((DOCS / name).read_text(), "sh")
    script = "".join(f"{code}echo '{_END}'\n" for code, _ in steps)
    # Only Debian's tools have the version in their names.
    script = re.sub(r"\b(mlir-\w+)-22\b", r"\1", script)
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
    _check_output(steps, done)


def check_python(*names):
    """The pages' `python` blocks are one script."""
    steps = _steps("".join((DOCS / name).read_text() for name in names), "python")
    script = "".join(f"{code}print('{_END}')\n" for code, _ in steps)
    _check_output(steps, subprocess.run([sys.executable, "-uc", script], **_CAPTURE))


def _check_output(steps, done):
    assert done.returncode == 0, done.stdout
    assert any(promised for _, promised in steps)
    outputs = done.stdout.split(_END)[:-1]
    for (_, promised), output in zip(steps, outputs, strict=True):
        expect_lines(promised, output)


def expect_lines(promised, text):
    """They must come in order, and "..." stands for any part of a line."""
    lines = iter(text.splitlines())
    for line in promised:
        pattern = ".*".join(re.escape(part.strip()) for part in line.split("..."))
        assert any(re.search(pattern, each) for each in lines), f"no {line!r} in:\n{text}"
