"""What a case's kernels cost, by running their IR in the emulator and reading their PTX."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..cases import Case, Tensor
from ..programs import function_text
from . import ir, ptx
from .arithmetic import dtype_of
from .emulator import Emulator
from .host import Host, Memory, dense

LONGEST_ROW = 8192
# Five times an H100's second cache.
LARGE_BYTES = 250 << 20


@dataclass(frozen=True)
class CaseCounts:
    # Bytes moved, over those of the operands and results.
    traffic: float
    launches: int
    # These three are of the launch that moves the most.
    workgroups: int
    barriers: int
    shuffles: int
    widest_load: int
    resources: ptx.Resources | None


def allowed_traffic(case: Case) -> float:
    if case.gradient:
        # An activation's derivative needs the statistics first, so x is read once more.
        x = Tensor(case.shape, case.element)
        return 1.75 + (x.bytes / case.bytes if case.activation else 0)
    return 1.05 if not case.has_channels and case.channels <= LONGEST_ROW else 1.55


def applies_to(case: Case, target: str) -> bool:
    return target == "nvidia" or not case.sliced_from


def enlarged(case: Case) -> Case:
    """With a batch so large that no cache holds the tensors."""
    factor = math.ceil(LARGE_BYTES / case.bytes)
    factor = 1 << (factor - 1).bit_length()

    def grown(shape: tuple[int, ...] | None) -> tuple[int, ...] | None:
        is_per_sample = shape and len(shape) == len(case.shape) and shape[0] == case.shape[0]
        return (shape[0] * factor, *shape[1:]) if shape and is_per_sample else shape

    return replace(
        case,
        shape=(case.shape[0] * factor, *case.shape[1:]),
        sliced_from=grown(case.sliced_from),
        parameter_shape=grown(case.parameter_shape),
        gate=case.gate and replace(case.gate, shape=grown(case.gate.shape)),
    )


def count(case: Case, target: str) -> CaseCounts:
    """Each access to a tensor as large as x counts. The smaller ones, which are parameters and
    statistics, stay in a cache, so each of their elements counts once in each launch."""
    text = ir.lower(function_text(case, "main", case.dynamic), target)
    emulator = Emulator(only_counts=True)
    buffers = []
    for tensor in (*case.operands.values(), *case.results.values()):
        data = emulator.allocate(math.prod(tensor.shape), dtype_of(tensor.element))
        buffers.append(dense(Memory(data, len(data)), tensor.shape))
    Host(text, emulator, target == "nvidia").call("main", buffers)

    moved = [
        sum(
            launch.moved[memory]
            if memory.length >= math.prod(case.shape)
            else int(np.count_nonzero(touched)) * memory.data.itemsize
            for memory, touched in launch.touched.items()
        )
        for launch in emulator.launches
    ]
    main = emulator.launches[moved.index(max(moved))]
    resources = None
    if target == "nvidia":
        resources = ptx.most([ptx.assemble(each)[1] for each in ptx.translate(text).values()])
    return CaseCounts(
        sum(moved) / case.bytes,
        len(moved),
        main.workgroups,
        main.barriers,
        main.shuffles,
        resources.widest_load
        if resources
        else min(main.widest_load, 16),  # WGSL splits a wider one
        resources,
    )
