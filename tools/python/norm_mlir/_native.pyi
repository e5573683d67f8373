from typing import overload

version: str

class Error(RuntimeError): ...

# `types` packs int64s: for each tensor, its NormElementType, its rank and its sizes.
class Function:
    def call(self, types: bytes, /, *tensors: object) -> None:
        """Takes the arguments and then the results, as dense tensors or buffers. Skips None."""
    def result_sizes(self, types: bytes, /) -> bytes:
        """Checks the arguments' types, and packs the sizes of all results."""
    def signature(self) -> tuple[bytes, list[tuple[str, int, int]], list[tuple[str, int, int]]]:
        """Its name, and each argument's and result's type, NormElementType and rank."""

def compile(
    source: bytes, is_path: bool, function: str | None, optimize: bool, threads: int, /
) -> tuple[Function, bytes]:
    """Also gives the warnings."""

@overload
def kernel(text: str, /) -> bytes:
    """Gives code that runs on PyTorch's threads."""

@overload
def kernel(text: str, code: bytes, /) -> Function: ...
def describe_host() -> tuple[bytes, bytes]:
    """The processor, and the path of libnorm."""

def after_fork() -> None: ...
def use_torch(
    tensor: type, parameter: type, exchange: object, get_num_threads: int, parallel_for: int, /
) -> None: ...
def fingerprint(grad_is_enabled: bool, /, *tensors: object) -> bytes | None:
    """Tells apart types, sizes, strides and which need gradients. None if one is neither None nor
    a plain tensor with data on the CPU."""
