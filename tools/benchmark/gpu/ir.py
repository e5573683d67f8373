"""Lowers a module for a GPU target, and reads the result in MLIR's generic form."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field

TARGETS = ("webgpu", "webgpu-subgroups", "nvidia")
# What --norm-to-nvidia does, for targets whose results are no device memory.
_TO_BUFFERS = [
    "--one-shot-bufferize=bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map",
    "--buffer-results-to-out-params=hoist-static-allocs hoist-dynamic-allocs "
    "modify-public-functions",
    "--expand-strided-metadata",
    "--lower-affine",
    "--canonicalize",
]
_OP = re.compile(r'(?:(%[\w#]+)(?::(\d+))? = )?"([\w.]+)"\(([^)]*)\)(.*)')
_TYPE = re.compile(r"memref<(?:[^<>]|<[^<>]*>)*>|vector<[^>]*>|\w+")


class ToolError(Exception):
    pass


@dataclass
class Block:
    arguments: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)
    ops: list["Op"] = field(default_factory=list)


@dataclass
class Op:
    name: str
    operands: list[str]
    results: list[str]
    text: str  # its attributes
    regions: list[Block] = field(default_factory=list)
    operand_types: list[str] = field(default_factory=list)
    result_types: list[str] = field(default_factory=list)

    def attribute(self, name: str, pattern: str = r"[^ ,}]+") -> str:
        found = re.search(rf"\b{name} = ({pattern})", self.text)
        return found[1] if found else ""

    def array(self, name: str) -> list[int]:
        return [int(n) for n in re.findall(r" (-?\d+)", self.attribute(name, "array<[^>]*>"))]

    @property
    def symbol(self) -> str:
        return self.attribute("sym_name").strip('"')

    def finish(self, text: str) -> None:
        attributes, _, types = text.rpartition(" : (")
        operands, _, results = types.rpartition(") -> ")
        self.text += attributes
        self.operand_types, self.result_types = _TYPE.findall(operands), _TYPE.findall(results)


def run_tool(command: list[str], source: str) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise ToolError(f"{command[0]} exited with {done.returncode}\n{done.stderr[:3000]}")
    return done


def lower(source: str, target: str) -> str:
    """To functions on buffers, which take their results as last arguments."""
    passes = [f"--convert-norm-to-gpu=target={target}", *_TO_BUFFERS]
    passes = ["--norm-to-nvidia"] if target == "nvidia" else passes
    return run_tool(["norm-opt", *passes, "--mlir-print-op-generic"], source).stdout


def _read_ops(lines: Iterator[str]) -> tuple[Block, str]:
    """Also gives the line that ends the block."""
    block = Block()
    for line in lines:
        if line.startswith("}"):
            return block, line
        if line.startswith("^"):
            block.arguments = re.findall(r"(%\w+):", line)
            block.types = _TYPE.findall(re.sub(r"^\^\w+|%\w+:", "", line))
        elif found := _OP.fullmatch(line):
            first, count, name, operands, rest = found.groups()
            results = [f"{first}#{i}" for i in range(int(count))] if count else [first]
            op = Op(name, re.findall(r"%[\w#]+", operands), results if first else [], "")
            while rest.endswith("{"):
                op.text += rest
                region, rest = _read_ops(lines)
                op.regions.append(region)
            op.finish(rest)
            block.ops.append(op)
    return block, ""


def read_symbols(text: str) -> dict[str, Op]:
    """The functions and globals of a module. A kernel's name is that of a reference to it."""
    symbols = {}
    for op in _read_ops(map(str.strip, text.splitlines()))[0].ops[0].regions[0].ops:
        symbols[f"@{op.symbol}"] = op
        if op.name == "gpu.module":
            symbols |= {f"@{op.symbol}::@{each.symbol}": each for each in op.regions[0].ops}
    return symbols
