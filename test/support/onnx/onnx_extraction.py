"""Extracts a whole model's norms, and runs each function against the nodes it came from."""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx

from support.onnx import onnx_models, onnx_reference
from support.onnx.onnx_reference import Value
from support.running.guarded_buffer import GuardedBuffer
from support.running.runners import CompiledRunner


class Extraction:
    def __init__(self, source):
        """`source` is a model, or the path of one."""
        is_saved = not isinstance(source, onnx.ModelProto)
        model = onnx.load(source) if is_saved else source
        self._opset = onnx_reference.default_opset(model)
        constants = [n for n in model.graph.node if n.op_type in ("Constant", "ConstantOfShape")]
        self._constants = {node.output[0]: node for node in constants}
        self._initializers = {tensor.name: tensor for tensor in model.graph.initializer}
        with tempfile.TemporaryDirectory() as folder:
            path, module = source if is_saved else Path(folder, "m.onnx"), Path(folder, "m.mlir")
            if not is_saved:
                onnx.save(model, path)
            command = ["norm-translate", "--import-onnx", "--extract", path, "-o", module]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            assert done.returncode == 0, done.stderr
            self.remarks = done.stderr
            self.text = module.read_text()
            self._runner = CompiledRunner(module, [])
        self.functions = re.findall(r"func\.func @(\w+)\((.*?)\) ->", self.text)
        self.ops = re.findall(r"= norm\.(\w+)", self.text)

    def weights(self, names):
        weights = {n: Value.of(self._initializers[n]) for n in names if n in self._initializers}
        for node in (self._constants[name] for name in names if name in self._constants):
            weights |= onnx_reference.evaluate([node], self._opset, self.weights(node.input))
        return weights

    @staticmethod
    def random_arguments(arguments, random):
        """For a function's arguments as they are written. A dynamic size is 5."""
        shapes = re.findall(r"tensor<([\d?x]*)xf32>", arguments)
        sizes = [[int(size) for size in shape.replace("?", "5").split("x")] for shape in shapes]
        return [random.standard_normal(shape, np.float32) for shape in sizes]

    def run(self, function, *arrays):
        buffers = [GuardedBuffer(array.shape, np.float32) for array in (*arrays, arrays[0])]
        for buffer, array in zip(buffers, arrays, strict=False):
            buffer.array[...] = array
        self._runner.call(function, buffers)
        return buffers[-1].array.copy()

    def check(self, layers):
        """`layers` has, in the graph's order, each norm's nodes and the shape of its input."""
        random = np.random.default_rng(0)
        for (function, arguments), (nodes, shape) in zip(self.functions, layers, strict=True):
            assert arguments.count("tensor<") == 1, f"{function} lacks its weights: {arguments}"
            x = random.standard_normal(shape, np.float32)
            given = self.weights([name for node in nodes for name in node.input])
            given[nodes[0].input[0]] = Value(x.astype(np.float64), "f32")
            expected = onnx_reference.evaluate(nodes, self._opset, given)[nodes[-1].output[0]]
            problem = onnx_models.mismatch(function, self.run(function, x), expected)
            assert not problem, problem
