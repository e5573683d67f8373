# RUN: %python %s
"""Each front end's sample gives the same values as it is, raised, and fully optimized."""

import sys
from collections import defaultdict

from support.ir import programs
from support.running.compiled_functions import CompiledFunctions, norm_opt, resources

PASSES = ("--norm-raise", "--norm-optimize")


def problems(samples, section):
    source = "\n// -----\n".join(sample.read_text() for sample in samples)
    originals = norm_opt(source, "--split-input-file")
    rewritten = {flag: norm_opt(source, "--split-input-file", flag) for flag in PASSES}
    distinct = sorted(set(originals).union(*rewritten.values()))
    compiled = CompiledFunctions(distinct, section)
    for flag, functions in rewritten.items():
        for sample, before, after in zip(samples, originals, functions, strict=True):
            if not programs.norm_ops(after):
                yield f"{sample.name} has no norm op after {flag}"
            for deviation in (1, 0.02):
                inputs = programs.random_inputs(before, deviation)
                indices = (distinct.index(text) for text in (after, before))
                results = (compiled.call_for_all(index, inputs) for index in indices)
                if problem := programs.first_mismatch(*results):
                    yield f"{sample.name} after {flag}, at deviation {deviation}: {problem}"


# Samples can share a module unless their resources differ.
batches = defaultdict(list)
for sample in sorted(programs.SAMPLES.rglob("*.mlir")):
    batches[resources(sample.read_text())].append(sample)
assert batches
found = [problem for section, samples in batches.items() for problem in problems(samples, section)]
sys.exit("\n".join(found) or None)
