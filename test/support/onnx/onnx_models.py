"""Builds small ONNX models, runs them with norm-run, and judges them by the f64 reference."""

import itertools
import sys
import tempfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from support.cases.element_types import arithmetic_type, round_to, unit_in_last_place
from support.onnx import onnx_reference
from support.onnx.onnx_reference import DATA_TYPES, Value
from support.oracles import bounds
from support.running.runners import RunError, run_tool

RUNTIME_DOMAIN = "com.microsoft"
_RUNTIME_OPS = ("SkipLayerNormalization", "SkipSimplifiedLayerNormalization", "GroupNorm")
_RUNTIME_OPS += ("SkipGroupNorm",)


@dataclass
class Model:
    """A graph with its input data. Its outputs are the values that no node reads."""

    name: str
    opset: int
    nodes: list = field(default_factory=list)
    inputs: dict = field(default_factory=dict)
    weights: dict = field(default_factory=dict)
    dynamic_axes: dict = field(default_factory=dict)

    def __post_init__(self):
        self.name = f"{self.name} in opset {self.opset}"
        self.random = np.random.default_rng(zlib.crc32(self.name.encode()))
        self._numbers = itertools.count()

    def _fresh(self, role):
        return f"{self.name}/{role}{next(self._numbers)}"

    def _value(self, values, element):
        if isinstance(values, tuple):
            values = self.random.normal(0.5, 1, values)
        return Value(round_to(values, "f64" if element.startswith("i") else element), element)

    def input(self, values, element="f32", dynamic=()):
        """`values` is the data, or a tuple for random data of that shape."""
        name = self._fresh("input")
        self.inputs[name], self.dynamic_axes[name] = self._value(values, element), dynamic
        return name

    def weight(self, values, element="f32"):
        name = self._fresh("weight")
        self.weights[name] = self._value(values, element)
        return name

    def node(self, op, *inputs, outputs="y", **attributes):
        """`outputs` has a character for each, `-` for an empty name. Gives the first."""
        names = ["" if letter == "-" else self._fresh(f"{op}.{letter}") for letter in outputs]
        domain = RUNTIME_DOMAIN if op in _RUNTIME_OPS else ""
        node = helper.make_node(op, inputs, names, self._fresh(op), domain=domain, **attributes)
        self.nodes.append(node)
        return names[0]

    def expected(self):
        known = onnx_reference.evaluate(self.nodes, self.opset, self.inputs | self.weights)
        read = {name for node in self.nodes for name in node.input} | {""}
        return {name: known[name] for n in self.nodes for name in n.output if name not in read}


def _value_info(name, value, dynamic):
    shape = [f"{name}.{i}" if i in dynamic else n for i, n in enumerate(value.values.shape)]
    return helper.make_tensor_value_info(name, DATA_TYPES[value.element], shape)


def save(models, path):
    """Writes models of one opset side by side in one graph, with no intermediate shapes."""
    graph = helper.make_graph([], "models", [], [])
    for model in models:
        graph.node.extend(model.nodes)
        for name, value in model.inputs.items():
            graph.input.append(_value_info(name, value, model.dynamic_axes[name]))
        for name, value in model.weights.items():
            graph.initializer.append(numpy_helper.from_array(value.stored(), name))
        dynamic = {axis for axes in model.dynamic_axes.values() for axis in axes}
        for name, value in model.expected().items():
            long_axes = {i for i, n in enumerate(value.values.shape) if n != 1}
            graph.output.append(_value_info(name, value, dynamic & long_axes))
    opsets = [helper.make_opsetid("", models[0].opset), helper.make_opsetid(RUNTIME_DOMAIN, 1)]
    onnx.save(helper.make_model(graph, opset_imports=opsets), path)


def _as_npy(value):
    # .npy has no bf16, and norm-run writes and reads it as f32.
    return value.values.astype(np.float32) if value.element == "bf16" else value.stored()


def run(program, inputs, result_count, *flags):
    with tempfile.TemporaryDirectory() as folder:
        files = []
        for index, value in enumerate(inputs):
            np.save(f"{folder}/input{index}.npy", _as_npy(value))
            files += ["--input", f"{folder}/input{index}.npy"]
        outputs = [f"{folder}/output{index}.npy" for index in range(result_count)]
        files += [word for output in outputs for word in ("--output", output)]
        run_tool("norm-run", program, *files, *flags)
        return [np.load(output) for output in outputs]


def mismatch(name, actual, expected):
    """Gives None where `actual` has the right type, and is within the accuracy table."""
    if actual.dtype != _as_npy(expected).dtype:
        return f"{name} is {actual.dtype}, expected {expected.element}"
    bound = bounds.RELATIVE_BOUND[arithmetic_type(expected.element)] * (1 + np.abs(expected.values))
    if expected.element in ("f16", "bf16"):
        bound = bound + unit_in_last_place(expected.values, expected.element)
    return bounds.describe_mismatch(name, actual.astype(np.float64), expected.values, bound)


def problems(models, program):
    """Lists how `program`, which was made from `models`, misses the reference."""
    inputs = [value for model in models for value in model.inputs.values()]
    expected = [output for model in models for output in model.expected().items()]
    results = zip(expected, run(program, inputs, len(expected)), strict=True)
    return list(filter(None, (mismatch(name, got, value) for (name, value), got in results)))


def _problems_together(models, path):
    save(models, path)
    try:
        return problems(models, path)
    except RunError as error:
        if len(models) == 1:
            return [f"{models[0].name}: {str(error).splitlines()[1:3] or error}"]
        halves = models[: len(models) // 2], models[len(models) // 2 :]
        return [p for half in halves for p in _problems_together(half, path)] or [str(error)]


def finish(count, found):
    print(*found, f"{count} models, {len(found)} problems", sep="\n")
    sys.exit(1 if found or not count else 0)


def check(*groups):
    """Runs the models whose names hold the command line's words, and exits with the verdict."""
    models = [m for m in itertools.chain(*groups) if all(word in m.name for word in sys.argv[1:])]
    found = []
    with tempfile.TemporaryDirectory() as folder:
        # One run for each opset is much faster than one for each model.
        for opset in sorted({model.opset for model in models}):
            batch = [model for model in models if model.opset == opset]
            found += _problems_together(batch, Path(folder, "model.onnx"))
    finish(len(models), found)
