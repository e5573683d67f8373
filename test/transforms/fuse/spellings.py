# RUN: %python %s --seed 1 --count %{cases 45}
"""Gates, activations and casts fuse in any spelling, near misses don't, and values stay."""

import argparse
import ast
import random
import re
import sys
import tempfile
from pathlib import Path

import numpy as np

from support.ir.linalg_program import Program, module_text, run_all
from support.oracles.bounds import describe_mismatch
from support.running.runners import run_tool

# Times 1 + |y|. The unfused program rounds after each step.
TOLERANCE = {"f16": 4e-3, "bf16": 3e-2, "f32": 1e-5, "f64": 1e-12}
SHAPE = (3, 8)
SPECIAL = [np.nan, np.inf, -40, -3, -2.5, 0, 1, 3, 4, 5.5, 6, 6.5, 40]

# In these formulas, `a if b < c else d` is a select, and its `<` is false for NaN.
SPELLINGS = {
    "relu": ["max(x, 0)", "0 if x < 0 else x"],
    "relu6": [
        "min(max(x, 0), 6)",
        "max(0, min(6, x))",
        "0 if x < 0 else (6 if x > 6 else x)",
        "6 * min(max(x * 0.5, 0), 3) / 3",
    ],
    "hardswish": [
        "x * min(max(x + 3, 0), 6) / 6",
        "min(max(x * (1 / 6) + 0.5, 0), 1) * x",
        "x * (max(min(x, 3), -3) + 3) * (1 / 6)",
        "0 if x <= -3 else (x if x >= 3 else x * (x + 3) / 6)",
    ],
    "sigmoid": ["1 / (1 + exp(-x))", "1 / (exp(x * -1) + 1)", "tanh(x * 0.5) * 0.5 + 0.5"],
    "silu": ["x / (1 + exp(-x))", "1 / (1 + exp(-x)) * x"],
    "leaky_relu": [
        "x if x > 0 else x * 0.25",
        "max(x, x * 0.125)",
        "max(x, 0) + min(x, 0) * 0.5",
        "max(x, 0) - max(-x, 0) * 0.25",
        "x * (2 if x < 0 else 1)",
    ],
}
NEAR_MISSES = [
    "min(max(x, 0), 6.125)",
    "min(max(x, 0.125), 6)",
    "minnum(maxnum(x, 0), 6)",
    "x if x > 0 else 0",
    "0 if x < 0 else (6 if x > 5 else x)",
    "0 if x < 0 else (x if x < 6 else (6 if x > 6 else 7))",
    "max(x, 0) - max(x - 6, 0)",
    "x * min(max(x + 3.0625, 0), 6) / 6",
    "x * min(max(x + 3, 0), 6.125) / 6",
    "x * min(max(x * 0.1875 + 0.5, 0), 1)",
    "1 / (1.125 + exp(-x))",
    "x / (1 + exp(x * -1.125))",
    "x if x > 1 else x * 0.25",
    "x if x > 0 else x * 0.25 + 1",
    "maxnum(x, 0) + minnum(x, 0) * 0.5",
]
_OPS = {
    ast.Add: "arith.addf",
    ast.Sub: "arith.subf",
    ast.Mult: "arith.mulf",
    ast.Div: "arith.divf",
    ast.USub: "arith.negf",
    ast.Lt: "olt",
    ast.LtE: "ole",
    ast.Gt: "ogt",
    ast.GtE: "oge",
    "max": "arith.maximumf",
    "min": "arith.minimumf",
    "maxnum": "arith.maxnumf",
    "minnum": "arith.minnumf",
    "exp": "math.exp",
    "tanh": "math.tanh",
}


def steps_of(node, emit, constant, names):
    """Gives a formula's value. `emit` takes an op, and then its operands."""

    def each(*nodes):
        return [steps_of(child, emit, constant, names) for child in nodes]

    if not any(isinstance(child, ast.Name) for child in ast.walk(node)):
        return constant(eval(ast.unparse(node)))
    match node:
        case ast.Name():
            return names[node.id]
        case ast.BinOp():
            return emit(_OPS[type(node.op)], *each(node.left, node.right))
        case ast.UnaryOp():
            return emit(_OPS[type(node.op)], *each(node.operand))
        case ast.Call():
            return emit(_OPS[node.func.id], *each(*node.args))
    test = node.test
    sides = each(test.left, test.comparators[0])
    condition = emit(f"arith.cmpf {_OPS[type(test.ops[0])]},", *sides)
    return emit("arith.select", condition, *each(node.body, node.orelse))


