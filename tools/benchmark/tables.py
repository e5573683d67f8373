"""Markdown tables, and the numbers in them."""

import statistics
from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def ratio(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def mean(values: Iterable[float | None]) -> str:
    known = [value for value in values if value is not None]
    return ratio(statistics.geometric_mean(known) if known else None)
