# RUN: %python %s
"""Every module in docs/examples runs within the accuracy table, on both lowerings."""

from pathlib import Path

from support.running.runners import run_tool

examples = sorted((Path(__file__).parents[2] / "docs" / "examples").glob("*.mlir"))
assert examples
for example in examples:
    for lowering in ("simd", "linalg"):
        run_tool("norm-run", example, "--lowering", lowering, "--check")
