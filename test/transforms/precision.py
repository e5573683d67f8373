# RUN: %python %s --seed 1 --count %{cases 10}
"""After --norm-optimize, a norm is within the accuracy table, whether it was raised or not.

The norms are spelled out by hand, or by --convert-norm-to-linalg, and judged by the f64 reference.
"""

import itertools
import re
import subprocess
import sys
import tempfile

import numpy as np

from support.cases.case import Case, Tensor
from support.cases.random_cases import random_case
from support.ir import programs
from support.ir.linalg_program import Program
from support.oracles import bounds, reference
from support.running import harness
from support.running.compiled_functions import join, norm_opt

SHAPE = (3, 12)
ADD, SUB, MUL = "arith.addf", "arith.subf", "arith.mulf"


def inverse_deviation(p, centred, epsilon, element=None):
    variance = p.cast(p.mean(p.map(MUL, centred, centred)), element or centred.element)
    return p.map("math.rsqrt", p.map(ADD, variance, epsilon))


def centred(p, x, element):
    x = p.cast(x, element)
    return p.map(SUB, x, p.mean(x))


def all_in(element):
    def spell(p, x, epsilon):
        d = centred(p, x, element)
        return p.map(MUL, d, inverse_deviation(p, d, epsilon))

    return spell


def f64_variance(p, x, epsilon):
    """As torch-mlir writes it."""
    return p.map(
        MUL, centred(p, x, "f32"), inverse_deviation(p, centred(p, x, "f64"), epsilon, "f32")
    )


def f64_deviation(p, x, epsilon):
    inverse = inverse_deviation(p, centred(p, x, "f64"), epsilon)
    return p.map(MUL, p.cast(centred(p, x, "f64"), "f32"), p.cast(inverse, "f32"))


def two_floats(p, mean):
    high = p.cast(mean, "f32")
    return high, p.cast(p.map(SUB, mean, p.cast(high, "f64")), "f32")


def split_mean(is_fused):
    """What --convert-norm-to-linalg wrote in version 0.1, with or without its fma."""

    def spell(p, x, epsilon):
        wide = p.cast(x, "f64")
        mean = p.mean(wide)
        inverse = p.cast(inverse_deviation(p, p.map(SUB, wide, mean), epsilon), "f32")
        high, low = two_floats(p, mean)
        d, rest = p.map(SUB, x, high), p.map(MUL, p.map("arith.negf", low), inverse)
        return (
            p.map("math.fma", d, inverse, rest)
            if is_fused
            else p.map(ADD, p.map(MUL, d, inverse), rest)
        )

    return spell


def corrected(is_early):
    """The mean of the centred input is what rounding took from the first mean."""

    def spell(p, x, epsilon):
        d = centred(p, x, "f32")
        rest = p.mean(d)
        exact = p.map(SUB, d, rest)
        inverse = inverse_deviation(p, exact, epsilon)
        if is_early:
            return p.map(MUL, exact, inverse)
        return p.map(SUB, p.map(MUL, d, inverse), p.map(MUL, rest, inverse))

    return spell


def given(p, x, epsilon, mean, variance):
    inverse = p.map("math.rsqrt", p.map(ADD, variance, epsilon))
    if mean.element == x.element:
        return p.map(MUL, p.map(SUB, x, mean), inverse)
    high, low = two_floats(p, mean)
    return p.map(SUB, p.map(MUL, p.map(SUB, x, high), inverse), p.map(MUL, low, inverse))


def widened_op(element):
    def spell(p, x, epsilon):
        x = p.cast(x, element)
        text = f"norm.layer_norm {x.name} {{epsilon = {epsilon:e}}} : ($T) -> $T"
        return p.emit(x.shape, text, element)

    return spell


# The mean and the deviation of the data, and epsilon.
USUAL, FAR, HUGE, TINY = (0.5, 1, 1e-5), (1e6, 1, 1e-5), (0, 1e25, 1e-5), (0, 1e-25, 0.0)
FAR_FOR_HALF = (60, 1, 1e-5)
# The spelling, the input's type, the type of the op that it must become, and the data.
SPELLINGS = {
    "f16": (all_in("f16"), "f16", "f16", [USUAL, FAR_FOR_HALF]),
    "f16-in-f32": (all_in("f32"), "f16", "f16", [USUAL, FAR_FOR_HALF]),
    "bf16-in-f32": (all_in("f32"), "bf16", "bf16", [USUAL, FAR_FOR_HALF]),
    "bf16-in-f64": (all_in("f64"), "bf16", "f64", [USUAL, HUGE, TINY]),
    "f32-in-f64": (all_in("f64"), "f32", "f64", [FAR, HUGE, TINY]),
    "f64-deviation": (f64_deviation, "f32", "f64", [FAR, HUGE, TINY]),
    "f64-variance": (f64_variance, "f32", "f32", [USUAL, FAR]),
    "split-mean": (split_mean(False), "f32", None, [FAR]),
    "split-mean-fma": (split_mean(True), "f32", None, [FAR]),
    "corrected-early": (corrected(True), "f32", None, [FAR]),
    "corrected-late": (corrected(False), "f32", None, [FAR]),
    "given-f32": (given, "f32", "f32", [USUAL, FAR]),
    "given-f64": (given, "f32", None, [FAR]),
    "f16-op-in-f32": (widened_op("f32"), "f16", "f16", [USUAL, FAR_FOR_HALF]),
    "bf16-op-in-f32": (widened_op("f32"), "bf16", "bf16", [USUAL]),
    "f32-op-in-f64": (widened_op("f64"), "f32", "f64", [HUGE, TINY]),
}