def spell(p, formula, style, **names):
    """As one generic, or as an op on tensors for each step."""
    tree = ast.parse(formula, mode="eval").body
    element = names["x"].element
    if style == "body":
        steps = []

        def step(op, *operands):
            steps.append(f"{op} {', '.join(operands)}")
            return f"%s{len(steps) - 1}"

        arguments = dict(zip(names, ["%a", "%b", "%c"], strict=False))
        steps_of(tree, step, lambda number: step(f"arith.constant {number:.17e}"), arguments)
        return p.generic(list(names.values()), p.empty(names["x"].shape, element), steps)
    shape, tensor = names["x"].shape, names["x"].type

    def emit(op, *operands):
        types = f"{operands[0].type}, {tensor}" if op == "arith.select" else tensor
        text = f"{op} {', '.join(value.name for value in operands)} : {types}"
        return p.emit(shape, text, "i1" if "cmpf" in op else element)

    def constant(number):
        return p.emit(shape, f"arith.constant dense<{number:.17e}> : $T", element)

    return steps_of(tree, emit, constant, names)


def norm(p, op, x, **operands):
    named = " ".join(f"{role}({value.name})" for role, value in operands.items())
    types = ", ".join(value.type for value in [x, *operands.values()])
    return p.emit(x.shape, f"norm.{op} {x.name} {named} : ({types}) -> $T", x.element)


def activations():
    """`left` has words that the op's line must have, and then how many other ops may stay."""
    rows = [(name, formula) for name, formulas in SPELLINGS.items() for formula in formulas]
    for index, (name, formula) in enumerate(rows + [(None, miss) for miss in NEAR_MISSES]):
        for style in ("body", "tensors"):
            element = ("f32", "bf16", "f64")[(index + (style == "body")) % 3]
            p = Program(f"activation{index}_{style}", ([f'"{name}"'], 0) if name else None, element)
            x = norm(p, "scale_shift", p.input(len(SPECIAL), data=SPECIAL))
            yield p.returning(spell(p, formula, style, x=x))


def random_layer(seed, index):
    draw = random.Random(f"{seed} {index}")
    element = draw.choice(["f32", "f32", "f16", "bf16", "f64"])
    wide = "f64" if element == "f64" else "f32"
    style = draw.choice(["body", "tensors"])
    p = Program(f"layer{index}", element=element)
    words = []

    def source(*shape):
        return p.cast(p.input(*shape, element=draw.choice([element, wide])), wide)

    def activate(x, attribute, names):
        name = draw.choice(names)
        words.append(f'{attribute} = "{name}"')
        return spell(p, draw.choice(SPELLINGS[name]), style, x=x)

    def gate(x):
        words.append("gate(")
        z = source(*SHAPE)
        kind = draw.randrange(4)
        if kind == 0:
            words.append('gate_activation = "silu"')
            return spell(p, "x * z * (1 / (1 + exp(-z)))", style, x=x, z=z)
        # An op has only one negative slope.
        names = [name for name in SPELLINGS if name != "leaky_relu"]
        terms = [x, activate(z, "gate_activation", names) if kind > 1 else z]
        return p.map("arith.mulf", *draw.sample(terms, 2))

    gate_at = draw.choice(["input", "output", None])
    s = source(*SHAPE)
    if gate_at == "input":
        words.append('gate_at = "input"')
        s = gate(s)
    has_skip = draw.random() < 0.5
    if has_skip:
        words.append("skip(")
        s = p.map("arith.addf", *draw.sample([s, source(*draw.choice([SHAPE, SHAPE[1:]]))], 2))
    y = norm(p, draw.choice(["layer_norm", "rms_norm"]), s, scale=source(SHAPE[1]))
    if draw.random() < 0.5:
        y = activate(y, "{activation", list(SPELLINGS))
    if gate_at == "output":
        y = gate(y)
    y = p.cast(y, draw.choice([element, wide]))
    p.left = (words, 0)
    if has_skip and draw.random() < 0.5:
        p.left = ([*words, "return_sum"], 1 + (y.element != wide))
        y = p.map("arith.subf", y, p.cast(s, y.element))
    return p.returning(y)


