"""Runs a module's GPU kernels as they are generated: emulated, or as PTX on an NVIDIA GPU."""

import math

import numpy as np
from benchmark.gpu import ir, ptx
from benchmark.gpu.emulator import Emulator
from benchmark.gpu.host import Fault, Host, Memory, dense

from support.cases.element_types import STORAGE, decode, encode
from support.running.runners import RunError


def _as_bits(array):
    """The emulator keeps integers unsigned."""
    return array.view(np.uint8) if array.itemsize == 1 else array


class GpuRunner:
    def __init__(self, source, target, subgroup_size=32, on_cuda=False):
        try:
            text = ir.lower(source, target)
            if on_cuda:
                from benchmark.gpu.cuda import Cuda
            self.device = Cuda(ptx.binaries(text)) if on_cuda else Emulator(subgroup_size)
        except ir.ToolError as error:
            raise RunError(str(error)) from None
        self._host, self._on_cuda = Host(text, self.device, target == "nvidia"), on_cuda

    def call(self, function, inputs, results):
        """Takes arrays, and the shape and type of each result."""
        device = self.device
        buffers = [(device.upload(_as_bits(array.ravel())), array.shape) for array in inputs]
        for shape, dtype in results:
            buffers.append(
                (device.allocate(math.prod(shape), _as_bits(np.zeros(0, dtype)).dtype), shape)
            )
        try:
            self._host.call(function, [dense(Memory(d, len(d)), tuple(s)) for d, s in buffers])
        except Fault as fault:
            raise RunError(str(fault)) from None
        finally:
            device.launches.clear()
        found = [
            data.cpu().numpy() if self._on_cuda else data for data, _ in buffers[len(inputs) :]
        ]
        return [
            d.view(dtype).reshape(shape) for d, (shape, dtype) in zip(found, results, strict=True)
        ]

    def run(self, function, case):
        inputs = [encode(tensor.values, tensor.type.element) for tensor in case.operands.values()]
        types = case.result_types()
        found = self.call(function, inputs, [(t.shape, STORAGE[t.element]) for t in types])
        return [decode(array, t.element) for array, t in zip(found, types, strict=True)]
