"""Draws times and errors."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from .cases import Case
from .measure import MEANS, Timing
from .peers import PEERS

MARKERS = dict(zip(("norm", *PEERS), "oxsD^v", strict=True))


def draw_times(timings: Sequence[Timing], path: Path) -> None:
    """Draws each contender's time over the copy's."""
    figure = Figure(figsize=(9, 1.2 + 0.3 * len(timings)), layout="constrained")
    axes = figure.subplots()
    for name, marker in MARKERS.items():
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


def draw_errors(errors: Mapping[Case, Mapping[str, Sequence[float]]], path: Path) -> None:
    """Draws each contender's worst error on the forward cases, as the mean leaves zero."""
    cases = [case for case in errors if not case.gradient]
    figure = Figure(figsize=(9, 2.7), layout="constrained")
    panels = figure.subplots(1, len(cases), sharey=True, squeeze=False)[0]
    for case, axes in zip(cases, panels, strict=True):
        for name, marker in MARKERS.items():
            found = errors[case].get(name, [float("nan")] * len(MEANS))
            means = [f"$10^{{{math.log10(mean):.0f}}}$" if mean else "0" for mean in MEANS]
            axes.plot(means, found, label=name, marker=marker, lw=3 if name == "norm" else 1)
        axes.set(title=case.name, xlabel="mean of the data, in deviations", yscale="log")
        axes.grid(axis="y", alpha=0.25)
    panels[0].set_ylabel("worst error")
    figure.legend(handles=panels[0].lines, loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)
