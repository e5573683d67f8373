# RUN: %python %s
"""A quantization fuses into the norm before it, a near miss gets a remark, and values stay."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from support.ir.linalg_program import Program, module_text, run_all

# Each step takes the one before it as %_. %a is the norm's output, and %b the scale.
DIVIDE, ROUND, CAST = "arith.divf %a, %b", "math.roundeven %_", "arith.fptosi %_ : f32 to i8"


def with_number(op, number):
    return [f"arith.constant {number:.1f}", f"arith.{op} %__, %_"]


def clamp(low=-128, high=127, kind="imumf"):
    return [*with_number(f"max{kind}", low), *with_number(f"min{kind}", high)]


def quantize(p, y, scale, steps, element="i8"):
    steps = [step if ":" in step else f"{step} : f32" for step in steps]
    steps = [
        s.replace("%__", f"%s{i - 2}").replace("%_", f"%s{i - 1}") for i, s in enumerate(steps)
    ]
    return p.generic([y, scale], p.empty(y.shape, element), steps)


def layer(name, left):
    p = Program(name, left)
    x = p.input(5, 24)
    return p, p.emit(x.shape, f"norm.layer_norm {x.name} : ({x.type}) -> $T")


GIVEN = [
    ("quant_scale(", [DIVIDE, ROUND, *clamp(), CAST]),
    ("quant_scale(", [DIVIDE, *clamp(), ROUND, CAST]),
    ("quant_scale(", ["arith.mulf %a, %b", ROUND, *clamp(), CAST]),
    ("zero_point(", [DIVIDE, ROUND, *with_number("addf", -7), *clamp(), CAST]),
    ("xui8>", [DIVIDE, ROUND, *with_number("addf", 99), *clamp(0, 255), CAST.replace("si", "ui")]),
    ("rounding to nearest even", [DIVIDE, "math.round %_", *clamp(), CAST]),
    ("round to nearest even", [DIVIDE, *clamp(), CAST]),
    ("not its output over", [DIVIDE, *with_number("addf", 1), ROUND, *clamp(), CAST]),
    ("zero point after it", [DIVIDE, ROUND, *with_number("addf", 200), *clamp(), CAST]),
    ("not to the range", [DIVIDE, ROUND, *clamp(-127), CAST]),
    ("not to the range", [DIVIDE, ROUND, *clamp(high=100), CAST]),
    ("turns a NaN", [DIVIDE, ROUND, *clamp(kind="numf"), CAST]),
    ("not its output over a scale", ["arith.divf %b, %a", ROUND, *clamp(), CAST]),
]


def programs():
    for index, (left, steps) in enumerate(GIVEN):
        p, y = layer(f"given{index}", left)
        scale = p.input(24, data=np.linspace(0.01, 3, 24))
        yield p.returning(quantize(p, y, scale, steps))
    for largest, left in ((127, "xi8>, tensor<5x1xf32>"), (100, "not just the greatest")):
        p, y = layer(f"found{largest}", left)
        steps = ["math.absf %a", "arith.maximumf %s0, %b"]
        greatest = p.generic([y], p.fill((5, 1)), steps, ["parallel", "reduction"])
        yield p.returning(quantize(p, y, p.map("arith.divf", greatest, largest), GIVEN[0][1]))
    p, y = layer("read_twice", "has other users")
    q = quantize(p, y, p.constant(0.02), GIVEN[0][1])
    steps = ["arith.sitofp %a : i8 to f32", "arith.subf %s0, %b"]
    yield p.returning(p.generic([q, y], p.empty(y.shape), steps))


everything, problems = list(programs()), []
for p in everything:
    command = ["norm-opt", "--norm-optimize=remarks", "--mlir-print-op-on-diagnostic=false"]
    done = subprocess.run(command, input=p.function(), text=True, capture_output=True, check=True)
    fused = "fused into norm.layer_norm as its quantization" in done.stderr
    is_miss = " " in p.left and "<" not in p.left
    if fused == is_miss or p.left not in (done.stderr if is_miss else done.stdout):
        problems.append(f"{p.name} lacks '{p.left}':\n{done.stderr}{done.stdout}")

with tempfile.TemporaryDirectory() as folder:
    before, after = Path(folder, "before.mlir"), Path(folder, "after.mlir")
    before.write_text(module_text(everything))
    subprocess.run(["norm-opt", "--norm-optimize", before, "-o", after], check=True)
    results = zip(everything, run_all(everything, before), run_all(everything, after), strict=True)
    problems += [f"{p.name} changes its values" for p, old, new in results if (old != new).any()]
sys.exit("\n".join(problems) or None)
