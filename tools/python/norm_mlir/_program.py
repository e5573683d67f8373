"""compile(), and calls with NumPy arrays or CPU tensors."""

import atexit
import os
import sys
import threading
import warnings
from array import array
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native

# By NormElementType, as both NumPy and PyTorch name them.
_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
ELEMENTS = ["", "float16", "bfloat16", "float32", "float64", "bool", *_INTEGERS]
ELEMENTS += ["float8_e4m3fn", "float8_e5m2"]
# NumPy has these only through ml_dtypes. They cross from PyTorch as integers of their size.
_BITS = {"bfloat16": "int16", "float8_e4m3fn": "int8", "float8_e5m2": "int8"}

# An exit or a fork would pull LLVM's state from under a thread that is compiling.
compiling = threading.RLock()
atexit.register(compiling.acquire)
os.register_at_fork(
    before=compiling.acquire, after_in_parent=compiling.release, after_in_child=compiling.release
)


def pack_types(types: Iterable[tuple[int, Sequence[int]]]) -> bytes:
    words = [word for element, shape in types for word in (element, len(shape), *shape)]
    return array("q", words).tobytes()


def _check_tensor(tensor: Any, index: int, torch: Any) -> None:
    has_tangent = torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None
    if has_tangent or (tensor.requires_grad and torch.is_grad_enabled()):
        raise _native.Error(
            f"argument {index} needs a gradient, and a compiled function has no autograd; detach it"
        )
    proxy_mode = torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.PROXY)
    if proxy_mode or torch._C._is_tracing() or torch._is_functional_tensor(tensor):
        raise _native.Error("a tracer would take a compiled function's result for a constant")
    if tensor.layout != torch.strided or tensor.is_nested or not tensor.is_cpu:
        raise TypeError(f"argument {index} must be a strided tensor on the CPU")
    # This raises if the storage has been freed or shrunk, which numpy() does not notice.
    tensor.as_strided(tensor.shape, tensor.stride())


def _as_array(value: Any, index: int, wanted: str, torch: Any) -> tuple[str, NDArray[Any]]:
    """Gives its element type, and its data in row-major order."""
    name = ""
    if torch and isinstance(value, torch.Tensor):
        _check_tensor(value, index, torch)
        if (own := str(value.dtype).removeprefix("torch.")) in _BITS:
            name, value = own, value.detach().resolve_neg().view(getattr(torch, _BITS[own]))
        value = value.numpy(force=True)
    elif type(value) in (bool, int, float) and (type(value) is not float or "float" in wanted):
        value = np.asarray(value, wanted)
    value = np.asarray(value)
    if not (value.flags.c_contiguous and value.flags.aligned and value.dtype.isnative):
        value = value.astype(value.dtype.newbyteorder("="), order="C")
    name = name or value.dtype.name
    if name not in ELEMENTS:
        raise TypeError(f"argument {index} has elements of {name}, and must have {wanted}")
    return name, value


class Function:
    """A compiled function. Any number of threads may call it at once."""

    def __init__(self, native: _native.Function) -> None:
        self._native = native
        name, self._arguments, self._results = native.signature()
        self.name = name.decode(errors="backslashreplace")
        self.argument_types = [port[0] for port in self._arguments]
        self.result_types = [port[0] for port in self._results]

    def __repr__(self) -> str:
        arguments, results = ", ".join(self.argument_types), ", ".join(self.result_types)
        return f"<norm_mlir.Function {self.name}({arguments}) -> ({results})>"

    def __call__(self, *arguments: Any) -> Any:
        """Gives the result, or a tuple if there is not just one. They are tensors if an argument
        is, and else arrays. There is no autograd, so it refuses a tensor that needs a gradient."""
        if len(arguments) != len(self._arguments):
            raise TypeError(f"{self!r} got the wrong number of arguments: {len(arguments)}")
        torch = sys.modules.get("torch")
        given = [
            _as_array(value, index, ELEMENTS[self._arguments[index][1]], torch)
            for index, value in enumerate(arguments)
        ]
        types = [(ELEMENTS.index(name), data.shape) for name, data in given]
        sizes = iter(array("q", self._native.result_sizes(pack_types(types))))
        if not (torch and any(isinstance(value, torch.Tensor) for value in arguments)):
            torch = None
        results = []
        for _, element, rank in self._results:
            name, shape = ELEMENTS[element], tuple(next(sizes) for _ in range(rank))
            if name in _BITS and not torch and "ml_dtypes" not in sys.modules:
                raise TypeError(
                    f"NumPy has no type for a {name} result until ml_dtypes is imported"
                )
            types.append((element, shape))
            results.append(np.empty(shape, _BITS.get(name, name) if torch else name))
        self._native.call(pack_types(types), *(data for _, data in given), *results)
        if torch:
            pairs = zip(results, types[len(given) :], strict=True)
            results = [
                torch.from_numpy(data).view(getattr(torch, ELEMENTS[t[0]])) for data, t in pairs
            ]
        return results[0] if len(results) == 1 else tuple(results)


def compile(
    text_or_path: str | bytes | os.PathLike[str],
    function: str | None = None,
    optimize: bool = False,
    threads: int = 1,
) -> Function:
    """Compiles MLIR text, the bytes of an MLIR or ONNX file, or the path of one.

    A string is text if it has a brace or a newline, and names no file. `function` defaults to
    the only public one, or else to main. `optimize` first finds and fuses the norms. With
    `threads=0`, a kernel may use every CPU.
    """
    source = text_or_path
    is_text = isinstance(source, str) and ("{" in source or "\n" in source)
    is_path = not isinstance(source, bytes) and (not is_text or os.path.isfile(source))
    if is_path:
        # A missing file raises what any other function's would.
        os.stat(source)
    data = source.encode() if isinstance(source, str) and not is_path else os.fsencode(source)
    with compiling:
        native, remarks = _native.compile(data, is_path, function, optimize, threads)
    if remarks:
        warnings.warn(remarks.decode(errors="backslashreplace").rstrip(), stacklevel=2)
    return Function(native)
