# REQUIRES: full
# RUN: %python %s --seed 1 --count 12
"""ptxas accepts the kernels of random ops, and keeps all of their values in registers."""

import argparse
import sys

from benchmark.gpu import ir, ptx

from support.cases.random_cases import EVERYTHING, random_case

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--count", type=int, default=50)
options = parser.parse_args()
failures = []
for index in range(options.count):
    source = random_case(options.seed, index, EVERYTHING, index % 2 == 1).function("main")
    for module in ptx.translate(ir.lower(source, "nvidia")).values():
        if local_bytes := ptx.assemble(module)[1].local_bytes:
            failures.append(f"{local_bytes} bytes of local memory for\n{source}")
sys.exit("\n".join(failures) or None)
