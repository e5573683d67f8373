# RUN: %python %s --count %{cases 3}
"""--norm-optimize never changes the values of a spelled-out norm that has one thing altered."""

import argparse
import difflib
import random
import sys

from support.ir import mutations, programs
from support.running.compiled_functions import (
    CompiledFunctions,
    join,
    norm_opt,
    resources,
    valid_only,
)
from support.running.runners import RunError

SAMPLES = (
    "torch-layer-fused",
    "torch-layer-channels-first",
    "torch-layer-gelu-tosa",
    "torch-add-layer",
    "torch-rms-t5",
    "torch-group-silu",
    "torch-instance-tosa",
    "torch-batch-add-relu",
    "torch-batch-training-tosa",
    "flax-layer",
    "flax-rms-named",
    "joint/torch-layer",
    "joint/torch-rms-residual",
    "joint/torch-batch-relu",
    "joint/flax-group",
)
# A mutant can be worse conditioned than a norm. The least edit moves a value by 0.25%.
BOUND = 1e-4


def changes(original, mutant):
    lines = difflib.unified_diff(original.splitlines(), mutant.splitlines(), n=0, lineterm="")
    return "\n".join(list(lines)[2:])


def problems(name, options, tally):
    source = (programs.SAMPLES / f"{name}.mlir").read_text()
    section = resources(source)
    (original,) = norm_opt(source)
    edited = mutations.mutants(original, random.Random(f"{options.seed} {name}"), options.count)
    before = [original, *valid_only(edited, section)]
    module = join(before, section)
    after = norm_opt(module, "--norm-optimize")
    if not programs.norm_ops(after[0]) or programs.count_reductions(after[0]):
        yield f"{name} is not raised even as it is"
        return
    for text in after[1:]:
        tally["with a norm op" if programs.norm_ops(text) else "without"] += 1

    # Only what the pipeline changed needs to run.
    changed = [i for i, text in enumerate(norm_opt(module)) if text != after[i]]
    compiled = CompiledFunctions([each[i] for i in changed for each in (before, after)], section)
    for position, index in enumerate(changed):
        for deviation in (1, 0.003):
            inputs = programs.random_inputs(original, deviation)
            try:
                expected = compiled.call_for_all(2 * position, inputs)
            except RunError:
                # torch-mlir asserts that a divisor is neither zero nor NaN.
                assert index and "cf.assert" in before[index], before[index]
                continue
            actual = compiled.call_for_all(2 * position + 1, inputs)
            if problem := programs.first_mismatch(actual, expected, BOUND):
                edit = changes(original, before[index])
                yield f"{name}, at deviation {deviation}: {problem}\n{edit}\n"
                break


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--count", type=int, default=3, help="mutants of each kind, for each sample")
parser.add_argument("--samples", nargs="+", default=SAMPLES)
options = parser.parse_args()

tally = {"with a norm op": 0, "without": 0}
found = [problem for name in options.samples for problem in problems(name, options, tally)]
print("mutants:", tally)
assert all(tally.values()), "the mutants must fall on both sides of the matcher"
sys.exit("\n".join(found) or None)
