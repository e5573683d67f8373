"""Writes measurements as Markdown tables."""

import math
import platform
import re
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch

from . import in_iree, tables
from .cases import Case
from .growth import Cost
from .measure import MEANS, Timing
from .patching import ModelTiming
from .peers import PEERS
from .timing import median_ratio

RATIOS = [
    ("norm", "copy"),
    ("norm", "residual"),
    ("norm", "baseline"),
]
CLIFF_RATIOS = {
    "shapes": [("static", "ordinary"), ("dynamic", "static")],
    "types": [("f16", "f32")],
}
COMPILER_RATIOS = [("linalg", "norm"), ("linalg in IREE", "IREE"), ("IREE", "norm in IREE")]


def _microseconds(seconds: float | None) -> str:
    return "-" if seconds is None else f"{seconds * 1e6:.{1 if seconds < 1e-5 else 0}f}"


def _threads(count: int) -> str:
    return f"{count} thread{'s' if count > 1 else ''}"


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cpu = f"{model[1] if model else platform.machine()} ({torch.backends.cpu.get_cpu_capability()})"
    return ", ".join([cpu, *(f"{name} {peer.version()}" for name, peer in PEERS.items())]) + "\n"


def progress_line(timing: Timing, threads: int) -> str:
    times = ", ".join(f"{name} {_microseconds(s)}" for name, s in timing.seconds.items())
    return f"{_threads(threads)}: lead {tables.ratio(timing.lead)}; {times}"


def summary_table(suites: Mapping[tuple[str, int], Sequence[Timing]]) -> str:
    """Takes the timings of each suite on each number of threads."""
    rows = []
    for (name, threads), timings in suites.items():
        leads = [(t.lead, t.case.name) for t in timings if t.lead is not None]
        least, where = min(leads) if leads else (None, "-")
        ratios = (
            tables.mean(t.ratio("norm", other) for t in timings) for other in ("copy", "baseline")
        )
        lead = tables.mean(t.lead for t in timings)
        rows.append(
            [name, str(len(timings)), str(threads), lead, tables.ratio(least), *ratios, where]
        )
    header = ["suite", "cases", "threads", "lead", "least lead", "norm / copy", "norm / baseline"]
    return tables.table([*header, "the least lead is on"], rows)


def speed_table(suite: str, threads: int, timings: Sequence[Timing]) -> str:
    """Times in microseconds, and the ratios that were measured."""
    measured = {name for timing in timings for name in timing.seconds}
    columns = [name for name in ("norm", *PEERS, "copy") if name in measured]
    ratios = [pair for pair in RATIOS if measured.issuperset(pair)]

    def row(timing: Timing) -> list[str]:
        return [
            timing.case.name,
            *(_microseconds(timing.seconds.get(name)) for name in columns),
            f"**{tables.ratio(timing.lead)}**",
            *(tables.ratio(timing.ratio(*pair)) for pair in ratios),
        ]

    header = ["case (µs)", *columns, "lead", *(f"{a} / {b}" for a, b in ratios)]
    return (
        f"{suite.capitalize()}, {_threads(threads)}:\n\n{tables.table(header, map(row, timings))}"
    )


def cliffs_tables(kind: str, timings: Sequence[Timing]) -> str:
    """Each ratio's geometric mean and worst, and then each case, with the worst first."""
    names = dict.fromkeys(name for timing in timings for name in timing.seconds)
    pairs = CLIFF_RATIOS.get(kind) or [(name, "ordinary") for name in names if name != "ordinary"]
    rows = [(t.case.name, [t.ratio(*pair) for pair in pairs]) for t in timings]
    rows.sort(key=lambda row: -max(filter(None, row[1])))
    columns = list(zip(*(ratios for _, ratios in rows), strict=True))
    return tables.table(
        [kind, *(f"{above} / {below}" for above, below in pairs)],
        [
            ["geometric mean", *map(tables.mean, columns)],
            ["worst", *(tables.ratio(max(filter(None, column))) for column in columns)],
            *([name, *map(tables.ratio, ratios)] for name, ratios in rows),
        ],
    )


