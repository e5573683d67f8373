"""Compiles many variants of one function together, which is far faster than one at a time."""

import ctypes
import re
import subprocess
import tempfile
from pathlib import Path

from support.ir import programs
from support.running.guarded_buffer import GuardedBuffer
from support.running.runners import CompiledRunner, run_tool

_FUNCTION = re.compile(r"^  func\.func .*?^  }\n", re.DOTALL | re.MULTILINE)
_RESOURCES = re.compile(r"^\{-#.*", re.DOTALL | re.MULTILINE)


def norm_opt(source, *flags):
    """Gives each function of the result, with its maps written in place."""
    command = ["norm-opt", "--mlir-print-local-scope", *flags]
    return _FUNCTION.findall(subprocess.check_output(command, input=source, text=True))


def resources(source):
    """Gives the section with the dense_resource constants, which `norm_opt` leaves out."""
    return "".join(_RESOURCES.findall(source))


def join(functions, resource_section):
    """Names the functions f0, f1 and so on."""
    named = [re.sub(r"@\w+", f"@f{i}", text, count=1) for i, text in enumerate(functions)]
    return "".join(named) + resource_section


def valid_only(functions, resource_section):
    source = "\n// -----\n".join(text + resource_section for text in functions)
    # norm-opt would print nothing at all after an error.
    command = ["mlir-opt", "--mlir-print-local-scope", "--split-input-file"]
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1), done.stderr
    return _FUNCTION.findall(done.stdout)


class UnoptimizedRunner(CompiledRunner):
    """norm-compile would spend most of a test's time unrolling the tiny loops."""

    def __init__(self, module, options=""):
        lowered, ir, library = map(module.with_suffix, (".llvm", ".ll", ".so"))
        run_tool("norm-opt", module, f"--norm-to-llvm={options}", "-o", lowered)
        run_tool("mlir-translate", lowered, "--mlir-to-llvmir", "-o", ir)
        run_tool("clang", "-O0", "-shared", "-fPIC", "-fuse-ld=lld", ir, "-lm", "-o", library)
        self._library = ctypes.CDLL(str(library))


class CompiledFunctions:
    def __init__(self, functions, resource_section):
        self._functions = functions
        with tempfile.TemporaryDirectory() as folder:
            module = Path(folder, "module.mlir")
            module.write_text(join(functions, resource_section))
            self._runner = UnoptimizedRunner(module)

    def call(self, index, inputs):
        """Gives the function's only result."""
        (result,) = self.call_for_all(index, inputs)
        return result

    def call_for_all(self, index, inputs):
        buffers = [GuardedBuffer(array.shape, array.dtype) for array in inputs]
        for buffer, array in zip(buffers, inputs, strict=True):
            buffer.array[...] = array
            buffer.make_read_only()
        results = [GuardedBuffer(*each) for each in programs.signature(self._functions[index])[1]]
        self._runner.call(f"f{index}", [*buffers, *results])
        return [result.array for result in results]
