"""Times compiled norms beside oneDNN, ONNX Runtime and PyTorch, and writes a report and a chart."""

import argparse
import sys
from pathlib import Path

from . import growth, measure, report
from .cases import SUITES, Case
from .timing import keep_freed_memory

ACCURACY_CASES = [
    Case("layer", (128, 768)),
    Case("group", (2, 320, 64, 64)),
    Case("batch_train", (32, 64, 28, 28)),
]
PARTS = ("speed", "accuracy", "compile", "growth")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("tools/dev bench", description=__doc__)
    parser.add_argument("--output", type=Path, required=True, help="the folder for the results")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--filter", default="", help="only the cases whose name has this text")
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--norms", nargs="+", type=int, default=[1000, 4000], help="module sizes")
    parser.add_argument("--chains", nargs="+", type=int, default=[100, 1000], help="norms in a row")
    parser.add_argument("--baseline", metavar="PATH", help="another build's norm-compile, to time")
    options = parser.parse_args()
    if min(options.rounds, *options.threads, *options.chains) < 1 or min(options.norms) < 10:
        parser.error("rounds, threads and chains must be at least 1, and norms at least 10")
    return options


def time_suite(
    cases: list[Case], threads: int, rounds: int, baseline: str | None
) -> list[measure.Timing]:
    timings = []
    for number, case in enumerate(cases, 1):
        print(f"[{number}/{len(cases)}] {case.name}: ", end="", file=sys.stderr, flush=True)
        timings.append(measure.time_case(case, threads, rounds, baseline))
        print(f"lead {timings[-1].lead:.2f}", file=sys.stderr)
    return timings


def main() -> None:
    options = parse_arguments()
    suites = {
        name: cases
        for name in options.suites
        if (cases := [case for case in SUITES[name] if options.filter in case.name])
    }
    if not suites:
        sys.exit(f"no case has '{options.filter}' in its name")
    keep_freed_memory()
    options.output.mkdir(parents=True, exist_ok=True)

    sections = [report.describe_machine()]
    for threads in options.threads if "speed" in options.parts else ():
        for name, cases in suites.items():
            title = f"{name.capitalize()} shapes, {threads} thread{'s' if threads > 1 else ''}"
            print(title, file=sys.stderr)
            timings = time_suite(cases, threads, options.rounds, options.baseline)
            sections += [f"{title}: {report.summary(timings)}.\n", report.speed_table(timings)]
            if threads == 1:
                report.draw_chart(timings, options.output / f"{name}.png")
    if "accuracy" in options.parts:
        print("Accuracy", file=sys.stderr)
        sections.append(report.accuracy_table({c: measure.errors(c) for c in ACCURACY_CASES}))
    if "compile" in options.parts:
        print("Compile times", file=sys.stderr)
        cases = next(iter(suites.values()))
        sections.append(report.compile_table(measure.compile_times(cases, options.norms)))
    if "growth" in options.parts:
        print("Growth", file=sys.stderr)
        sections.append(report.growth_table(growth.costs(options.chains)))

    text = "\n".join(sections)
    (options.output / "report.md").write_text(text)
    print(f"\n{text}\nThe report and the charts are in {options.output}")


main()
