# REQUIRES: full
# RUN: %python %s
"""The error does not grow as the mean leaves zero.

It prints the error of each case.
"""

import sys
import tempfile

import numpy as np

from support.cases.case import Case
from support.oracles import bounds, reference
from support.running import harness

MEANS = (0, 1e2, 1e4, 1e6)
LAYOUTS = {
    "rows of 768": ((64, 768), 1),
    "split rows of 70001": ((2, 70001), 1),
    "columns of 64": ((64, 768), 0),
    "split columns of 9001": ((9001, 20), 0),
}
FAR_ROWS = (
    Case("40000, 40001, 40002, 40003", "layer_norm", [40000, 40001, 40002, 40003]),
    Case("256 times 1234", "layer_norm", [1234] * 256, bias=[0.5] * 256),
    Case("768 times 1000000.1", "layer_norm", [1e6 + 0.1] * 768),
    Case(
        "constant rows near 1e12",
        "layer_norm",
        np.repeat(np.linspace(1e12, 2e12, 200)[:, None], 77, axis=1),
    ),
    Case(
        "100.1 and 100.3, 131072 times each",
        "group_norm",
        np.resize([100.1, 100.3], (1, 4, 256, 256)),
        num_groups=1,
    ),
)


def errors(case, folder):
    """Of each element, relative to 1 + |y|."""
    runner = harness.load(case.function("main"), "webgpu", folder, options)
    actual, expected = runner.run("main", case)[0], reference.evaluate(case)[0].values
    return np.abs(actual - expected) / (1 + np.abs(expected))


def layout_errors(shape, axis, folder):
    """The largest at each mean."""
    noise = np.random.default_rng(0).standard_normal(shape)
    cases = [Case("", "layer_norm", mean + noise, axes=[axis]) for mean in MEANS]
    return [errors(case, folder).max() for case in cases]


def is_acceptable(error):
    return error <= bounds.WEBGPU_BOUND["f32"]


def print_row(name, cells):
    print(f"| {name} | {' | '.join(f'{cell:.1e}' for cell in cells)} |")


options = harness.argument_parser(__doc__).parse_args()
failures = []
with tempfile.TemporaryDirectory() as scratch:
    print_row("mean", MEANS)
    for layout, sizes in LAYOUTS.items():
        found = layout_errors(*sizes, scratch)
        print_row(layout, found)
        pairs = zip(found, MEANS, strict=True)
        failures += [f"{layout} at {mean:g}" for e, mean in pairs if not is_acceptable(e)]
    for row in FAR_ROWS:
        worst = errors(row, scratch).max()
        print_row(row.name, [worst])
        if not is_acceptable(worst):
            failures.append(row.name)
sys.exit(f"wrong: {'; '.join(failures)}" if failures else 0)
