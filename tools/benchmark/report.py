"""Writes measurements as Markdown tables and a chart."""

import math
import platform
import re
import statistics
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import onnxruntime
import torch
from matplotlib.figure import Figure

from . import onednn
from .cases import Case
from .growth import Cost
from .measure import MEANS, PEERS, Timing


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{model[1] if model else platform.machine()} ({torch.backends.cpu.get_cpu_capability()}), "
        f"oneDNN {onednn.version()}, ONNX Runtime {onnxruntime.__version__}, "
        f"PyTorch {torch.__version__}\n"
    )


def summary(timings: Sequence[Timing]) -> str:
    worst = min(timings, key=lambda timing: timing.lead)
    text = f"geometric mean lead {statistics.geometric_mean(t.lead for t in timings):.2f}"
    if f32 := [timing.lead for timing in timings if timing.case.element == "f32"]:
        text += f", {statistics.geometric_mean(f32):.2f} in f32"
    text += f"; the least is {worst.lead:.2f}, on {worst.case.name}"
    if "baseline" in worst.seconds:
        ratios = [timing.seconds["norm"] / timing.seconds["baseline"] for timing in timings]
        text += f"; {statistics.geometric_mean(ratios):.3f} times the baseline's time"
    return text


def speed_table(timings: Sequence[Timing]) -> str:
    """Times in microseconds, and the ratios that were measured."""
    measured = {name for timing in timings for name in timing.seconds}
    columns = [name for name in ("norm", *PEERS, "linalg", "copy") if name in measured]
    ratios = [("norm", "copy"), ("dyn batch", "norm"), ("dyn all", "norm"), ("norm", "f32")]
    ratios.append(("norm", "baseline"))
    ratios = [pair for pair in ratios if measured.issuperset(pair)]

    def row(timing: Timing) -> list[str]:
        s = timing.seconds
        return [
            timing.case.name,
            *(f"{s[name] * 1e6:.0f}" if name in s else "-" for name in columns),
            f"**{timing.lead:.2f}**",
            *(f"{s[a] / s[b]:.2f}" if a in s and b in s else "" for a, b in ratios),
        ]

    header = ["case (µs)", *columns, "lead", *(f"{a} / {b}" for a, b in ratios)]
    return _table(header, map(row, timings))


def accuracy_table(errors: Mapping[Case, Mapping[str, Sequence[float]]]) -> str:
    rows = [
        [f"{case.name}: {name}", *("NaN" if math.isinf(e) else f"{e:.1e}" for e in found)]
        for case, by_name in errors.items()
        for name, found in by_name.items()
    ]
    return _table(["worst error", *(f"mean {mean:,.0f}" for mean in MEANS)], rows)


def compile_table(times: Mapping[str, float]) -> str:
    return _table(["norm-compile", "seconds"], ([what, f"{s:.2f}"] for what, s in times.items()))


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
    return _table(["norm-run", *(f"{count:,} norms" for count in counts), ratio], rows)


def draw_chart(timings: Sequence[Timing], path: Path) -> None:
    """Draws each contender's time over the copy's."""
    figure = Figure(figsize=(8, 1.2 + 0.3 * len(timings)), layout="constrained")
    axes = figure.subplots()
    for name, marker in zip(("norm", *PEERS), "oxs^", strict=True):
        rows = [row for row, timing in enumerate(timings) if name in timing.seconds]
        ratios = [timings[row].seconds[name] / timings[row].seconds["copy"] for row in rows]
        axes.scatter(ratios, rows, label=name, marker=marker, s=50 if name == "norm" else 25)
    axes.axvline(1, color="grey", linewidth=1, zorder=0)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("time over that of a copy of the same bytes, on one thread (less is better)")
    axes.set_yticks(range(len(timings)), [timing.case.name for timing in timings])
    axes.invert_yaxis()
    axes.grid(axis="y", alpha=0.25)
    figure.legend(loc="outside upper right", ncols=4, frameon=False)
    figure.savefig(path, dpi=110)
