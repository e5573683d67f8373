# RUN: %python %s
"""Sizes that disagree only at run time stop the call before it strays outside a buffer."""

import tempfile

import numpy as np

from support.cases.case import Case, Tensor
from support.running import harness
from support.running.runners import RunError


def dynamic(*shape):
    return Tensor(np.ones(shape), dynamic=range(len(shape)))


CASES = [
    Case("short scale", "layer_norm", np.ones((2, 8)), scale=dynamic(7)),
    Case("dynamic size of 1", "layer_norm", np.ones((2, 8)), bias=dynamic(1)),
    Case("long input", "rms_norm", dynamic(2, 9), scale=np.ones(8)),
    Case("short skip", "scale_shift", dynamic(3, 8), skip=dynamic(2, 8)),
    Case("short mean", "batch_norm", dynamic(2, 4), mean=dynamic(3), variance=dynamic(4)),
    Case("uneven groups", "group_norm", dynamic(2, 7, 3), num_groups=2),
    Case("dynamic per group", "group_norm", dynamic(2, 6, 3), scale=dynamic(2), num_groups=2),
    # Dividing either size by the groups gives 3.
    Case("one channel over", "group_norm", dynamic(2, 6, 3), scale=dynamic(7), num_groups=2),
]

options = harness.argument_parser(__doc__).parse_args()
source = "".join(case.function(f"case{index}") for index, case in enumerate(CASES))
for path in options.paths:
    with tempfile.TemporaryDirectory() as folder:
        runner = harness.load(source, path, folder, options)
        for index, case in enumerate(CASES):
            outcome = "the call returned"
            try:
                runner.run(f"case{index}", case)
            except RunError as error:
                outcome = str(error)
            assert "SIGABRT" in outcome, f"{case.name} on {path}: {outcome}"
