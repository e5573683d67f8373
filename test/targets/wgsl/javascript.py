# REQUIRES: full
# RUN: %python %s
"""norm.js in headless Chromium: results against f64, exact rounding, and bad calls."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

from support.cases.case import Case, Tensor
from support.cases.element_types import round_to, unit_in_last_place
from support.oracles import bounds, reference
from support.running.browser import visit
from support.running.runners import run_tool

HERE = Path(__file__).parent
random = np.random.default_rng(0)


def normal(*shape, element="f32", dynamic=(), mean=0):
    return Tensor(mean + random.standard_normal(shape), element, dynamic)


def accuracy_cases():
    for element, length in ("f16", 37), ("bf16", 40):
        x, skip = (normal(5, length, element=element, dynamic=[0, 1]) for _ in range(2))
        scale = normal(length, element=element, dynamic=[0])
        options = {"skip": skip, "return_sum": True, "activation": "gelu", "statistics": True}
        yield Case(f"{element} skip", "layer_norm", x, scale=scale, **options)
    yield Case("split", "layer_norm", normal(2, 40_000, mean=100), statistics=True)
    yield Case("empty", "rms_norm", normal(0, 8, dynamic=[0]))
    yield Case("rms", "rms_norm", normal(70, 3, element="bf16"), activation="gelu_tanh")
    running = {"mean": normal(6), "variance": normal(6, mean=5), "statistics": True}
    yield Case("training", "batch_norm", normal(9000, 6), training=True, **running)
    last = {"channel_axis": -1, "residual": normal(2, 9, 16), "activation": "relu"}
    yield Case("group", "group_norm", normal(2, 9, 16, element="f16"), num_groups=2, **last)
    poisoned = random.standard_normal((3, 2, 12))
    poisoned[1, 0, 5] = np.nan
    yield Case("NaN", "instance_norm", poisoned)


def rounding_cases():
    """Adding an f32 bias to zero leaves only the rounding of the store."""
    for element, smallest, largest in ("f16", 2.0**-24, 65504), ("bf16", 2.0**-126, 255 * 2.0**120):
        exact = round_to([smallest, 2 * smallest, 2.0**-14, 1, 1.01, 1.02, 1.999, largest], element)
        offsets = np.outer([0, 0.499, 0.5, 0.501], unit_in_last_place(exact, element))
        values = np.concatenate([(exact + offsets).ravel(), [np.inf, np.nan]])
        for bias in np.concatenate([values, -values]), np.append(values, 0):
            zeros = Tensor(np.zeros_like(bias), element)
            yield Case(f"rounding to {element}", "scale_shift", zeros, bias=bias)


def as_json(values, element="f32"):
    values = np.asarray(values, float)
    words = [str(value).replace("inf", "Infinity") for value in values.ravel().tolist()]
    return {"type": element, "shape": values.shape, "values": words}


def judged_by_reference(case):
    expected = reference.evaluate(case)
    return lambda results: bounds.mismatches(case, results, expected, bounds.WEBGPU_BOUND)


def judged_by_values(*expected, bound=0):
    def judge(results):
        pairs = zip(results, expected, strict=True)
        found = [bounds.describe_mismatch("result", a, np.array(b), bound) for a, b in pairs]
        return [message for message in found if message]

    return judge


def run(source, calls):
    with tempfile.TemporaryDirectory() as temporary:
        site = Path(temporary)
        shutil.copy(HERE.parents[2] / "docs" / "examples" / "webgpu" / "norm.js", site)
        shutil.copy(HERE / "Inputs" / "calls.html", site)
        (site / "calls.json").write_text(json.dumps(calls))
        (site / "module.mlir").write_text(source)
        outputs = "-o", site / "module.wgsl", "--manifest", site / "module.json"
        run_tool("norm-translate", "--mlir-to-wgsl", site / "module.mlir", *outputs)
        return visit(site, "calls.html")


def call(name, *inputs, **options):
    return {"name": name, "inputs": [as_json(values) for values in inputs], **options}


def call_of(case, name):
    inputs = [as_json(tensor.values, tensor.type.element) for tensor in case.operands.values()]
    return {"name": name, "inputs": inputs}


def problems_of(outcome, judge):
    """`judge` is a function of the results, or the text that the error must hold."""
    if isinstance(judge, str):
        return [] if judge in outcome else [f"expected the error '{judge}', got {outcome}"]
    if isinstance(outcome, str):
        return [outcome]
    return judge([np.array(each["values"], float).reshape(each["shape"]) for each in outcome])


def main():
    row = [[3, -3, 3, -3]]
    chained = judged_by_values([[1.5, -1.5, 3.5, -3.5]], row, [1, 2, 3, 4], bound=1e-5)
    checks = [
        (call('a "chain" </script>', np.reshape(row, (1, 2, 2))), chained),
        (call("square", [1, 2, 3], twice=True), judged_by_values([1, 16, 81])),
        (call("pairs", [3, -3, 2, 2], [0, 0]), judged_by_values([1, -1, 1, 1], bound=1e-5)),
        (call("pairs", [1, 2, 3], [0]), "a reshape must keep the number of elements"),
        (call("cube", [1, 2, 3]), "there is no function cube"),
        (call("square"), "takes 1 arguments, not 0"),
        (call("square", [1, 2]), "has shape [2], but must have [3]"),
        ({"name": "square", "inputs": [as_json([1, 2, 3], "f16")]}, "must be a Float32Array"),
        ({"name": "square", "inputs": [{**as_json([1]), "shape": [3]}]}, "has 1 elements"),
        (call("scale", [[1, 2]], [1, 2, 3]), "the arguments' sizes fail an assertion"),
        (call("variance", np.zeros((2**26, 0))), "is 268435456, but the limit is 134217728"),
    ]
    source = (HERE / "Inputs" / "programs.mlir").read_text()
    judged = [(case, judged_by_reference(case)) for case in accuracy_cases()]
    for case in rounding_cases():
        rounded = round_to(case.operands["bias"].values, case.x.type.element)
        judged.append((case, judged_by_values(rounded)))
    for index, (case, judge) in enumerate(judged):
        name = f"{case.name} {index}"
        source += case.function(f'"{name}"')
        checks.append((call_of(case, name), judge))

    outcomes = run(source, [each for each, _ in checks])
    problems = [
        f"{each['name']}: {problem}"
        for (each, judge), outcome in zip(checks, outcomes, strict=True)
        for problem in problems_of(outcome, judge)
    ]
    print(f"{len(checks)} calls")
    sys.exit("\n".join(problems) or 0)


main()
