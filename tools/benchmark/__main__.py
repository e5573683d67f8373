"""Times compiled norms beside other libraries, and writes a report and charts."""

import argparse
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from . import chart, cliffs, growth, layers, measure, patching, report
from .cases import Case
from .data import Data
from .networks import NETWORKS
from .peers import PEERS
from .suites import ACCURACY, COMPILER_SUITES, DEFAULT_SUITES, SUITES
from .timing import keep_freed_memory

Suites = Mapping[str, list[Case]]
PARTS = ("speed", "cliffs", "accuracy", "compilers", "compile", "growth", "layers", "models")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("tools/dev bench", description=__doc__)
    add = parser.add_argument
    add("--output", type=Path, required=True, help="the folder for the results")
    add("--parts", nargs="+", choices=PARTS, default=PARTS)
    add("--suites", nargs="+", choices=SUITES, default=DEFAULT_SUITES)
    add("--filter", default="", help="only the cases whose name has this text")
    add("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="only these, or none")
    add("--threads", nargs="+", type=int, default=[1, 2])
    add("--rounds", type=int, default=11, help="how many times each contender is timed")
    add("--norms", nargs="+", type=int, default=[1000, 4000], help="how many, for `compile`")
    add("--chains", nargs="+", type=int, default=[100, 1000], help="their lengths, for `growth`")
    add("--baseline", metavar="PATH", help="another build's norm-compile, to time")
    options = parser.parse_args()
    if min(options.rounds, *options.threads, *options.chains) < 1 or min(options.norms) < 10:
        parser.error("rounds, threads and chains must be at least 1, and norms at least 10")
    if options.baseline and not shutil.which(options.baseline):
        parser.error(f"the baseline {options.baseline} is not a program")
    return options


def progress(suite: str, cases: list[Case]) -> Iterator[Case]:
    for number, case in enumerate(cases, 1):
        print(f"[{suite} {number}/{len(cases)}] {case.name}", file=sys.stderr)
        yield case


def chosen(suites: Suites, options: argparse.Namespace) -> Suites:
    found = {name: [c for c in cases if options.filter in c.name] for name, cases in suites.items()}
    return {name: cases for name, cases in found.items() if cases}


def speed(suites: Suites, options: argparse.Namespace) -> Iterator[str]:
    how = measure.Settings(options.rounds, options.baseline, options.peers)
    found: dict[tuple[str, int], list[measure.Timing]] = {
        (name, threads): [] for threads in options.threads for name in suites
    }
    for name, cases in suites.items():
        for data in map(Data, progress(name, cases)):
            for threads in options.threads:
                found[name, threads].append(measure.time_case(data, threads, how))
                print(
                    f"  {report.progress_line(found[name, threads][-1], threads)}", file=sys.stderr
                )
        if 1 in options.threads:
            chart.draw_times(found[name, 1], options.output / f"{name}.png")
    yield report.summary_table(found)
    for (name, threads), timings in found.items():
        yield report.speed_table(name, threads, timings)


def sweep(options: argparse.Namespace) -> Iterator[str]:
    for kind, cases in chosen(cliffs.CASES, options).items():
        print(f"Cliffs: {len(cases)} {kind}", file=sys.stderr)
        yield report.cliffs_tables(kind, list(cliffs.TIMERS[kind](cases, options.rounds)))


def compilers(options: argparse.Namespace) -> Iterator[str]:
    timings = {
        name: [measure.time_compilers(Data(case), options.rounds) for case in progress(name, cases)]
        for name, cases in chosen(COMPILER_SUITES, options).items()
    }
    if timings:
        yield report.compilers_tables(timings)


def models(options: argparse.Namespace) -> Iterator[str]:
    timings, compiles = [], "Inductor" in options.peers
    for network in NETWORKS:
        if options.filter in network.name:
            print(network.name, file=sys.stderr)
            timings.append(
                patching.time_network(network, options.threads, options.rounds, compiles)
            )
    if timings:
        yield report.models_table(timings)


def lone_layers(options: argparse.Namespace) -> Iterator[str]:
    timings = dict(layers.time_layer(each, options.rounds) for each in layers.LAYERS)
    yield report.layers_table(timings)
    shapes = (1, 256), (64, 512), (2048, 768)
    yield report.functions_table({s: layers.time_functions(s, options.rounds) for s in shapes})


def sections(suites: Suites, options: argparse.Namespace) -> Iterator[str]:
    yield report.describe_machine()
    if "speed" in options.parts:
        yield from speed(suites, options)
    if "cliffs" in options.parts:
        yield from sweep(options)
    if "accuracy" in options.parts:
        cases = progress("accuracy", ACCURACY)
        errors = {case: measure.errors(case, options.peers) for case in cases}
        chart.draw_errors(errors, options.output / "accuracy.png")
        yield report.accuracy_table(errors)
    if "compilers" in options.parts:
        yield from compilers(options)
    if "compile" in options.parts:
        print("Compile times", file=sys.stderr)
        yield report.compile_table(
            measure.compile_times(next(iter(suites.values())), options.norms)
        )
    if "growth" in options.parts:
        print("Growth", file=sys.stderr)
        yield report.growth_table(growth.costs(options.chains))
    if "layers" in options.parts:
        yield from lone_layers(options)
    if "models" in options.parts:
        yield from models(options)


def main() -> None:
    options = parse_arguments()
    suites = chosen({name: SUITES[name] for name in options.suites}, options)
    if not suites and not {"layers", "models", "compilers", "cliffs"}.issuperset(options.parts):
        sys.exit(f"no case has '{options.filter}' in its name")
    keep_freed_memory()
    options.output.mkdir(parents=True, exist_ok=True)

    text = ""
    for section in sections(suites, options):
        text += f"{section}\n"
        # A later part that fails leaves the earlier ones.
        (options.output / "report.md").write_text(text)
    print(f"\n{text}The report and the charts are in {options.output}")


main()