def compilers_tables(suites: Mapping[str, Sequence[Timing]]) -> str:
    """The geometric means of each suite, and then each case."""
    ratios = [f"{above} / {below}" for above, below in COMPILER_RATIOS]
    means = [
        [name, *(tables.mean(t.ratio(*pair) for t in timings) for pair in COMPILER_RATIOS)]
        for name, timings in suites.items()
    ]
    timings = [timing for suite in suites.values() for timing in suite]
    rows = [
        [
            t.case.name,
            *map(_microseconds, t.seconds.values()),
            *(tables.ratio(t.ratio(*pair)) for pair in COMPILER_RATIOS),
        ]
        for t in timings
    ]
    summary = tables.table([f"IREE {in_iree.version()}", *ratios], means)
    return f"{summary}\n{tables.table(['case (µs)', *timings[0].seconds, *ratios], rows)}"


def models_table(timings: Sequence[ModelTiming]) -> str:
    names = {"compiled": "Inductor", "backend": 'backend="norm"'}
    gains = [names.get(name, f"patch, {_threads(count)}") for count, name in timings[0].gains]
    ratios = [list(timing.gains.values()) for timing in timings]
    rows = [
        [
            timing.name,
            str(timing.layers),
            f"{timing.eager_seconds * 1e3:.1f}",
            *map(tables.ratio, [*row, timing.memory]),
            *(f"{max(seconds, 0):.2f}" for seconds in timing.first_step),
        ]
        for timing, row in zip(timings, ratios, strict=True)
    ]
    rows.append(
        ["geometric mean", "", "", *map(tables.mean, zip(*ratios, strict=True)), "", "", ""]
    )
    header = [
        "model",
        "norms",
        "eager (ms)",
        *gains,
        "memory",
        "first call (s)",
        "from the cache (s)",
    ]
    return tables.table(header, rows)


def layers_table(layers: Mapping[str, Sequence[Mapping[str, Sequence[float]]]]) -> str:
    leads = {
        name: [median_ratio(t["eager"], t["patched"]) for t in times]
        for name, times in layers.items()
    }
    rows = [
        [
            name,
            *(_microseconds(statistics.median(t["patched"])) for t in times),
            *map(tables.ratio, leads[name]),
        ]
        for name, times in layers.items()
    ]
    columns = list(zip(*leads.values(), strict=True))
    rows.append(["geometric mean", "", "", *map(tables.mean, columns)])
    rows.append(["least", "", "", *(tables.ratio(min(column)) for column in columns)])
    return tables.table(
        ["patched layer", "forward (µs)", "with backward", "lead", "with backward"], rows
    )


def functions_table(times: Mapping[tuple[int, ...], Mapping[str, float]]) -> str:
    rows = (
        ["x".join(map(str, shape)), *map(_microseconds, t.values())] for shape, t in times.items()
    )
    return tables.table(["layer_norm (µs)", *next(iter(times.values()))], rows)


def accuracy_table(errors: Mapping[Case, Mapping[str, Sequence[float]]]) -> str:
    rows = [
        [f"{case.name}: {name}", *("NaN" if math.isinf(e) else f"{e:.1e}" for e in found)]
        for case, by_name in errors.items()
        for name, found in by_name.items()
    ]
    return tables.table(["worst error", *(f"mean {mean:,.0f}" for mean in MEANS)], rows)


def compile_table(times: Mapping[str, float]) -> str:
    return tables.table(
        ["norm-compile", "seconds"], ([what, f"{s:.2f}"] for what, s in times.items())
    )


def growth_table(costs: Mapping[str, Mapping[int, Cost]]) -> str:
    counts = list(next(iter(costs.values())))
    first, last = counts[0], counts[-1]
    rows = [
        [
            name,
            *(f"{cost.seconds:.2f} s, {cost.peak_bytes / 1e6:.0f} MB" for cost in row.values()),
            f"{row[last].seconds / row[first].seconds:.1f}",
        ]
        for name, row in costs.items()
    ]
    ratio = f"time for {last / first:g} times the norms"
    return tables.table(["norm-run", *(f"{count:,} norms" for count in counts), ratio], rows)
