"""Extracts a whole model's norms, and runs each function against the nodes it came from."""

import re
import tempfile
from pathlib import Path

import numpy as np
import onnx

from . import onnx_models, onnx_reference
from .guarded_buffer import GuardedBuffer
from .onnx_reference import Value
from .runners import CompiledRunner, run_tool


class Extraction:
    def __init__(self, model):
        self._opset = onnx_reference.default_opset(model)
        constants = [n for n in model.graph.node if n.op_type in ("Constant", "ConstantOfShape")]
        self._constants = {node.output[0]: node for node in constants}
        self._initializers = {tensor.name: tensor for tensor in model.graph.initializer}
        with tempfile.TemporaryDirectory() as folder:
            source, module = Path(folder, "model.onnx"), Path(folder, "norms.mlir")
            onnx.save(model, source)
            run_tool("norm-translate", "--import-onnx", "--extract", source, "-o", module)
            self.text = module.read_text()
            self._runner = CompiledRunner(module, [])
        self.functions = re.findall(r"func\.func @(\w+)\((.*?)\) ->", self.text)
        self.ops = re.findall(r"= norm\.(\w+)", self.text)

    def _weights(self, names):
        weights = {n: Value.of(self._initializers[n]) for n in names if n in self._initializers}
        for node in (self._constants[name] for name in names if name in self._constants):
            weights |= onnx_reference.evaluate([node], self._opset, self._weights(node.input))
        return weights

    def check(self, layers):
        """`layers` has, in the graph's order, each norm's nodes and the shape of its input."""
        random = np.random.default_rng(0)
        for (function, arguments), (nodes, shape) in zip(self.functions, layers, strict=True):
            assert arguments.count("tensor<") == 1, f"{function} lacks its weights: {arguments}"
            x, y = GuardedBuffer(shape, np.float32), GuardedBuffer(shape, np.float32)
            x.array[...] = random.standard_normal(shape, np.float32)
            self._runner.call(function, [x, y])

            given = self._weights([name for node in nodes for name in node.input])
            given[nodes[0].input[0]] = Value(x.array.astype(np.float64), "f32")
            expected = onnx_reference.evaluate(nodes, self._opset, given)[nodes[-1].output[0]]
            problem = onnx_models.mismatch(function, y.array, expected)
            assert not problem, problem
