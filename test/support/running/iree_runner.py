"""Runs a module through a stock iree-compile, after one of our conversions."""

import ml_dtypes
import numpy as np
from iree import compiler, runtime

from support.cases.element_types import STORAGE, encode
from support.running.runners import RunError, run_tool

ARRAY_TYPES = STORAGE | {
    "bf16": ml_dtypes.bfloat16,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
}
runtime.flags.parse_flags("--task_topology_group_count=3")


def load(module, *flags):
    flags = flags or ["--iree-llvmcpu-target-cpu=host"]
    try:
        binary = compiler.compile_file(str(module), target_backends=["llvm-cpu"], extra_args=flags)
        return runtime.load_vm_flatbuffer(binary, driver="local-task")
    except (compiler.CompilerToolError, IndexError) as error:
        raise RunError(str(error)[:3000]) from None


class IreeRunner:
    def __init__(self, module, conversion, flags):
        run_tool("norm-opt", module, conversion, "-o", module)
        self._module = load(module, *flags)

    def run(self, function, case):
        inputs = [
            encode(tensor.values, tensor.type.element).view(ARRAY_TYPES[tensor.type.element])
            for tensor in case.operands.values()
        ]
        try:
            results = self._module[function](*inputs)
        except (RuntimeError, ValueError) as error:
            raise RunError(str(error)) from None
        results = results if isinstance(results, tuple) else [results]
        # The runtime can't map an empty buffer.
        return [
            np.zeros(result.shape) if 0 in result.shape else result.to_host().astype(np.float64)
            for result in results
        ]
