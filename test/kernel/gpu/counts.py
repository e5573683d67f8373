# REQUIRES: full
# RUN: %python %s nvidia
# RUN: %python %s webgpu
"""What the kernels of the benchmark's cases move, and what they cost besides."""

import sys

from benchmark.gpu import counts
from benchmark.suites import DEFAULT_SUITES, SUITES

target = sys.argv[1]


def problems(case):
    found = counts.count(case, target)
    if found.traffic > counts.allowed_traffic(case):
        yield f"moves {found.traffic:.3f} times the least"
    if case.shape[-1] % 8 == 0 and found.widest_load != 16:
        yield f"loads {found.widest_load} bytes at most"
    if found.resources and found.resources.local_bytes:
        yield "spills"
    if not case.has_channels and not case.gradient:
        is_short = case.shape[0] > 1 and case.channels * len(case.operands) <= 1024
        most = (0 if is_short else 4) if target == "nvidia" else 8
        if found.barriers > most:
            yield f"passes {found.barriers} barriers"


cases = [c for name in DEFAULT_SUITES for c in SUITES[name] if counts.applies_to(c, target)]
sys.exit("\n".join(f"{case.name} {each}" for case in cases for each in problems(case)) or None)
