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
def kernel(text: str, threads: int, /) -> bytes: ...
@overload
def kernel(text: str, threads: int, code: bytes, is_for_torch: bool, /) -> Function: ...
def describe_host() -> bytes: ...
def build_id() -> bytes | None:
    """The linker's hash of the loaded libnorm, if it has one."""

def after_fork() -> None: ...

_Sizes = tuple[int, ...]

def plan_layer(
    kind: int,
    fields: dict[str, Any],
    axes: bytes | None,
    wrt: bytes,
    types: bytes,
    strides: bytes,
    /,
) -> tuple[object, str, list[tuple[int, _Sizes, _Sizes]]]:
    """Gives a NormLayerPlan, its source, and the type, sizes and strides of each of its tensors."""

def match_layer(text: str, /) -> tuple[dict[str, Any], _Sizes, list[Any]]:
    """Gives the fields, the axes, and None or each operand's argument, factor, offset and sizes."""

def run_on_arrays(plan: object, kernel: Function, /, *arrays: object) -> None: ...
def use_torch(*parts: object) -> None:
    """Takes the fields of a Torch in state.h."""

def run(
    plans: Any, make_plan: Any, key: object, tensors: Any, *ignores_modes: bool
) -> list[Any] | str:
    """Follows the Plan for the key and such tensors. Gives its results, or why there is none."""

def run_sites(sites: tuple[Any, ...], arguments: Any, /) -> list[Any] | str | None:
    """The same, for the first Site whose guards hold."""

def forward(context: Any, *arguments: Any) -> Any: ...
def backward(context: Any, *gradients: Any) -> Any: ...