def shared_steps():
    """A step that has another user is not computed twice."""
    p = Program("shared_gate", (["gate("], 5))
    g = spell(p, "x / (1 + exp(-x))", "tensors", x=p.input(*SHAPE))
    y = p.map("arith.mulf", norm(p, "rms_norm", p.input(*SHAPE), scale=p.input(SHAPE[1])), g)
    yield p.returning(p.map("arith.subf", y, g))
    p = Program("shared_product", (["skip("], 2))
    product = p.map("arith.mulf", p.input(*SHAPE), p.input(*SHAPE))
    y = norm(p, "layer_norm", p.map("arith.addf", product, p.input(*SHAPE)))
    yield p.returning(p.map("arith.subf", y, product))
    p = Program("two_slopes", (["gate(", "2.500000e-01"], 1))
    y = spell(p, "max(x, x * 0.25)", "body", x=norm(p, "rms_norm", p.input(*SHAPE)))
    g = spell(p, "max(x, x * 0.5)", "body", x=p.input(*SHAPE))
    yield p.returning(p.map("arith.mulf", y, g))
    p = Program("skip_that_is_rounded", (["skip("], 1))
    skip = p.cast(p.cast(p.input(*SHAPE), "bf16"), "f32")
    x = p.cast(p.input(*SHAPE, element="bf16"), "f32")
    yield p.returning(norm(p, "layer_norm", p.map("arith.addf", x, skip)))
    p = Program("one_plus_weight", (["tensor<8xf32>"], 0))
    weight = p.cast(p.constant(np.linspace(-0.01, 0.01, 8), element="bf16"), "f32")
    yield p.returning(norm(p, "rms_norm", p.input(*SHAPE), scale=p.map("arith.addf", weight, 1)))


def distributed_factors():
    for name, shape, left in [("row", SHAPE[1:], (["scale("], 1)), ("full", SHAPE, None)]:
        p = Program(f"y_plus_y_times_{name}", left)
        y = norm(p, "layer_norm", p.input(*SHAPE))
        yield p.returning(p.map("arith.addf", y, p.map("arith.mulf", y, p.input(*shape))))
    p = Program("y_plus_y_times_constant", (["scale("], 0))
    y = norm(p, "rms_norm", p.input(*SHAPE))
    yield p.returning(p.map("arith.addf", p.map("arith.mulf", y, p.random(SHAPE[1])), y))


def running_values():
    """Each returns the sum of the output, the new mean and the new variance."""
    # The weights of the old mean, the batch's mean, the old variance and the batch's variance.
    rows = [
        ((0.75, 0.25, 0.75, 0.25), "momentum = 7.5"),
        ((0.75, 0.25, 0.75, 0.25 * 8 / 7), "unbiased"),
        ((0.75, 0.25, 0.75, 0.25 * 8 / 6), None),
        ((0.75, 0.25, 0.5, 0.5), None),
        ((0.5, 0.25, 0.5, 0.25), None),
    ]
    for index, (weights, word) in enumerate(rows):
        p = Program(f"running{index}", ([word], 3) if word else None)
        x = p.input(*SHAPE)
        text = f"norm.batch_norm {x.name} {{channel_axis = 0, training = true}} : ($T) -> $T"
        olds = [p.input(SHAPE[0]) for _ in range(2)]
        mean = p.mean(x)
        centred = p.map("arith.subf", x, mean)
        updated = []
        for i, statistic in enumerate([mean, p.mean(p.map("arith.mulf", centred, centred))]):
            batch = p.map(
                "arith.mulf", p.reshape(statistic, [[0, 1]], SHAPE[:1]), weights[2 * i + 1]
            )
            updated.append(p.map("arith.addf", batch, p.map("arith.mulf", olds[i], weights[2 * i])))
        y = p.transpose(p.emit(SHAPE, text), [1, 0])
        yield p.returning(p.map("arith.addf", p.map("arith.addf", y, updated[0]), updated[1]))


def structure_problems(p, body):
    (op,) = re.findall(r"= norm\..*", body)
    others = re.findall(r"= linalg\.|= (?:math|arith)\.(?!constant).*tensor<", body)
    if p.left is None:
        # The first steps of a near miss may be an activation of their own.
        if not others or "mean(" in op:
            yield f"{p.name} was fused:\n{body}"
    elif any(word not in op for word in p.left[0]) or len(others) != p.left[1]:
        yield f"{p.name} should have {p.left[0]} and {p.left[1]} other ops:\n{body}"


def problems(programs, folder):
    written, fused = folder / "written.mlir", folder / "fused.mlir"
    written.write_text(module_text(programs))
    run_tool("norm-opt", written, "--norm-optimize", "-o", fused)
    bodies = fused.read_text().split("func.func")[1:]
    results = zip(run_all(programs, written), run_all(programs, fused), strict=True)
    for p, body, (expected, actual) in zip(programs, bodies, results, strict=True):
        yield from structure_problems(p, body)
        bound = TOLERANCE[p.result.element] * (1 + np.abs(expected))
        yield describe_mismatch(p.name, actual, expected, bound)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--count", type=int, default=45, help="random layers")
options = parser.parse_args()
cases = [*activations(), *shared_steps(), *distributed_factors(), *running_values()]
cases += [random_layer(options.seed, index) for index in range(options.count)]
with tempfile.TemporaryDirectory() as folder:
    found = list(filter(None, problems(cases, Path(folder))))
sys.exit("\n".join(found) or None)
