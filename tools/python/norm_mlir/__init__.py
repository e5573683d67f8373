"""Compiles programs with normalization layers, and calls them. See also norm_mlir.torch."""

import os

from . import _native
from ._native import Error
from ._program import Function, compile

__all__ = ["Error", "Function", "compile"]
__version__ = _native.version

os.register_at_fork(after_in_child=_native.after_fork)
