# RUN: %python %s
"""The size that each integer op gives a result, against Python, on both sides of zero."""

import tempfile
from pathlib import Path

import numpy as np

from support.running.runners import run_tool


def truncated(a, b):
    return int(a / b)


def unsigned(a):
    return a % 2**64


OPERATORS = {
    "addi": lambda a, b: a + b,
    "subi": lambda a, b: a - b,
    "muli": lambda a, b: a * b,
    "divsi": truncated,
    "remsi": lambda a, b: a - b * truncated(a, b),
    "floordivsi": lambda a, b: a // b,
    "ceildivsi": lambda a, b: -(-a // b),
    "divui": lambda a, b: unsigned(a) // unsigned(b),
    "remui": lambda a, b: unsigned(a) % unsigned(b),
    "ceildivui": lambda a, b: -(-unsigned(a) // unsigned(b)),
    "minsi": min,
    "maxsi": max,
    "minui": lambda a, b: min(a, b, key=unsigned),
    "maxui": lambda a, b: max(a, b, key=unsigned),
    "andi": lambda a, b: a & b,
    "ori": lambda a, b: a | b,
    "xori": lambda a, b: a ^ b,
}
# An operand is an argument's size less this, and a result's size is the answer's low bits.
OFFSET = 8
MASK = 63
# A constant on the right takes other paths through the folding.
CASES = [(name, right) for name in OPERATORS for right in ("%b", "%one", "%three")]
TYPE = "tensor<?xf32>"


def source():
    body = "".join(
        f"""  %answer{i} = arith.{name} %a, {right} : index
  %size{i} = arith.andi %answer{i}, %mask : index
  %y{i} = tensor.splat %filler[%size{i}] : {TYPE}
"""
        for i, (name, right) in enumerate(CASES)
    )
    types = ", ".join([TYPE] * len(CASES))
    return f"""func.func @main(%x: tensor<?x?xf32>) -> ({types}) {{
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %offset = arith.constant {OFFSET} : index
  %mask = arith.constant {MASK} : index
  %filler = arith.constant 1.0 : f32
  %rows = tensor.dim %x, %zero : tensor<?x?xf32>
  %columns = tensor.dim %x, %one : tensor<?x?xf32>
  %a = arith.subi %rows, %offset : index
  %b = arith.subi %columns, %offset : index
{body}  return {", ".join(f"%y{i}" for i in range(len(CASES)))} : {types}
}}
"""


with tempfile.TemporaryDirectory() as folder:
    program = Path(folder) / "main.mlir"
    program.write_text(source())
    paths = [Path(folder) / f"{i}.npy" for i in range(len(CASES))]
    outputs = [word for path in paths for word in ("--output", path)]
    for a, b in (7, 2), (-7, 2), (7, -2), (-7, -2), (-6, 3), (0, -3):
        run_tool("norm-run", program, "--shape", f"{a + OFFSET}x{b + OFFSET}", *outputs)
        for (name, right), path in zip(CASES, paths, strict=True):
            size = OPERATORS[name](a, {"%b": b, "%one": 1, "%three": 3}[right]) & MASK
            np.testing.assert_array_equal(np.load(path), np.ones(size), f"{name} {a} {right} {b}")
