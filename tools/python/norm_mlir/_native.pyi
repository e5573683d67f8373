from collections.abc import Callable
from typing import Any, overload

version: str

class Error(RuntimeError): ...

# `types` packs int64s: for each tensor, its NormElementType, its rank and its sizes.
class Function:
    def call(self, types: bytes, /, *arrays: object) -> None:
        """Takes the arguments and then the results, as dense buffers."""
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
def describe_host() -> bytes: ...
def build_id() -> bytes | None:
    """The linker's hash of the loaded libnorm, if it has one."""

def after_fork() -> None: ...
def use_torch(
    plain_types: tuple[type, type],
    exchange: object,
    c_functions: tuple[int, ...],
    is_neg: Callable[[Any], bool],
    is_grad_enabled: Callable[[], bool],
    watchers: tuple[Callable[[], object], ...],
    forward_ad: dict[str, Any],
    plans: dict[Any, Any],
    make_plan: Callable[[Any, Any], object],
    /,
) -> None: ...
def blend(running: object, kept: float, latest: object, weight: float, /) -> bool:
    """Sets running to kept * running + weight * latest, if both are dense vectors of f32."""

def copy_bytes(tensor: object, /) -> bytes | None:
    """Its elements, if it is contiguous and a kernel could read it."""

def guards_hold(guards: tuple[Any, ...], attributes: dict[str, Any] | None, /) -> bool: ...
def is_watched() -> bool:
    """Whether something records or transforms PyTorch's ops, and would not see a kernel."""

def run(layer: tuple[Any, ...], tensors: tuple[Any, ...], /) -> tuple[Any, ...] | None:
    """Follows the Plan for the first fields of a Layer. Gives y, any statistics and any sum, or
    None where no kernel serves."""

def compute(plan: tuple[Any, ...], tensors: tuple[Any, ...], /) -> tuple[Any, ...]:
    """Allocates the results and calls the kernel, without the plan's detour."""
