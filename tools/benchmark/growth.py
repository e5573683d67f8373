"""How the cost of running one function grows with the number of norms in it."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from .cases import Case
from .onnx_runtime import IR_VERSION, OPSET
from .programs import function_text

CASE = Case("layer", (8, 768))


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int


def _norm_chain(count: int) -> bytes:
    return function_text(CASE, "main", (), count).encode()


def _onnx_chain(count: int) -> bytes:
    """Each layer has weights of its own, and a residual connection."""
    random = np.random.default_rng(0)
    nodes, weights = [], []
    for i in range(count):
        names = [f"scale{i}", f"bias{i}"]
        nodes.append(helper.make_node("LayerNormalization", [f"x{i}", *names], [f"y{i}"]))
        nodes.append(helper.make_node("Add", [f"x{i}", f"y{i}"], [f"x{i + 1}"]))
        for name in names:
            values = random.standard_normal(CASE.shape[1], np.float32)
            weights.append(numpy_helper.from_array(values, name))
    first, last = (
        helper.make_tensor_value_info(f"x{i}", onnx.TensorProto.FLOAT, CASE.shape)
        for i in (0, count)
    )
    graph = helper.make_graph(nodes, "chain", [first], [last], weights)
    opsets = [helper.make_opsetid("", OPSET)]
    return bytes(
        helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION).SerializeToString()
    )


CHAINS: dict[str, tuple[Callable[[int], bytes], list[str]]] = {
    "layer norms": (_norm_chain, []),
    "with `--check`": (_norm_chain, ["--check"]),
    "with `--lowering linalg`": (_norm_chain, ["--lowering=linalg"]),
    "ONNX, each with an `Add`": (_onnx_chain, []),
}
# A child inherits its parent's peak memory, so a small process must stand between.
METER = """import os, sys
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)
sys.exit(status != 0)"""


def _cost(program: bytes, flags: list[str]) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "chain"
        path.write_bytes(program)
        command = [sys.executable, "-c", METER, "norm-run", str(path), *flags]
        output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    seconds, peak_bytes = output.split()[-2:]
    return Cost(float(seconds), int(peak_bytes))


def costs(counts: list[int]) -> dict[str, dict[int, Cost]]:
    """Of norm-run from start to end, in processor time."""
    return {
        name: {count: _cost(write(count), flags) for count in counts}
        for name, (write, flags) in CHAINS.items()
    }
