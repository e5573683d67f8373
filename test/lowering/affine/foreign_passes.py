# RUN: %python %s --seed 1 --count %{cases 9}
"""The SIMD lowering keeps its values under upstream's passes, in random order, against f64."""

import random
import re
import sys
import tempfile
from pathlib import Path

import numpy as np

from support.cases.case import Case
from support.cases.random_cases import random_case
from support.oracles import bounds, reference
from support.running import harness
from support.running.runners import CompiledRunner, run_tool

TO_LOOPS = (
    "convert-norm-to-affine{threads=%d},"
    "one-shot-bufferize{bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map},"
    "convert-linalg-to-affine-loops"
)
PASSES = (
    "affine-loop-fusion",
    "affine-loop-fusion{maximal}",
    "func.func(affine-loop-unroll)",
    "func.func(affine-loop-unroll{unroll-factor=3})",
    "func.func(affine-loop-tile{tile-size=5})",
    "func.func(affine-scalrep)",
    "canonicalize",
    "cse",
    "inline",
)


def between_loops(case):
    """The case's function, with a loop before the norm and one after it that both use its input.

    They change no finite value, and they invite fusion across the kernel.
    """
    tensor, rank = case.x.type, len(case.x.type.shape)
    dims = ", ".join(f"d{axis}" for axis in range(rank))
    sizes = "".join(
        f"  %c{axis} = arith.constant {axis} : index\n"
        f"  %n{axis} = tensor.dim %x, %c{axis} : {tensor}\n"
        for axis in sorted(tensor.dynamic)
    )
    dynamic = ", ".join(f"%n{axis}" for axis in sorted(tensor.dynamic))

    def copy(result, source, watched, own):
        element, other = own.element, tensor.element
        maps = ", ".join([f"affine_map<({dims}) -> ({dims})>"] * 3)
        iterators = ", ".join(['"parallel"'] * rank)
        return (
            f"  {result}_empty = tensor.empty({dynamic}) : {own}\n"
            f"  {result} = linalg.generic"
            f" {{indexing_maps = [{maps}], iterator_types = [{iterators}]}}\n"
            f"      ins({source}, {watched} : {own}, {tensor})\n"
            f"      outs({result}_empty : {own}) {{\n"
            f"  ^bb0(%value: {element}, %other: {other}, %unused: {element}):\n"
            f"    %is_number = arith.cmpf ord, %other, %other : {other}\n"
            f"    %zero = arith.constant 0.0 : {element}\n"
            f"    %same = arith.select %is_number, %value, %zero : {element}\n"
            f"    linalg.yield %same : {element}\n  }} -> {own}\n"
        )

    head, op, end = re.fullmatch(
        r"(.*?\n)(.*)(  return.*)", case.function("main"), re.DOTALL
    ).groups()
    op = op.replace(f"{case.op} %x", f"{case.op} %before")
    after = copy("%after", "%r0", "%before", case.result_types()[0]) + end.replace("%r0", "%after")
    return head + sizes + copy("%before", "%x", "%x", tensor) + op + after


def problems(case, passes, threads, folder):
    module = Path(tempfile.mkdtemp(dir=folder)) / "module.mlir"
    module.write_text(between_loops(case))
    decomposition = ["norm-decompose"] if len(passes) % 2 == 0 else []
    pipeline = ",".join([*decomposition, TO_LOOPS % threads, *passes])
    run_tool("norm-opt", module, f"--pass-pipeline=builtin.module({pipeline})", "-o", module)
    results = CompiledRunner(module, []).run("main", case)
    return bounds.mismatches(case, results, reference.evaluate(case), bounds.RELATIVE_BOUND)


def trials(options):
    """Each pass alone on rows and on columns, and then random ones in a row on random ops."""
    values = np.random.default_rng(0).normal(3, 2, (43, 700))
    for name in PASSES[: PASSES.index("canonicalize")]:
        yield Case("rows", "layer_norm", values[:3]), [name], 1
        yield Case("columns", "layer_norm", values[:, :19], axes=[0], statistics=True), [name], 1
        yield Case("groups", "group_norm", values[:2, :12], num_groups=3), [name, "cse"], 1
    for index in range(options.count):
        draw = random.Random(f"{options.seed} {index}")
        passes = draw.sample(PASSES, draw.randint(2, 6))
        yield random_case(options.seed, index), passes, draw.choice((1, 1, 2))


parser = harness.argument_parser(__doc__)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--count", type=int, default=50)
arguments = parser.parse_args()
failures = 0
with tempfile.TemporaryDirectory() as temporary:
    for trial in trials(arguments):
        if arguments.only not in (None, trial[0].name):
            continue
        try:
            found = problems(*trial, temporary)
        except harness.RunError as error:
            found = [str(error)]
        if found:
            print(f"FAILED {trial[0].name} after {trial[1]}", *found, sep="\n  ", flush=True)
            failures += 1
sys.exit(f"{failures} pipelines failed" if failures else 0)
