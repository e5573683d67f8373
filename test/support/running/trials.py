"""Runs seeded trials that each build a module of their own, and exits with the verdict."""

import argparse
import sys
import tempfile
from pathlib import Path

from support.running.runners import RunError


def main(description, trial):
    """`trial(seed, index, module)` writes the file `module`, and gives a list of problems."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--only", type=int, metavar="INDEX", help="run just this trial")
    options = parser.parse_args()
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for index in range(options.count) if options.only is None else [options.only]:
            module = Path(folder, f"trial{index}.mlir")
            try:
                problems = trial(options.seed, index, module)
            except RunError as error:
                problems = [str(error)]
            if problems:
                failures += 1
                print(f"FAILED --seed {options.seed} --only {index}", *problems, sep="\n  ")
                print(module.read_text(), flush=True)
    sys.exit(f"{failures} trials failed" if failures else 0)
