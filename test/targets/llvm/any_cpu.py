# REQUIRES: full
# RUN: %python %s
"""One object runs on emulated CPUs of each level, picks that level's code, and is right there."""

import os
import tempfile
from pathlib import Path

from support.cases.random_cases import random_case
from support.oracles import bounds, gradient_reference
from support.running.runners import EmulatedRunner

# Sandy Bridge has AVX, but not AVX2.
LEVELS = {"qemu64": "x86-64", "SandyBridge": "x86-64", "Haswell": "x86-64-v3"}

cases = [random_case(32, index, is_gradient=index % 4 == 3) for index in range(12)]
with tempfile.TemporaryDirectory() as folder:
    module, log = Path(folder, "module.mlir"), Path(folder, "log")
    module.write_text("".join(case.function(f"case{i}") for i, case in enumerate(cases)))
    runner = EmulatedRunner(module, ["--cpu", "x86-64-any"], "x86_64")
    for cpu, level in LEVELS.items():
        os.environ.update(QEMU_CPU=cpu, QEMU_LOG="in_asm", QEMU_LOG_FILENAME=str(log))
        for index, case in enumerate(cases):
            results = runner.run(f"case{index}", case)
            problems = bounds.mismatches(case, results, gradient_reference.evaluate(case))
            assert not problems, (cpu, case.name, problems)
            entered = {line for line in log.read_text().splitlines() if "._mlir_ciface" in line}
            assert entered == {f"IN: {level}._mlir_ciface_case{index}"}, (cpu, entered)
