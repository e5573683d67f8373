"""Takes a lowered module to PTX with stock mlir-opt, and asks ptxas what it makes of that."""

import os
import re
import sysconfig
import tempfile
from dataclasses import astuple, dataclass
from pathlib import Path

from .ir import run_tool

CHIP = "sm_90"
# It has ptxas, and the libdevice that mlir-opt links in.
TOOLKIT = os.environ.get("CUDA_ROOT") or f"{sysconfig.get_path('purelib')}/nvidia/cuda_nvcc"
TO_PTX = [
    "--gpu-async-region",
    f"--gpu-lower-to-nvvm-pipeline=cubin-chip={CHIP} cubin-features=+ptx80 cubin-format=isa "
    "opt-level=3",
]


@dataclass(frozen=True)
class Resources:
    """The most that any kernel takes."""

    registers: int
    # Of spills, and of arrays that are not in registers.
    local_bytes: int
    widest_load: int


def modules_in(lowered: str) -> dict[str, str]:
    """The PTX of each gpu.binary."""
    return {
        name: re.sub(r"\\([0-9A-F]{2})", lambda code: chr(int(code[1], 16)), assembly)
        for name, assembly in re.findall(r'gpu\.binary (@\w+) .*assembly = "([^"]*)"', lowered)
    }


def translate(text: str) -> dict[str, str]:
    return modules_in(run_tool(["env", f"CUDA_ROOT={TOOLKIT}", "mlir-opt", *TO_PTX], text).stdout)


def assemble(ptx: str) -> tuple[bytes, Resources]:
    with tempfile.TemporaryDirectory() as folder:
        source, binary = Path(folder) / "kernels.ptx", Path(folder) / "kernels.cubin"
        source.write_text(ptx)
        command = [f"{TOOLKIT}/bin/ptxas", "-v", f"-arch={CHIP}", "-o", str(binary), str(source)]
        report = run_tool(command, "").stderr
        code = binary.read_bytes()
    loads = re.findall(r"ld\.global(?:\.nc)?(?:\.v(\d))?\.[a-z](\d+)", ptx)
    return code, Resources(
        max(map(int, re.findall(r"Used (\d+) registers", report)), default=0),
        max(map(int, re.findall(r"(\d+) bytes (?:stack frame|spill)", report)), default=0),
        max((int(lanes or 1) * int(bits) // 8 for lanes, bits in loads), default=0),
    )


def binaries(text: str) -> dict[str, bytes]:
    return {name: assemble(ptx)[0] for name, ptx in translate(text).items()}


def most(all_: list[Resources]) -> Resources:
    return Resources(*map(max, zip(*map(astuple, all_), strict=True)))
