"""Draws a suite's times."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from .measure import Timing
from .peers import PEERS


def draw(timings: Sequence[Timing], path: Path) -> None:
    """Draws each contender's time over the copy's."""
    figure = Figure(figsize=(9, 1.2 + 0.3 * len(timings)), layout="constrained")
    axes = figure.subplots()
    for name, marker in zip(("norm", *PEERS), "oxsD^v", strict=True):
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
    figure.legend(loc="outside upper right", ncols=6, frameon=False)
    figure.savefig(path, dpi=110)
