# REQUIRES: full
# RUN: %python %s --paths linalg
"""IREE compiles the linalg lowering with its default flags, and meets the accuracy table."""

import re
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np
from iree import compiler, runtime

from support.cases import extreme_data
from support.cases.case import Case, Tensor
from support.cases.element_types import STORAGE, encode
from support.cases.hard_data import LAYOUTS, layer_norms
from support.running import harness
from support.running.runners import RunError, run_tool

ARRAY_TYPES = {**STORAGE, "bf16": ml_dtypes.bfloat16}


class IreeRunner:
    def __init__(self, source, _path, folder, _options):
        module = Path(tempfile.mkdtemp(dir=folder)) / "module.mlir"
        module.write_text(source)
        run_tool("norm-opt", module, "--convert-norm-to-linalg", "-o", module)
        assert not re.search(r"[fi]64\b", module.read_text())
        try:
            binary = compiler.compile_file(str(module), target_backends=["llvm-cpu"])
        except compiler.CompilerToolError as error:
            raise RunError(str(error)[:3000]) from None
        self._module = runtime.load_vm_flatbuffer(binary, driver="local-sync")

    def run(self, function, case):
        inputs = [
            encode(tensor.values, tensor.type.element).view(ARRAY_TYPES[tensor.type.element])
            for tensor in case.operands.values()
        ]
        results = self._module[function](*inputs)
        results = results if isinstance(results, tuple) else [results]
        return [result.to_host().astype(np.float64) for result in results]


def every_op(rng, is_dynamic):
    def tensor(values, element="f32"):
        return Tensor(values, element, range(np.ndim(values)) if is_dynamic else ())

    shape = (2, 6, 5, 7)
    x, half = tensor(rng.normal(1e4, 1, shape)), rng.normal(30, 1, shape)
    channels = {role: tensor(rng.uniform(0.5, 2, 6)) for role in ("scale", "bias")}
    given = {"mean": tensor(rng.normal(1e4, 1, 6)), "variance": tensor(rng.uniform(0.5, 2, 6))}
    training = {"training": True, "unbiased": True, "statistics": True}
    summed = {"skip": tensor(half, "f16"), "return_sum": True}
    yield Case("rms", "rms_norm", tensor(half, "f16"), **summed, activation="gelu_tanh")
    yield Case("instance", "instance_norm", tensor(half, "bf16"), **channels, activation="relu")
    yield Case("group", "group_norm", x, **channels, num_groups=3, activation="silu")
    yield Case("inference", "batch_norm", x, **channels, **given, activation="gelu")
    yield Case("training", "batch_norm", x, **channels, **given, **training)
    yield Case("scale and shift", "scale_shift", x, scale=tensor(half), residual=x)


def cases():
    rng = np.random.default_rng(0)
    yield from layer_norms(rng, LAYOUTS)
    yield from layer_norms(rng, {name: LAYOUTS[name] for name in ("rows", "columns")}, "f32", True)
    for is_dynamic in (False, True):
        yield from every_op(rng, is_dynamic)
    yield Case("longest", "layer_norm", rng.normal(1e6, 1, 2**24), statistics=True)
    special = rng.standard_normal((3, 768))
    special[:2, 5] = np.nan, np.inf
    yield Case("not finite", "layer_norm", special, axes=[1], statistics=True)
    yield from extreme_data.written_out()
    layouts = {"huge rows": ((29, 768), [1]), "huge columns": ((300, 29), [0])}
    yield from extreme_data.in_each_layout(
        rng, layouts, ("f32", "bf16"), [extreme_data.huge_fibers]
    )
    yield from extreme_data.with_given_statistics(rng, "f32")


harness.load = IreeRunner
harness.main(__doc__, cases)
