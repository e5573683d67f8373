"""The ops that only compute, on arrays of invocations by lanes.

Integers are unsigned, and so are the bits of bf16 and of the 8-bit floats.
"""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .ir import Op

Array = NDArray[Any]

_DTYPES = {"f16": "f2", "f32": "f4", "f64": "f8", "bf16": "u2", "i1": "?", "index": "u8"}
_DTYPES |= {"i16": "u2", "i32": "u4", "i64": "u8"}
_DTYPES |= dict.fromkeys(("i8", "ui8", "f8E4M3FN", "f8E5M2"), "u1")


def element_of(type_: str) -> str:
    return re.sub(r"^\w+<([\d?]+x)*|[,>].*", "", type_)


def dtype_of(type_: str) -> np.dtype[Any]:
    return np.dtype(_DTYPES[element_of(type_)])


def lanes_of(type_: str) -> int:
    return int(type_[len("vector<") :].partition("x")[0]) if type_.startswith("vector") else 1


def index(number: int) -> Array:
    return np.full((1, 1), number % 2**64, np.uint64)


def _signed(x: Array) -> Array:
    return x.view(f"i{x.itemsize}")


def parse_elements(text: str, type_: str) -> Array:
    """Of a number, a splat, or a dense list that is written out or in hexadecimal."""
    dtype = dtype_of(type_)
    if text.startswith('dense<"0x'):
        return np.frombuffer(bytes.fromhex(text.split('"')[1][2:]), dtype)
    words = re.findall(r"[-+.\w]+", text.removeprefix("dense"))
    if dtype.kind == "b":
        return np.array([word == "true" for word in words])
    if words[0].startswith("0x") or element_of(type_)[0] in "iu":
        numbers = [int(word, 0) % 256**dtype.itemsize for word in words]
        return np.array(numbers, f"u{dtype.itemsize}").view(dtype)
    return _convert_float(np.array(words, np.float64), "f64", element_of(type_))


def _convert_float(x: Array, source: str, target: str) -> Array:
    if source == "bf16":
        x = (x.astype(np.uint32) << 16).view(np.float32)
    if target != "bf16":
        return x.astype(_DTYPES[target])
    bits = x.astype(np.float32).view(np.uint32)
    rounded = (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16
    return np.where(np.isnan(x), 0x7FC0, rounded).astype(np.uint16)


def _fma(x: Array, y: Array, z: Array) -> Array:
    """The wider type rounds too, but far less often than a product alone would."""
    return np.asarray(x.astype(np.float64 if x.itemsize == 4 else np.longdouble) * y + z, x.dtype)


def _truncating_division(x: Array, y: Array) -> Array:
    return np.asarray((_signed(x) - np.fmod(_signed(x), _signed(y))) // _signed(y)).view(x.dtype)


_ELEMENTWISE: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("addf", "addi"), np.add),
    **dict.fromkeys(("subf", "subi"), np.subtract),
    **dict.fromkeys(("mulf", "muli"), np.multiply),
    **dict.fromkeys(("maximumf", "maxui"), np.maximum),
    "minui": np.minimum,
    "maxsi": lambda x, y: np.maximum(_signed(x), _signed(y)).view(x.dtype),
    "minsi": lambda x, y: np.minimum(_signed(x), _signed(y)).view(x.dtype),
    "divf": np.divide,
    "divui": np.floor_divide,
    "divsi": _truncating_division,
    "remui": np.remainder,
    "andi": np.bitwise_and,
    "ori": np.bitwise_or,
    "xori": np.bitwise_xor,
    "shli": np.left_shift,
    "shrui": np.right_shift,
    "negf": np.negative,
    "absf": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "erf": np.vectorize(math.erf, [np.float64]),
    "fma": _fma,
    "select": np.where,
}
# In the order of the predicates. The integer ones from 2 to 5 are signed.
_ORDERS = [np.less, np.less_equal, np.greater, np.greater_equal]
_INTEGER_PREDICATES = [np.equal, np.not_equal, *_ORDERS, *_ORDERS]
_FLOAT_PREDICATES = {
    1: np.equal,
    2: np.greater,
    3: np.greater_equal,
    4: np.less,
    5: np.less_equal,
    13: np.not_equal,
}


def _compare(op: Op, x: Array, y: Array) -> Array:
    predicate = int(op.attribute("predicate"))
    if op.name == "arith.cmpf":
        return np.asarray(_FLOAT_PREDICATES[predicate](x, y))
    x, y = (_signed(x), _signed(y)) if 2 <= predicate <= 5 else (x, y)
    return np.asarray(_INTEGER_PREDICATES[predicate](x, y))


def compute(op: Op, operands: list[Array]) -> Array:
    name, type_ = op.name.partition(".")[2], op.result_types[0]
    dtype, lanes = dtype_of(type_), lanes_of(type_)
    if name in _ELEMENTWISE:
        return np.asarray(_ELEMENTWISE[name](*operands))
    if name in ("constant", "poison"):
        text = op.attribute("value", "dense<[^>]*>|[^ }]+") if name == "constant" else "0x0"
        return np.broadcast_to(parse_elements(text, type_), (1, lanes))
    x = operands[0]
    match name:
        case "cmpi" | "cmpf":
            return _compare(op, *operands)
        case "extf" | "truncf":
            return _convert_float(x, element_of(op.operand_types[0]), element_of(type_))
        case "extui" | "trunci" | "uitofp" | "index_castui":
            return x.astype(dtype)
        case "sitofp" | "index_cast":
            return _signed(x).astype(dtype)
        case "bitcast":
            return x.view(dtype)
        case "broadcast":
            return np.broadcast_to(x, (len(x), lanes))
        case "extract":
            return x[:, op.array("static_position")]
        case "shuffle" | "from_elements":
            rows = max(map(len, operands))
            joined = np.hstack([np.broadcast_to(each, (rows, each.shape[1])) for each in operands])
            return joined[:, op.array("mask")] if name == "shuffle" else joined
    raise NotImplementedError(op.name)
