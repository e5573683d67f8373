# RUN: %python %s
"""The tuned path is at least 4 times as fast as the linalg path on a layer norm of BERT's size."""

import re
import subprocess
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "layer_norm.mlir"


def seconds(lowering):
    command = ["norm-run", EXAMPLE, "--bench", "--lowering", lowering]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    times = re.findall(r"([\d.]+) (ns|us|ms|s)\b", report)
    return min(float(n) * {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}[unit] for n, unit in times)


# A busy machine only ever slows a run, so the best time of several is the fair one.
simd = linalg = float("inf")
for _ in range(3):
    simd, linalg = min(simd, seconds("simd")), min(linalg, seconds("linalg"))
assert linalg >= 4 * simd, f"simd takes {simd:.3g} s and linalg {linalg:.3g} s"
