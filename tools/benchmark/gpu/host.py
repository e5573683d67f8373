"""Interprets the host code of a lowered module, and hands its launches to a device."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from .arithmetic import Array, compute, dtype_of, index, parse_elements
from .ir import Block, Op, read_symbols

DYNAMIC = -(2**63)


class Fault(Exception):
    """What would be a crash, a leak or a race on a GPU."""


@dataclass(eq=False)
class Memory:
    data: Any  # flat, and of the device's making unless it is the host's
    length: int
    is_on_host: bool = False
    is_freed: bool = False


@dataclass(frozen=True)
class Memref:
    memory: Memory
    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int = 0


@dataclass(frozen=True)
class Launch:
    kernel: Op
    grid: tuple[int, ...]
    threads: int
    arguments: list[Memref | int]


class Device(Protocol):
    def allocate(self, length: int, dtype: np.dtype[Any]) -> Any: ...
    def upload(self, array: Array) -> Any: ...
    def launch(self, name: str, launch: Launch) -> None: ...


def dense(memory: Memory, sizes: tuple[int, ...]) -> Memref:
    return Memref(memory, sizes, tuple(math.prod(sizes[i + 1 :]) for i in range(len(sizes))))


def _number(value: Array) -> int:
    return int(value.item())


def _shape(type_: str, dynamic: list[Array]) -> tuple[int, ...]:
    given = map(_number, dynamic)
    sizes = re.findall(r"(\d+|\?)x", re.split(r"[a-wyz]", type_.removeprefix("memref<"))[0])
    return tuple(next(given) if size == "?" else int(size) for size in sizes)


def _element(buffer: Memref, *indices: Array) -> Any:
    if not buffer.memory.is_on_host:
        raise Fault("the host accessed the device's memory")
    steps = zip(indices, buffer.strides, strict=True)
    at = buffer.offset + sum(_number(i) * stride for i, stride in steps)
    return buffer.memory.data[at : at + 1, None]


class Host:
    """With `has_device_memory`, a memref.alloc is the host's, and no kernel may get it."""

    def __init__(self, text: str, device: Device, has_device_memory: bool) -> None:
        self._symbols, self._device = read_symbols(text), device
        self._has_device_memory = has_device_memory
        self._allocations: list[Memory] = []

    def call(self, function: str, arguments: list[Memref]) -> None:
        self._allocations.clear()
        with np.errstate(all="ignore"):
            self._run(self._symbols[f"@{function}"].regions[0], {}, list(arguments))
        if self._has_device_memory and not all(each.is_freed for each in self._allocations):
            raise Fault("a buffer was not freed")

    def _run(self, block: Block, values: dict[str, Any], arguments: list[Any]) -> list[Any]:
        values.update(zip(block.arguments, arguments, strict=True))
        for op in block.ops:
            operands = [values[name] for name in op.operands]
            if op.name in ("scf.yield", "func.return"):
                return operands
            values.update(zip(op.results, self._step(op, operands, values), strict=True))
        return []

    def _step(self, op: Op, operands: list[Any], values: dict[str, Any]) -> list[Any]:
        match op.name:
            case "func.call":
                return self._run(self._symbols[op.attribute("callee")].regions[0], {}, operands)
            case "scf.if":
                return self._run(op.regions[0 if operands[0].item() else 1], values, [])
            case "scf.execute_region":
                return self._run(op.regions[0], values, [])
            case "scf.for":
                carried = operands[3:]
                for i in range(*map(_number, operands[:3])):
                    carried = self._run(op.regions[0], values, [index(i), *carried])
                return carried
            case "cf.assert":
                if not operands[0].item():
                    raise Fault(op.attribute("msg", '"[^"]*"'))
                return []
            case "gpu.launch_func":
                self._launch(op, operands)
                return []
        if op.name.startswith(("memref.", "gpu.")):
            return self._on_buffers(op, operands)
        return [compute(op, operands)]

    def _launch(self, op: Op, operands: list[Any]) -> None:
        arguments = [each if isinstance(each, Memref) else _number(each) for each in operands[6:]]
        for each in arguments:
            if isinstance(each, Memref) and (each.memory.is_on_host or each.memory.is_freed):
                raise Fault("a kernel got memory that is the host's, or has been freed")
        name, grid = op.attribute("kernel"), tuple(map(_number, operands[:3]))
        self._device.launch(
            name, Launch(self._symbols[name], grid, _number(operands[3]), arguments)
        )

    def _allocate(self, op: Op, operands: list[Array]) -> Memref:
        sizes, dtype = _shape(op.result_types[0], operands), dtype_of(op.result_types[0])
        length = math.prod(sizes)
        is_on_host = self._has_device_memory and op.name != "gpu.alloc"
        data = np.zeros(length, dtype) if is_on_host else self._device.allocate(length, dtype)
        memory = Memory(data, length, is_on_host)
        self._allocations += [memory] if op.name != "memref.alloca" else []
        return dense(memory, sizes)

    def _constant(self, op: Op) -> Memref:
        text = self._symbols[op.attribute("name")].attribute("initial_value", "dense<[^>]*>")
        sizes = _shape(op.result_types[0], [])
        data = np.broadcast_to(parse_elements(text, op.result_types[0]), math.prod(sizes)).copy()
        return dense(Memory(data, len(data), self._has_device_memory), sizes)

    def _copy(self, source: Memref, target: Memref) -> None:
        length = math.prod(source.sizes)
        data = source.memory.data[source.offset : source.offset + length]
        data = self._device.upload(data) if source.memory.is_on_host else data
        target.memory.data[target.offset : target.offset + length] = data

    def _on_buffers(self, op: Op, operands: list[Any]) -> list[Any]:
        first = operands[0] if operands else None
        match op.name:
            case "gpu.alloc" | "memref.alloc" | "memref.alloca":
                return [self._allocate(op, operands)]
            case "memref.get_global":
                return [self._constant(op)]
            case "memref.store":
                _element(*operands[1:])[...] = first
                return []
            case "memref.load":
                return [_element(*operands).copy()]
        assert isinstance(first, Memref)
        match op.name:
            case "gpu.dealloc" | "memref.dealloc":
                is_host_call = self._has_device_memory and op.name == "memref.dealloc"
                if first.memory.is_freed or first.memory.is_on_host != is_host_call:
                    raise Fault("a buffer was freed twice, or as the wrong kind of memory")
                first.memory.is_freed = True
            case "gpu.memcpy":
                self._copy(operands[1], first)
            case "memref.copy" if not self._has_device_memory:
                self._copy(first, operands[1])
            case "memref.prefetch":
                pass
            case "memref.cast":
                return [first]
            case "memref.dim":
                return [index(first.sizes[_number(operands[1])])]
            case "memref.extract_aligned_pointer_as_index":
                return [index(id(first.memory))]
            case "memref.extract_strided_metadata":
                numbers = (first.offset, *first.sizes, *first.strides)
                return [Memref(first.memory, (), ()), *map(index, numbers)]
            case "memref.reinterpret_cast":
                given = map(_number, operands[1:])
                (offset,), sizes, strides = (
                    tuple(next(given) if n == DYNAMIC else n for n in op.array(f"static_{name}"))
                    for name in ("offsets", "sizes", "strides")
                )
                return [replace(first, sizes=sizes, strides=strides, offset=offset)]
            case _:
                raise NotImplementedError(op.name)
        return []
