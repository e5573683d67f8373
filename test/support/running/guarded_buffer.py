"""Arrays against an inaccessible page, so that a stray access crashes."""

import ctypes
import math
import mmap

import numpy as np

_mprotect = ctypes.CDLL(None, use_errno=True).mprotect
_mprotect.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)
_NO_ACCESS = 0
# Huge and finite in every element type, so an unwritten result never passes, even for a NaN.
UNWRITTEN = 0x7B


class GuardedBuffer:
    """`guard` is "after" or "before". The memory is shared with forked processes."""

    def __init__(self, shape, dtype, guard="after"):
        page = mmap.PAGESIZE
        size = math.prod(shape) * np.dtype(dtype).itemsize
        padded = -(-size // page) * page
        memory = np.frombuffer(mmap.mmap(-1, padded + 2 * page), np.uint8)
        self._usable = memory[page : page + padded]
        self._usable[:] = UNWRITTEN
        start = padded - size if guard == "after" else 0
        self._slack = self._usable[:start] if guard == "after" else self._usable[size:]
        self.array = self._usable[start : start + size].view(dtype).reshape(shape)
        self.address = memory.ctypes.data + page + start
        _protect(memory[:page], _NO_ACCESS)
        _protect(memory[-page:], _NO_ACCESS)

    def make_read_only(self):
        if self._usable.size:
            _protect(self._usable, mmap.PROT_READ)

    def slack_is_untouched(self):
        """Tells whether the rest of the page, on the side without a guard, is unwritten."""
        return bool((self._slack == UNWRITTEN).all())

    def descriptor(self):
        """Gives MLIR's memref descriptor: two pointers, an offset, the sizes and the strides."""
        shape = self.array.shape
        strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        fields = [self.address, self.address, 0, *shape, *strides]
        return (ctypes.c_int64 * len(fields))(*fields)


def _protect(pages, access):
    if _mprotect(pages.ctypes.data, pages.size, access) != 0:
        raise OSError(ctypes.get_errno(), "mprotect failed")
