"""Runs gpu dialect kernels with NumPy, many invocations in lockstep.

Lockstep would hide a missing barrier, so workgroup memory remembers who used it since the last one.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .arithmetic import Array, compute, dtype_of, index, lanes_of
from .host import Fault, Launch, Memory, Memref
from .ir import Block, Op

# So many workgroups run together, which keeps the arrays in a cache.
BATCH = 128
UNWRITTEN = 0xFF
FLOATS = ("f16", "f32", "f64", "f16>", "f32>", "f64>")


@dataclass
class Counts:
    """Of one launch. The barriers and shuffles are those that an invocation passes."""

    workgroups: int
    barriers: int = 0
    shuffles: int = 0
    widest_load: int = 0
    # For each buffer: the bytes of its loads and stores, where invocations of a workgroup that
    # share an address count once, and which of its elements they touched.
    moved: dict[Memory, int] = field(default_factory=dict)
    touched: dict[Memory, Array] = field(default_factory=dict)


def _unwritten(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """NaN in a float type."""
    return (
        np.full(math.prod(shape) * dtype.itemsize, UNWRITTEN, np.uint8).view(dtype).reshape(shape)
    )


class _Local:
    """Private memory or workgroup memory: a row for each owner."""

    def __init__(self, type_: str, owners: Array) -> None:
        length = int(type_[len("memref<") :].partition("x")[0])
        self.owners = owners
        self.data = _unwritten((int(owners[-1, 0]) + 1, length), dtype_of(type_))
        self.is_shared = len(self.data) < len(owners)
        self.was_read, self.was_written = np.zeros((2, *self.data.shape), bool)


class _Batch:
    def __init__(self, launch: Launch, groups: range, emulator: "Emulator", counts: Counts) -> None:
        self._launch, self._counts = launch, counts
        self._subgroup_size, self._only_counts = emulator.subgroup_size, emulator.only_counts
        self._is_first = groups.start == 0
        self._all = np.arange(len(groups) * launch.threads, dtype=np.uint64)[:, None]
        self._thread = self._all % np.uint64(launch.threads)
        self._group = self._all // np.uint64(launch.threads) + np.uint64(groups.start)
        self._values: dict[str, Any] = {}
        self._shared: list[_Local] = []

    def run(self) -> None:
        body, given = self._launch.kernel.regions[0], self._launch.arguments
        owners = self._all // np.uint64(self._launch.threads)
        self._shared = [_Local(type_, owners) for type_ in body.types[len(given) :]]
        arguments = [each if isinstance(each, Memref) else index(each) for each in given]
        self._run(body, [*arguments, *self._shared], np.ones((len(self._all), 1), bool))

    def _run(self, block: Block, arguments: list[Any], active: Array) -> list[Array]:
        self._values.update(zip(block.arguments, arguments, strict=True))
        for op in block.ops:
            operands = [self._values[name] for name in op.operands]
            if op.name in ("scf.yield", "gpu.return"):
                return operands
            self._values.update(zip(op.results, self._step(op, operands, active), strict=False))
        return []

    def _step(self, op: Op, operands: list[Any], active: Array) -> list[Any]:
        match op.name:
            case "scf.if":
                return self._branch(op, operands[0], active)
            case "scf.for":
                return self._loop(op, operands, active)
            case "memref.alloca":
                return [_Local(op.result_types[0], self._all)]
            case "memref.load" | "vector.load":
                return [self._access(op, operands[0], operands[1], None, active)]
            case "memref.store" | "vector.store":
                self._access(op, operands[1], operands[2], operands[0], active)
                return []
            case "gpu.barrier" | "gpu.shuffle":
                return self._together(op, operands, active)
        if (
            self._only_counts
            and op.name != "arith.constant"
            and op.result_types[0].endswith(FLOATS)
        ):
            return [np.zeros((1, lanes_of(op.result_types[0])), dtype_of(op.result_types[0]))]
        return [self._builtin(op) if op.name.startswith("gpu.") else compute(op, operands)]

    def _branch(self, op: Op, condition: Array, active: Array) -> list[Array]:
        arms = zip(op.regions, (active & condition, active & ~condition), strict=True)
        found = [self._run(block, [], mask) for block, mask in arms if mask.any()]
        if len(found) == 1:
            return found[0]
        return [np.where(condition, *pair) for pair in zip(*found, strict=True)]

    def _loop(self, op: Op, operands: list[Array], active: Array) -> list[Array]:
        (i, end, step), carried = operands[:3], operands[3:]
        while (running := active & (i < end)).any():
            after = self._run(op.regions[0], [i, *carried], running)
            if not np.array_equal(running, active):
                after = [np.where(running, *pair) for pair in zip(after, carried, strict=True)]
            i, carried = i + step, after
        return carried

    def _builtin(self, op: Op) -> Array:
        size, width = np.uint64(self._subgroup_size), np.uint64(self._launch.grid[0])
        is_x = "dim x" in op.text
        match op.name:
            case "gpu.thread_id":
                return self._thread
            case "gpu.block_id":
                return self._group % width if is_x else self._group // width
            case "gpu.grid_dim":
                return index(self._launch.grid[0 if is_x else 1])
            case "gpu.subgroup_size":
                return index(self._subgroup_size)
            case "gpu.num_subgroups":
                return index(-(-self._launch.threads // self._subgroup_size))
            case "gpu.subgroup_id":
                return self._thread // size
            case "gpu.lane_id":
                return self._thread % size
        raise NotImplementedError(op.name)

    def _together(self, op: Op, operands: list[Array], active: Array) -> list[Array]:
        if not active.all():
            raise Fault(f"only some invocations reach a {op.name}")
        if op.name == "gpu.barrier":
            self._counts.barriers += self._is_first
            for memory in self._shared:
                memory.was_read[:] = memory.was_written[:] = False
            return []
        value, distance, width = operands
        if width.item() != self._subgroup_size or distance.item() >= self._subgroup_size:
            raise Fault("a shuffle leaves its subgroup")
        self._counts.shuffles += self._is_first
        if len(value) == 1:
            return [value]
        return [value[self._all[:, 0] ^ distance.item()]]

    def _access(self, op: Op, buffer: Any, start: Array, value: Array | None, active: Array) -> Any:
        type_ = op.result_types[0] if value is None else op.operand_types[0]
        lanes, dtype = lanes_of(type_), dtype_of(type_)
        is_local = isinstance(buffer, _Local)
        length = buffer.data.shape[1] if is_local else buffer.memory.length
        start = start.astype(np.int64) + (0 if is_local else buffer.offset)
        chosen = slice(None) if active.all() else active[:, 0]
        used = np.broadcast_to(start, active.shape)[chosen]
        if used.min() < 0 or used.max() + lanes > length:
            raise Fault(f"{op.name} is out of bounds")
        if (used * dtype.itemsize % int(op.attribute("alignment") or 1)).any():
            raise Fault(f"{op.name} is not aligned")
        if self._only_counts and is_local:
            return np.zeros((1, lanes), dtype)
        places = used + np.arange(lanes)
        if is_local:
            places += buffer.owners[chosen].astype(np.int64) * length
            self._check_for_race(buffer, places, value is not None)
        else:
            self._count(buffer.memory, np.where(active, start, -1), places, value is None)
        if self._only_counts:
            return np.zeros((1, lanes), dtype)
        data = buffer.data.reshape(-1) if is_local else buffer.memory.data
        if value is not None:
            data[places] = np.broadcast_to(value, (len(active), lanes))[chosen]
            return None
        loaded = np.zeros((len(active), lanes), dtype)
        loaded[chosen] = data[places]
        return loaded

    @staticmethod
    def _check_for_race(memory: _Local, places: Array, stores: bool) -> None:
        if not memory.is_shared:
            return
        read, written = memory.was_read.reshape(-1), memory.was_written.reshape(-1)
        if written[places].any() or (stores and read[places].any()):
            raise Fault("no barrier separates a store to workgroup memory from another access")
        (written if stores else read)[places] = True

    def _count(self, memory: Memory, starts: Array, places: Array, loads: bool) -> None:
        counts, width = self._counts, places.shape[1] * memory.data.itemsize
        counts.widest_load = max(counts.widest_load, width if loads else 0)
        if not self._only_counts:
            return
        starts = np.sort(starts.reshape(-1, self._launch.threads))
        distinct = np.count_nonzero(np.diff(starts, prepend=-1))
        counts.moved[memory] = counts.moved.get(memory, 0) + int(distinct) * width
        if memory not in counts.touched:
            counts.touched[memory] = np.zeros(memory.length, bool)
        counts.touched[memory][places] = True


@dataclass
class Emulator:
    subgroup_size: int = 32
    # Counts the bytes that are moved, and leaves out the float arithmetic, on which no address
    # depends.
    only_counts: bool = False
    launches: list[Counts] = field(default_factory=list)

    def allocate(self, length: int, dtype: np.dtype[Any]) -> Array:
        return _unwritten((length,), dtype)

    def upload(self, array: Array) -> Array:
        return array.copy()

    def launch(self, name: str, launch: Launch) -> None:
        counts = Counts(math.prod(launch.grid))
        self.launches.append(counts)
        for first in range(0, counts.workgroups, BATCH):
            groups = range(first, min(first + BATCH, counts.workgroups))
            try:
                _Batch(launch, groups, self, counts).run()
            except Fault as fault:
                raise Fault(f"in {name}: {fault}") from None
