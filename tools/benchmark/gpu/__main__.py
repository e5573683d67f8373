"""Counts what GPU kernels move, and times them where there is a GPU."""

import argparse
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from ..cases import Case
from ..suites import DEFAULT_SUITES, SUITES
from ..tables import mean, ratio, table
from . import counts, ir, webgpu

Suites = dict[str, list[Case]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("tools/dev bench gpu", description=__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=("counts", "cuda", "webgpu"), default=["counts"])
    add("--suites", nargs="+", choices=SUITES, default=DEFAULT_SUITES)
    add("--filter", default="", help="only the cases whose name has this text")
    add("--targets", nargs="+", choices=ir.TARGETS, default=ir.TARGETS, help="for `counts`")
    add("--large", action="store_true", help="with batches that no cache holds")
    add("--rounds", type=int, default=7, help="how many times `cuda` times each contender")
    return parser.parse_args()


def count_tables(suites: Suites, target: str) -> Iterator[str]:
    header = ["bytes / least", "allowed", "launches", "workgroups", "barriers", "shuffles"]
    header += ["widest load", *(["registers", "local bytes"] if target == "nvidia" else [])]
    for name, cases in suites.items():
        rows = []
        for case in (each for each in cases if counts.applies_to(each, target)):
            c = counts.count(case, target)
            numbers = [c.launches, c.workgroups, c.barriers, c.shuffles, c.widest_load]
            numbers += [c.resources.registers, c.resources.local_bytes] if c.resources else []
            traffic = f"{c.traffic:.3f}", ratio(counts.allowed_traffic(case))
            rows.append([case.name, *traffic, *map(str, numbers)])
        yield table([f"{name}, for {target}", *header], rows)


def _microseconds(*times: float) -> list[str]:
    return [f"{seconds * 1e6:.1f}" for seconds in times]


def cuda_tables(suites: Suites, rounds: int) -> Iterator[str]:
    import torch

    from . import timing

    yield f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n"
    for name, cases in suites.items():
        with ThreadPoolExecutor() as pool:
            programs = list(pool.map(timing.compile_case, cases))
        found = [timing.time_program(program, rounds) for program in programs]
        shares = [t.copy_seconds / t.seconds for t in found]
        leads = [t.pytorch_seconds / t.seconds for t in found]
        times = [_microseconds(t.seconds, t.copy_seconds, t.pytorch_seconds) for t in found]
        rows = [
            [case.name, *each, ratio(share), ratio(lead)]
            for case, each, share, lead in zip(cases, times, shares, leads, strict=True)
        ]
        rows.append(["geometric mean", "", "", "", mean(shares), mean(leads)])
        yield table([f"{name} (µs)", "norm", "copy", "PyTorch", "copy / norm", "lead"], rows)


def webgpu_tables(suites: Suites) -> Iterator[str]:
    for name, cases in suites.items():
        found = [
            [webgpu.time_case(case, subgroups) for subgroups in (False, True)]
            for case in filter(webgpu.applies_to, cases)
        ]
        if not found:
            continue
        shares = [[t.copy_seconds / t.seconds for t in pair] for pair in found]
        rows = [
            [a.case.name, *_microseconds(a.seconds, b.seconds, a.copy_seconds), *map(ratio, pair)]
            for (a, b), pair in zip(found, shares, strict=True)
        ]
        rows.append(["geometric mean", "", "", "", *map(mean, zip(*shares, strict=True))])
        header = [f"{name} (µs)", "plain", "subgroups", "copy", "copy / plain", "copy / subgroups"]
        yield f"{found[0][1].adapter}\n\n{table(header, rows)}"


def sections(suites: Suites, options: argparse.Namespace) -> Iterator[str]:
    for target in options.targets if "counts" in options.parts else ():
        yield from count_tables(suites, target)
    if "cuda" in options.parts:
        yield from cuda_tables(suites, options.rounds)
    if "webgpu" in options.parts:
        yield from webgpu_tables(suites)


def main() -> None:
    options = parse_arguments()
    suites = {}
    for name in options.suites:
        if cases := [case for case in SUITES[name] if options.filter in case.name]:
            suites[name] = list(map(counts.enlarged, cases)) if options.large else cases
    if not suites:
        sys.exit(f"no case has '{options.filter}' in its name")
    for section in sections(suites, options):
        print(section, flush=True)


main()
