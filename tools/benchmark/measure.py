"""The measurements on the CPU: speed, accuracy and compile time."""

import contextlib
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from . import in_iree
from .cases import Case, Gate
from .compiled import CompileError, compile_text, compiled, copy
from .data import Contender, Data
from .peers import PEERS
from .programs import function_text
from .suites import STANDARD
from .timing import median_times

OWN_BOUND = 1e-5
# Shows that a peer computes the same function. Their own rounding reaches 0.007 on a huge row.
PEER_BOUND = 0.05
MEANS = (0.0, 1e2, 1e4, 1e6)


@dataclass(frozen=True)
class Settings:
    rounds: int
    baseline: str | None
    peers: list[str]


@dataclass(frozen=True)
class Timing:
    """`seconds` has a key for each contender that ran. docs/performance.md explains them."""

    case: Case
    seconds: dict[str, float]

    @property
    def lead(self) -> float | None:
        fastest = min((self.seconds[peer] for peer in PEERS if peer in self.seconds), default=None)
        return fastest and fastest / self.seconds["norm"]

    def ratio(self, above: str, below: str) -> float | None:
        has_both = above in self.seconds and below in self.seconds
        return self.seconds[above] / self.seconds[below] if has_both else None


def check(name: str, contender: Contender, data: Data) -> Contender:
    bound = PEER_BOUND if name in (*PEERS, "IREE") else OWN_BOUND
    error = data.error(contender)
    if error > bound:
        sys.exit(f"{name} is wrong on {data.case.name}: error {error:.3g}, bound {bound:.3g}")
    return contender


def _fastest_forms(data: Data, threads: int, peers: list[str]) -> dict[str, Contender]:
    found = {}
    for name in peers:
        forms = PEERS[name].forms(data, threads)
        if len(forms) > 1:
            times = median_times({form: form.run for form in forms}, 3, threads)
            forms.sort(key=times.__getitem__)
        if forms:
            found[name] = forms[0]
    return found


def _contenders(data: Data, threads: int, how: Settings) -> Iterator[tuple[str, Contender, Data]]:
    """Gives each with its name, and with the data that it works on."""
    yield "norm", compiled(data, threads), data
    for name, peer in _fastest_forms(data, threads, how.peers).items():
        yield name, peer, data
    if how.baseline:
        with contextlib.suppress(CompileError):
            yield "baseline", compiled(data, threads, tool=how.baseline), data
    if data.case.gate == Gate("output"):
        twin = Data(replace(data.case, gate=None, residual=True))
        yield "residual", compiled(twin, threads), twin


def time_case(data: Data, threads: int, how: Settings) -> Timing:
    contenders = {}
    for name, contender, its_data in _contenders(data, threads, how):
        contenders[name] = check(name, contender, its_data)
    if threads == 1:
        contenders["copy"] = copy(data)
        if not contenders["copy"].results()[0].all():
            sys.exit(f"the copy is wrong on {data.case.name}")
    runs = {name: contender.run for name, contender in contenders.items()}
    return Timing(data.case, median_times(runs, how.rounds, threads))


def time_compilers(data: Data, rounds: int) -> Timing:
    """On one thread."""
    contenders = {
        "norm": compiled(data, 1),
        "linalg": compiled(data, 1, "linalg"),
        "IREE": in_iree.spelled_out(data, 1),
        "linalg in IREE": in_iree.lowered(data, 1, "linalg"),
        "norm in IREE": in_iree.lowered(data, 1, "iree"),
    }
    runs = {name: check(name, contender, data).run for name, contender in contenders.items()}
    return Timing(data.case, median_times(runs, rounds, 1))


def errors(case: Case, peers: list[str]) -> dict[str, list[float]]:
    """Gives each contender's worst error at each of MEANS, with a deviation of 1. That of a peer
    is of its most accurate form."""
    found: dict[str, list[float]] = {}
    for mean in MEANS:
        data = Data(case, mean)
        everyone = {"norm": [compiled(data, 1)], **{n: PEERS[n].forms(data, 1) for n in peers}}
        for name, forms in everyone.items():
            if forms:
                found.setdefault(name, []).append(min(map(data.error, forms)))
    return found


def _compile_seconds(text: str, *flags: str) -> float:
    start = time.perf_counter()
    compile_text(text, *flags)
    return time.perf_counter() - start


def compile_times(cases: list[Case], norm_counts: list[int]) -> dict[str, float]:
    """Times norm-compile from start to end, the linker included."""
    times = {}
    for label, is_dynamic in (("static", False), ("dynamic", True)):
        texts = [
            function_text(case, "run", range(len(case.shape)) if is_dynamic else ())
            for case in cases
        ]
        times[f"one kernel with {label} sizes, the slowest case"] = max(
            map(_compile_seconds, texts)
        )
    shapes = STANDARD[1::2]
    for count in norm_counts:
        each = count // len(shapes)
        text = "".join(function_text(case, f"run{i}", (), each) for i, case in enumerate(shapes))
        times[f"{count:,} norms in {len(shapes)} shapes"] = _compile_seconds(text)
    return times
