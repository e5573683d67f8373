"""Ways to run a module's functions. Each gives a case's results as f64 arrays."""

import ctypes
import math
import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

import numpy as np

from support.cases.element_types import STORAGE, decode, encode
from support.running.guarded_buffer import UNWRITTEN, GuardedBuffer


class RunError(Exception):
    pass


def run_tool(*command):
    command = [str(word) for word in command]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RunError(f"{shlex.join(command)} exited with {done.returncode}\n{done.stderr[:3000]}")


class CompiledRunner:
    """Compiles the module once, and calls its C interface on guarded buffers."""

    def __init__(self, module, flags, guard="after"):
        library = module.with_suffix(".so")
        run_tool("norm-compile", module, "-o", library, *flags)
        self._library = ctypes.CDLL(str(library))
        self._guard = guard

    @staticmethod
    def invoke(entry, descriptors):
        entry(*descriptors)

    def call(self, function, buffers):
        """Calls in a child process, so that a crash fails one case and names it."""
        entry = self._library[f"_mlir_ciface_{function}"]
        descriptors = [buffer.descriptor() for buffer in buffers]
        child = os.fork()
        if child == 0:
            status = 1
            try:
                self.invoke(entry, descriptors)
                status = 0
            finally:
                os._exit(status)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status != 0:
            cause = signal.Signals(-status).name if status < 0 else f"status {status}"
            raise RunError(f"the call ended with {cause}")
        if not all(buffer.slack_is_untouched() for buffer in buffers):
            raise RunError("the call wrote outside a buffer")

    def run(self, function, case):
        inputs = []
        for tensor in case.operands.values():
            inputs.append(self._allocate(tensor.type))
            inputs[-1].array[...] = encode(tensor.values, tensor.type.element)
            inputs[-1].make_read_only()
        types = case.result_types()
        outputs = [self._allocate(result_type) for result_type in types]
        self.call(function, inputs + outputs)
        return [decode(out.array, t.element) for out, t in zip(outputs, types, strict=True)]

    def _allocate(self, tensor_type):
        return GuardedBuffer(tensor_type.shape, STORAGE[tensor_type.element], self._guard)


class EmulatedRunner:
    """Links the module to a driver, which qemu runs on files of raw elements."""

    def __init__(self, module, flags, architecture="aarch64"):
        self._folder, target = module.parent, f"--target={architecture}-linux-gnu"
        self._emulator = f"qemu-{architecture}"
        self._functions = re.findall(r"func\.func @(\w+)", module.read_text())
        entries = [f"_mlir_ciface_{name}" for name in self._functions]
        table = self._folder / "table.c"
        table.write_text(
            "".join(f"void {entry}(void);\n" for entry in entries)
            + f"void (*const FUNCTIONS[])(void) = {{{', '.join(entries)}}};\n"
        )
        kernels, self._driver = module.with_suffix(".o"), self._folder / "driver"
        run_tool("norm-compile", module, "-o", kernels, target, *flags)
        sources = Path(__file__).with_name("emulated_driver.c"), table, kernels
        run_tool("clang", target, "-fuse-ld=lld", "-static", *sources, "-lm", "-o", self._driver)

    def run(self, function, case):
        results = case.result_types()
        types = [tensor.type for tensor in case.operands.values()] + results
        files = [self._folder / f"buffer{index}" for index in range(len(types))]
        arrays = [encode(tensor.values, tensor.type.element) for tensor in case.operands.values()]
        for result in results:
            size = math.prod(result.shape) * np.dtype(STORAGE[result.element]).itemsize
            arrays.append(np.full(size, UNWRITTEN, np.uint8))
        arguments = []
        for file, array, each in zip(files, arrays, types, strict=True):
            file.write_bytes(array.tobytes())
            arguments += [file, len(each.shape), *each.shape]
        run_tool(self._emulator, self._driver, self._functions.index(function), *arguments)
        return [
            decode(np.fromfile(file, STORAGE[each.element]).reshape(each.shape), each.element)
            for file, each in zip(files[-len(results) :], results, strict=True)
        ]


class NormRunRunner:
    """Passes .npy files through norm-run, once for each case."""

    def __init__(self, module, flags):
        self._module, self._flags = module, flags

    def run(self, function, case):
        folder = self._module.parent
        files = []
        for role, tensor in case.operands.items():
            # .npy has neither bf16 nor 8-bit floats, and norm-run converts exactly from f32.
            element = re.sub("bf16|f8.*", "f32", tensor.type.element)
            np.save(folder / f"{role}.npy", encode(tensor.values, element))
            files += ["--input", folder / f"{role}.npy"]
        outputs = [folder / f"result{i}.npy" for i in range(len(case.result_types()))]
        for output in outputs:
            files += ["--output", output]
        run_tool("norm-run", self._module, "--function", function, *files, *self._flags)
        return [np.load(output).astype(np.float64) for output in outputs]
