"""Looks for cliffs: each op and gradient, as its time over that of an ordinary case."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from .cases import Case, Op
from .compiled import build, call_of, compiled
from .data import Data
from .measure import Timing, check
from .reference import Array
from .timing import median_times

# Every case has about so many, which is past the second cache and within the last.
ELEMENTS = 1 << 18
CHANNEL_OPS: tuple[Op, ...] = ("instance", "group", "batch", "batch_train")


def _rows(op: Op, length: int) -> Case:
    return Case(op, (ELEMENTS // length, length))


def _planes(op: Op, side: int) -> Case:
    channels = 128 if side > 8 else 320
    return Case(op, (max(ELEMENTS // channels // side**2, 2), channels, side, side))


def _pixels(op: Op, channels: int) -> Case:
    side = math.isqrt(ELEMENTS // 2 // channels)
    return Case(op, (2, side, side, channels), channels_last=True)


def _shapes() -> Iterator[Case]:
    for length in (3, 7, 16, 24, 33, 64, 100, 384, 5000):
        yield from (_rows("layer", length), _rows("rms", length))
    for op in CHANNEL_OPS:
        sides = (2, 3, 4, 7, 14, 32) if op == "instance" else (1, 2, 3, 4, 7, 14, 32)
        yield from (_planes(op, side) for side in sides)
        counts = (64, 192, 640) if op == "group" else (3, 24, 100, 640)
        yield from (_pixels(op, channels) for channels in counts)
    for case in (_rows("layer", 24), _rows("rms", 1000), _planes("group", 14)):
        yield from (replace(case, element=element) for element in ("bf16", "f16"))
    yield from (replace(_pixels(op, 96), element="bf16") for op in ("group", "batch_train"))
    for case in (_planes("group", 8), _pixels("group", 320)):
        yield replace(case, activation="silu")
    for case in (_planes("batch_train", 14), _pixels("batch_train", 256)):
        yield replace(case, residual=True, activation="relu")


def _with_gradients(*cases: Case) -> list[Case]:
    return [replace(case, gradient=gradient) for gradient in (False, True) for case in cases]


_LAYOUTS = (
    _rows("layer", 7),
    _rows("layer", 768),
    _rows("rms", 128),
    _planes("group", 14),
    _pixels("group", 320),
    _planes("batch_train", 3),
    _pixels("batch_train", 256),
)
CASES = {
    "shapes": _with_gradients(*_shapes()),
    "values": _with_gradients(*_LAYOUTS, replace(_rows("layer", 768), element="bf16")),
    "types": _with_gradients(*(replace(case, element="f16") for case in _LAYOUTS)),
}


@dataclass(frozen=True)
class Spoiler:
    """Scales one element, every 61st or all of them. Most fibers hold one of every 61."""

    factor: float
    step: int | None

    def __call__(self, array: Array) -> Array:
        spoiled = array.copy()
        spoiled.reshape(-1)[:: self.step or array.size] *= array.dtype.type(self.factor)
        return spoiled


SPOILERS = {
    "a NaN": Spoiler(np.nan, None),
    "infinities": Spoiler(np.inf, 61),
    "1e20": Spoiler(1e20, 1),
}


def _time_shapes(cases: list[Case], rounds: int) -> Iterator[Timing]:
    # The ordinary case is a static layer norm on rows of 768, or its gradient.
    usual = [Data(case) for case in _with_gradients(_rows("layer", 768))]
    ordinary = [(compiled(data, 1).run, data.case.bytes) for data in usual]
    with ThreadPoolExecutor() as pool:
        static = pool.map(build, cases)
        dynamic = pool.map(lambda case: build(case, dynamic=range(len(case.shape))), cases)
    for case, *libraries in zip(cases, static, dynamic, strict=True):
        data = Data(case)
        run, size = ordinary[case.gradient]
        runs = {"ordinary": run}
        for name, library in zip(("static", "dynamic"), libraries, strict=True):
            runs[name] = check(name, data.contender(call_of(library, data)), data).run
        seconds = median_times(runs, rounds, 1)
        yield Timing(case, seconds | {"ordinary": seconds["ordinary"] * case.bytes / size})


def _time_values(cases: list[Case], rounds: int) -> Iterator[Timing]:
    """The tests check what comes of such values. Each gets buffers that are aligned alike."""
    for case in cases:
        library, runs = build(case), {}
        operands = ("x", "grad") if case.gradient else ("x",)
        for name, operand in ((None, "x"), *((n, o) for o in operands for n in SPOILERS)):
            data = Data(case)
            contender = check("norm", data.contender(call_of(library, data)), data)
            if name:
                data.operands[operand][...] = SPOILERS[name](data.operands[operand])
            runs[f"{name} in {operand}" if name else "ordinary"] = contender.run
        yield Timing(case, median_times(runs, rounds, 1))


def _time_types(cases: list[Case], rounds: int) -> Iterator[Timing]:
    """On a CPU that has no instructions for f16."""
    for case in cases:
        runs = {}
        for data in (Data(case), Data(replace(case, element="f32"))):
            contender = data.contender(call_of(build(data.case, "--cpu=x86-64"), data))
            runs[data.case.element] = check("norm", contender, data).run
        yield Timing(case, median_times(runs, rounds, 1))


TIMERS: dict[str, Callable[[list[Case], int], Iterator[Timing]]] = {
    "shapes": _time_shapes,
    "values": _time_values,
    "types": _time_types,
}
