"""Checks a small program from a front end against what that framework computes."""

import tempfile
from pathlib import Path

from support.ir import programs
from support.running.runners import RunError


def problems(plugin, name, source, op, inputs, expected):
    """Lists what is wrong, unless the program becomes one `op` and gives `expected`."""
    with tempfile.TemporaryDirectory() as folder:
        exported, optimized = Path(folder, "exported.mlir"), Path(folder, "optimized.mlirbc")
        exported.write_text(source)
        try:
            raised = programs.stock_mlir_opt(plugin, exported, optimized, "norm-raise")
            programs.stock_mlir_opt(plugin, exported, optimized, "norm-optimize")
            found = [programs.mismatch(name, programs.run(optimized, inputs), expected)]
        except RunError as error:
            return [f"{name}: {error}"]
    if programs.count_norm_ops(raised) != {op: 1}:
        found.append(f"{name} has {programs.norm_ops(raised)}, expected one {op}")
    if programs.count_reductions(raised):
        found.append(f"{name} still has a reduction")
    return [message for message in found if message]
