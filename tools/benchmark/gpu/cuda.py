"""Runs PTX on an NVIDIA GPU through the driver, on PyTorch's memory and stream."""

import ctypes
from typing import Any

import numpy as np
import torch

from .arithmetic import Array
from .emulator import UNWRITTEN
from .host import Fault, Launch, Memref


class Cuda:
    """Its buffers are tensors of integers, whatever their bits mean."""

    def __init__(self, binaries: dict[str, bytes]) -> None:
        self._driver, self._binaries = ctypes.CDLL("libcuda.so.1"), binaries
        self._modules: dict[str, ctypes.c_void_p] = {}
        self.launches: list[tuple[str, Launch]] = []

    def allocate(self, length: int, dtype: np.dtype[Any]) -> torch.Tensor:
        return self.upload(np.full(length * dtype.itemsize, UNWRITTEN, np.uint8).view(dtype))

    def upload(self, array: Array) -> torch.Tensor:
        return torch.from_numpy(array.view(f"i{array.itemsize}").copy()).cuda()

    def _call(self, function: str, *arguments: object) -> None:
        if status := getattr(self._driver, function)(*arguments):
            raise Fault(f"{function} gave the error {status}")

    def _function(self, name: str) -> ctypes.c_void_p:
        module, _, kernel = name.partition("::@")
        if module not in self._modules:
            handle = self._modules[module] = ctypes.c_void_p()
            self._call("cuModuleLoadData", ctypes.byref(handle), self._binaries[module])
        function = ctypes.c_void_p()
        handles = ctypes.byref(function), self._modules[module]
        self._call("cuModuleGetFunction", *handles, kernel.encode())
        return function

    def _enqueue(self, name: str, launch: Launch) -> None:
        numbers = []
        for each in launch.arguments:
            if isinstance(each, Memref):
                address = each.memory.data.data_ptr()
                numbers += [address, address, each.offset, *each.sizes, *each.strides]
            else:
                numbers.append(each)
        values = [ctypes.c_uint64(number) for number in numbers]
        pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
        stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
        shape = *launch.grid, launch.threads, 1, 1
        self._call("cuLaunchKernel", self._function(name), *shape, 0, stream, pointers, None)

    def launch(self, name: str, launch: Launch) -> None:
        self.launches.append((name, launch))
        self._enqueue(name, launch)

    def launch_again(self) -> None:
        for each in self.launches:
            self._enqueue(*each)
