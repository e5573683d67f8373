"""Runs each case of simplified.test with an argument of the right length, and of a wrong one."""

import re
import subprocess
import sys
from pathlib import Path

FUNCTION = """!m = tensor<?x?xf32>
!v = tensor<?xf32>
func.func @main(%x: !m, %other: !v, %data: index, %flag: i1) -> (!v, !v) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1.0 : f32
  %rows = tensor.dim %x, %c0 : !m
  %columns = tensor.dim %x, %c1 : !m
  %row = tensor.extract_slice %x[0, 0] [1, %columns] [1, 1] : !m to !v
{body}
  %sum = linalg.add ins(%y, %other : !v, !v) outs(%other : !v) -> !v
  return %y, %sum : !v, !v
}}
"""


def run(body, length):
    command = ["norm-run", "-", "--shape=4x6", f"--shape={length}"]
    source = FUNCTION.format(body=body)
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


cases = re.findall(r"// CASE (\w+): (\d+)\n((?:.+\n)+)", Path(sys.argv[1]).read_text())
assert cases
found = []
for name, length, body in cases:
    if f"result 0: {length}xf32" not in (output := run(body, length)):
        found.append(f"{name}: {output}")
    if "(axis 0 of argument 1), but must match" not in (output := run(body, int(length) - 1)):
        found.append(f"{name} is not checked: {output}")
sys.exit("\n".join(found) or None)
