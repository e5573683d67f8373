# RUN: %python %s --paths simd linalg
# RUN: %python %s --paths simd --flags='--threads 3'
"""Results are the same to the bit from run to run, wherever the buffers and the rows lie, and
whatever the other rows hold."""

import tempfile

import numpy as np

from support.cases.case import Case
from support.running import harness

values = np.random.default_rng(0).normal(3, 1, (37, 1001))
CASES = [Case(f"axis {a}", "layer_norm", values, axes=[a], statistics=True) for a in (0, 1)]


def with_spoiled_neighbours(shape, axis):
    """Every third fiber stays as it is, and the others send its tile down the slow path."""
    clean = np.random.default_rng(0).normal(3, 1, shape)
    spoiled = clean.copy()
    fibers = np.moveaxis(spoiled, axis, 1)
    fibers[::3] *= 1e25
    fibers[2::3, 0] = np.nan
    return [
        Case(f"{shape}", "layer_norm", x, axes=[axis], statistics=True) for x in (clean, spoiled)
    ]


NEIGHBOURS = {
    key: with_spoiled_neighbours(*key) for key in (((203, 300), 1), ((101, 7), 1), ((99, 37), 0))
}
CASES += [case for pair in NEIGHBOURS.values() for case in pair]
# Tiles overlap, and two threads may write one row. So equal rows must give equal bits.
PERIOD = 211
repeated = np.resize(np.random.default_rng(0).normal(100, 3, (PERIOD, 300)), (3 * PERIOD + 8, 300))
CASES.append(Case("equal rows", "layer_norm", repeated, statistics=True))

options = harness.argument_parser(__doc__).parse_args()
source = "".join(case.function(f"case{index}") for index, case in enumerate(CASES))
for path in options.paths:
    runs = []
    # A buffer that starts at a page is aligned, and one of this size that ends at a page is not.
    for options.guard in ("before", "after"):
        with tempfile.TemporaryDirectory() as folder:
            runner = harness.load(source, path, folder, options)
            runs.append([runner.run(f"case{index}", case) for index, case in enumerate(CASES)])
    np.testing.assert_equal(*runs, err_msg=path)
    for result in runs[0][-1]:
        np.testing.assert_equal(result[PERIOD:], result[:-PERIOD], err_msg=path)
    for (_, axis), pair in NEIGHBOURS.items():
        clean, spoiled = (runs[0][CASES.index(case)] for case in pair)
        for before, after in zip(clean, spoiled, strict=True):
            np.testing.assert_equal(*(np.moveaxis(r, axis, 1)[1::3] for r in (before, after)))