def spelled_out(seed):
    """Gives a case, its function and the type of the op that it must become."""
    draw = np.random.default_rng(seed)
    for name, (spell, element, op_element, kinds) in SPELLINGS.items():
        for mean, deviation, epsilon in kinds:
            x = Tensor(draw.normal(mean, deviation, SHAPE), element)
            operands = {
                role: Tensor(draw.uniform(-2, 2, SHAPE[1]), element) for role in ("scale", "bias")
            }
            if spell is given:
                operands["mean"] = Tensor(draw.normal(mean, 1, SHAPE[1]), name[-3:])
                operands["variance"] = Tensor(draw.uniform(0.5, 2, SHAPE[1]))
            p = Program("main", element=element)
            value, scale, bias, *statistics = (
                p.input(*tensor.type.shape, element=tensor.type.element)
                for tensor in (x, *operands.values())
            )
            y = spell(p, value, epsilon, *statistics)
            y = p.map(ADD, p.map(MUL, y, p.cast(scale, y.element)), p.cast(bias, y.element))
            case = Case(
                f"{name} at {mean} +- {deviation}", "layer_norm", x, **operands, epsilon=epsilon
            )
            yield case, p.returning(p.cast(y, element)).function(), op_element


def lowered(seed, count):
    draw = np.random.default_rng(seed)
    cases = [random_case(seed, index) for index in range(count)]
    for op, element in itertools.product(("layer_norm", "rms_norm"), ("bf16", "f32", "f64")):
        x = Tensor(draw.normal(60 if element == "bf16" else 1e6, 1, SHAPE), element)
        cases.append(Case(f"lowered {op} of {element}", op, x))
    source = "".join(case.function(f"f{i}") for i, case in enumerate(cases))
    for case, function in zip(cases, norm_opt(source, "--convert-norm-to-linalg"), strict=True):
        yield case, function, None


def unexplained(rows, optimized):
    """A square root of sums that stays needs a remark."""
    for (case, function, _), after in zip(rows, optimized, strict=True):
        if programs.count_reductions(after) and not programs.norm_ops(after):
            command = ["norm-opt", "--norm-raise=remarks"]
            done = subprocess.run(
                command, input=function, capture_output=True, text=True, check=True
            )
            if "remark: not raised" not in done.stderr:
                yield f"{case.name} stays without a remark"


def problems(rows, folder, options):
    before = norm_opt(join([function for _, function, _ in rows], ""))
    after = norm_opt(join(before, ""), "--norm-optimize")
    yield from unexplained(rows, after)
    # Rows that differ only in their data share a function.
    unnamed = [re.sub(r"@\w+", "@f", text, count=1) for text in after]
    distinct = sorted(set(unnamed))
    runner = harness.load(join(distinct, ""), "simd", folder, options)
    for (case, _, op_element), text in zip(rows, unnamed, strict=True):
        found = [re.search(r"x(b?f\d+)>$", op)[1] for op in programs.norm_ops(text)]
        if op_element and (found != [op_element] or programs.count_reductions(text)):
            yield f"{case.name} has ops of {found}, expected one of {op_element}"
        if op_element == case.x.type.element and "linalg." in text:
            yield f"{case.name} has more than its norm op:\n{text}"
        results = runner.run(f"f{distinct.index(text)}", case)
        for mismatch in bounds.mismatches(case, results, reference.evaluate(case)):
            yield f"{case.name}: {mismatch}"


parser = harness.argument_parser(__doc__)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--count", type=int, default=10, help="random ops to lower")
options = parser.parse_args()
rows = [*spelled_out(options.seed), *lowered(options.seed, options.count)]
with tempfile.TemporaryDirectory() as folder:
    found = list(problems(rows, folder, options))
print(f"{len(rows)} programs, {len(found)} problems")
sys.exit("\n".join(found) or None)
