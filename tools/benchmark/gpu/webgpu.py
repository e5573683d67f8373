"""How much of a device copy's bandwidth each shader reaches, through norm-run."""

import re
import subprocess
import sys
from dataclasses import dataclass

from ..cases import Case
from ..programs import function_text

COMMAND = ["norm-run", "-", "--device=webgpu", "--check", "--bench-copy"]


@dataclass(frozen=True)
class DeviceTiming:
    case: Case
    adapter: str
    seconds: float
    copy_seconds: float


def applies_to(case: Case) -> bool:
    return not case.dynamic and not case.sliced_from


def time_case(case: Case, subgroups: bool) -> DeviceTiming:
    text = function_text(case, "main")
    command = COMMAND if subgroups else [*COMMAND, "--no-subgroups"]
    process = subprocess.run(command, input=text, text=True, stdout=subprocess.PIPE)
    if process.returncode != 0:
        sys.exit(f"{process.stdout}norm-run failed on {case.name}")
    medians = dict(re.findall(r"^(bench|copy): median (\S+) us", process.stdout, re.MULTILINE))
    adapter = process.stdout.partition("\n")[0].removeprefix("device: ")
    return DeviceTiming(
        case, adapter, 1e-6 * float(medians["bench"]), 1e-6 * float(medians["copy"])
    )
