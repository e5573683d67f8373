# RUN: %python %s
"""Epsilon is found wherever it enters, with L2 norms and variances over n - 1, and values stay."""

import re
import sys
import tempfile
from pathlib import Path

import numpy as np

from support.ir.linalg_program import Program, module_text, run_all
from support.oracles.bounds import describe_mismatch
from support.running.runners import run_tool

N = 12
# Each row has another deviation, on both sides of epsilon.
DATA = np.random.default_rng(0).normal(1, 1, (7, N)) * np.c_[[0, 1e-3, 0.01, 0.1, 1, 10, 1e3]]
ADD, MAX, MIN, ROOT = ("arith.addf", 0.05), ("arith.maximumf", 0.05), ("arith.minimumf", 9), ()
DIVISORS = [
    ("deviation", [ROOT, ADD]),
    ("floor", [ROOT, MAX]),
    ("floor", [MAX, ROOT]),
    ("variance", [ADD, ROOT]),
    (None, [ADD, ROOT, ADD]),
    (None, [ROOT, MAX, ADD]),
    (None, [ROOT, ADD, MIN]),
    (None, [ROOT, ("arith.addf", -0.05)]),
]


def spelled_out(index, left, steps, is_centered, count):
    p = Program(f"norm{index}_{is_centered}_{count}", left)
    x = p.input(*DATA.shape, data=DATA)
    x = p.map("arith.subf", x, p.mean(x)) if is_centered else x
    loops = ["parallel", "reduction"]
    total = p.generic(
        [p.map("arith.mulf", x, x)], p.fill((len(DATA), 1)), ["arith.addf %a, %b"], loops
    )
    divisor = p.map("arith.divf", total, count) if count > 1 else total
    for step in steps:
        divisor = p.map(step[0], divisor, step[1]) if step else p.map("math.sqrt", divisor)
    return p.returning(p.map("arith.divf", x, divisor))


programs = [
    spelled_out(index, *divisor, *form)
    for index, divisor in enumerate(DIVISORS)
    for form in ((True, N), (True, N - 1), (False, N), (False, 1))
]
problems = []
with tempfile.TemporaryDirectory() as folder:
    before, after = Path(folder, "before.mlir"), Path(folder, "after.mlir")
    before.write_text(module_text(programs))
    run_tool("norm-opt", "--norm-optimize", before, "-o", after)
    texts = after.read_text().split("func.func")[1:]
    rows = zip(programs, texts, run_all(programs, before), run_all(programs, after), strict=True)
    for p, text, old, new in rows:
        place = re.search(r'epsilon_at = "(\w+)"', text)
        found = place[1] if place else "variance" if "= norm." in text else None
        if found != p.left or (found and "linalg." in text):
            problems.append(f"{p.name} should have epsilon at {p.left}:{text}")
        problems.append(describe_mismatch(p.name, new, old, 1e-5 * (1 + np.abs(old))))
sys.exit("\n".join(filter(None, problems)) or None)
