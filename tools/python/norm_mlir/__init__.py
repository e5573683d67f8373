"""Norm layers for NumPy, and a compiler of programs with them. See also norm_mlir.torch."""

import os

from . import _native
from ._arrays import batch_norm, group_norm, instance_norm, layer_norm, rms_norm
from ._native import Error
from ._program import Function, compile

__all__ = ["Error", "Function", "compile"]
__all__ += ["batch_norm", "group_norm", "instance_norm", "layer_norm", "rms_norm"]
__version__ = _native.version

os.register_at_fork(after_in_child=_native.after_fork)
