# RUN: %{host} %python %s
"""norm_mlir.compile() and its calls, with NumPy alone."""

import os
import subprocess
import sys
import tempfile
import threading
import tracemalloc
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import norm_mlir
import numpy as np

from support.onnx import onnx_bytes

LAYER = """
func.func @layer(%x: tensor<?x?xf32>, %g: tensor<?xf32>) -> tensor<?x?xf32> {
  %y = norm.layer_norm %x scale(%g) : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}"""
SCALARS = """
func.func @pair(%a: f32, %n: index, %ok: i1, %bytes: tensor<?xi8>)
    -> (tensor<f32>, tensor<?xi8>) {
  cf.assert %ok, "the flag is off"
  %boxed = tensor.from_elements %a : tensor<f32>
  return %boxed, %bytes : tensor<f32>, tensor<?xi8>
}"""
random = np.random.default_rng(0)


def operands(rows, columns):
    x = random.standard_normal((rows, columns), np.float32) + np.float32(1e4)
    return x, random.standard_normal(columns, np.float32)


def check(y, x, scale):
    x = x.astype(float)
    expected = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * scale
    assert y.dtype == np.float32 and y.shape == x.shape
    np.testing.assert_allclose(y, expected, rtol=1e-5, atol=1e-5)


class Sources(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_text_paths_and_bytes(self):
        path = self.folder / "a {layer} é.mlir"
        path.write_text("\ufeff" + LAYER.replace("\n", "\r\n"))
        bytecode = subprocess.check_output(
            ["norm-opt", "--emit-bytecode"], input=LAYER.encode(), env={"PATH": os.environ["PATH"]}
        )
        x, scale = operands(3, 40)
        for source in (LAYER, LAYER.encode(), bytecode, path, str(path)):
            check(norm_mlir.compile(source)(x, scale), x, scale)

    def test_onnx(self):
        x, scale = operands(3, 8)
        graph = onnx_bytes.graph(
            [onnx_bytes.node("LayerNormalization", ["x", "g"], ["y"])],
            [onnx_bytes.value("x", [3, 8])],
            [onnx_bytes.value("y", [3, 8])],
            [onnx_bytes.floats("g", scale)],
        )
        (self.folder / "m.onnx").write_bytes(onnx_bytes.model(graph))
        for source in (self.folder / "m.onnx", onnx_bytes.model(graph)):
            check(norm_mlir.compile(source, optimize=True)(x), x, scale)

    def test_choice_of_function(self):
        self.assertEqual(norm_mlir.compile(LAYER + SCALARS, function="pair").name, "pair")
        self.assertEqual(norm_mlir.compile(LAYER + SCALARS.replace("@pair", "@main")).name, "main")
        with self.assertRaisesRegex(norm_mlir.Error, "give `function`, such as 'layer'"):
            norm_mlir.compile(LAYER + SCALARS)
        with self.assertRaisesRegex(norm_mlir.Error, "absent"):
            norm_mlir.compile(LAYER, function="absent")

    def test_errors(self):
        path = self.folder / "wrong.mlir"
        path.write_text(LAYER.replace("scale(%g)", "scale(%g) {epsilon = -1.0}"))
        with self.assertRaisesRegex(norm_mlir.Error, r"wrong.mlir:3:\d+: error: .*epsilon"):
            norm_mlir.compile(path)
        with self.assertRaises(FileNotFoundError):
            norm_mlir.compile(self.folder / "absent.mlir")
        for source in (b"", b"\xff\xfe\0", "module {}", "func.func @f( {", self.folder):
            with self.subTest(source), self.assertRaisesRegex(norm_mlir.Error, "error"):
                norm_mlir.compile(source)
        with self.assertRaisesRegex(norm_mlir.Error, "threads"):
            norm_mlir.compile(LAYER, threads=-1)

    def test_exit_waits_for_a_compiling_thread(self):
        script = f"""if True:
            import atexit, threading, time
            atexit.register(lambda: print(len(finished)))
            import norm_mlir
            started, finished, compile = threading.Event(), [], norm_mlir._native.compile
            def slowly(*arguments):
                started.set()
                time.sleep(0.2)
                finished.append(compile(*arguments))
                return finished[0]
            norm_mlir._native.compile = slowly
            threading.Thread(target=norm_mlir.compile, args=[{LAYER!r}], daemon=True).start()
            started.wait()"""
        self.assertEqual(subprocess.check_output([sys.executable, "-c", script]), b"1\n")


class Calls(unittest.TestCase):
    layer = norm_mlir.compile(LAYER)

    def test_layouts(self):
        x, scale = operands(6, 20)
        unaligned = np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(x.shape)
        views = x[::2], x[::-1], x[:0], np.asfortranarray(x), np.broadcast_to(x[0], x.shape)
        for view in (*views, unaligned, x.astype(">f4")):
            check(self.layer(view, scale), view, scale)

    def test_dense_arguments_are_not_copied(self):
        x, scale = operands(1000, 1000)
        x.flags.writeable = False
        tracemalloc.start()
        self.layer(x, scale)
        self.assertLess(tracemalloc.get_traced_memory()[1], 1.1 * x.nbytes)
        tracemalloc.stop()

    def test_wrong_arguments(self):
        x, scale = operands(2, 8)
        with self.assertRaisesRegex(TypeError, "layer.* wrong number of arguments: 1"):
            self.layer(x)
        for wrong in (None, "text", x.astype(complex)):
            with self.assertRaisesRegex(TypeError, "argument 0 has elements of"):
                self.layer(wrong, scale)
        for wrong, message in ((x.astype(float), "f64"), (x[0], "rank"), (x[:, :7], "size")):
            with self.assertRaisesRegex(norm_mlir.Error, message):
                self.layer(wrong, scale)

    def test_scalars_and_failure(self):
        pair, data = norm_mlir.compile(SCALARS), np.int8([1, -2])
        with self.assertRaisesRegex(norm_mlir.Error, "the flag is off"):
            pair(1.5, 2, False, data)
        boxed, same = pair(1.5, 2, True, data)
        self.assertEqual((boxed.tolist(), same.tolist()), (1.5, [1, -2]))

    def test_the_gil_is_released(self):
        x, scale = operands(2000, 1000)
        calls, has_run = [], threading.Event()
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        # The caller keeps the GIL unless it gives it up.
        sys.setswitchinterval(1000)

        def call():
            while not has_run.is_set() and len(calls) < 1000:
                calls.append(self.layer(x, scale).shape)

        thread = threading.Thread(target=call)
        thread.start()
        has_run.set()
        thread.join()
        self.assertLess(len(calls), 1000)

    def test_threads_and_fork(self):
        layer, (x, scale) = norm_mlir.compile(LAYER, threads=3), operands(1000, 300)
        with ThreadPoolExecutor(4) as callers:
            for y in callers.map(layer, [x] * 16, [scale] * 16):
                check(y, x, scale)
        if not (child := os.fork()):
            is_right = np.array_equal(layer(x, scale), y)
            os._exit(0 if is_right and len(os.listdir("/proc/self/task")) == 3 else 1)
        self.assertEqual(os.waitpid(child, 0)[1], 0)
        self.assertNotIn("libomp", Path("/proc/self/maps").read_text())


unittest.main()
