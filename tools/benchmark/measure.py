"""The measurements: speed, accuracy and compile time."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from .cases import STANDARD, Case
from .compiled import compile_text, compiled, copy, function_text
from .data import Contender, Data
from .onednn import onednn
from .onnx_runtime import onnx_runtime
from .pytorch import pytorch
from .timing import median_times

PEERS: dict[str, Callable[[Data, int], Contender | None]] = {
    "oneDNN": onednn,
    "ORT": onnx_runtime,
    "PyTorch": pytorch,
}
OWN_BOUND = 1e-5
# Shows that a peer computes the same function. Their own rounding reaches 0.007 on a huge row.
PEER_BOUND = 0.05
MEANS = (0.0, 1e2, 1e4, 1e6)


@dataclass(frozen=True)
class Timing:
    """Besides the peers, `seconds` has "norm" and, on one thread, "copy" and "linalg"; "dyn batch"
    and "dyn all" for kernels with dynamic sizes; and "f32" for a half type's shape in f32. It has
    "baseline" if another build was given."""

    case: Case
    seconds: dict[str, float]

    @property
    def lead(self) -> float:
        fastest = min(self.seconds[peer] for peer in PEERS if peer in self.seconds)
        return fastest / self.seconds["norm"]


def _peers(data: Data, threads: int) -> dict[str, Contender]:
    return {name: peer for name, make in PEERS.items() if (peer := make(data, threads))}


def _check(name: str, contender: Contender, data: Data) -> None:
    bound = PEER_BOUND if name in PEERS else OWN_BOUND
    error = data.error(contender.result())
    if error > bound:
        sys.exit(f"{name} is wrong on {data.case.name}: error {error:.3g}, bound {bound:.3g}")


def time_case(case: Case, threads: int, rounds: int, baseline: str | None) -> Timing:
    data = Data(case)
    contenders = {"norm": compiled(data, threads), **_peers(data, threads)}
    if baseline:
        contenders["baseline"] = compiled(data, threads, tool=baseline)
    if threads == 1:
        contenders["dyn batch"] = compiled(data, 1, dynamic=[0])
        contenders["dyn all"] = compiled(data, 1, dynamic=range(len(case.shape)))
        contenders["linalg"] = compiled(data, 1, "linalg")
    for name, contender in contenders.items():
        _check(name, contender, data)
    if threads == 1:
        contenders["copy"] = copy(data)
        if not contenders["copy"].result().all():
            sys.exit(f"the copy is wrong on {case.name}")
    if threads == 1 and case.element != "f32":
        wide = Data(replace(case, element="f32"))
        contenders["f32"] = compiled(wide, 1)
        _check("f32", contenders["f32"], wide)
    runs = {name: contender.run for name, contender in contenders.items()}
    return Timing(case, median_times(runs, rounds, threads))


def errors(case: Case) -> dict[str, list[float]]:
    """Gives each contender's worst error at each of MEANS, with a deviation of 1."""
    found: dict[str, list[float]] = {}
    for mean in MEANS:
        data = Data(case, mean)
        for name, contender in {"norm": compiled(data, 1), **_peers(data, 1)}.items():
            found.setdefault(name, []).append(data.error(contender.result()))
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
