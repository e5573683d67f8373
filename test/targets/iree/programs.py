# REQUIRES: full
# RUN: %python %s
"""What IREE does around a dispatch: loops, shared buffers, wrong sizes, and changes of type."""

import tempfile
import unittest
from pathlib import Path

import numpy as np

from support.running import iree_runner
from support.running.runners import RunError, run_tool

LOOP = """
!x = tensor<?x?xf32>
func.func @main(%x: !x, %scale: tensor<?xf32>, %turns: tensor<i32>) -> (!x, !x) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %end = tensor.extract %turns[] : tensor<i32>
  %first = norm.rms_norm %x skip(%x) : (!x, !x) -> !x
  %last = scf.for %i = %c0 to %end step %c1 iter_args(%h = %first) -> !x : i32 {
    %y = norm.rms_norm.into %h scale(%scale) outs(%first) : (!x, tensor<?xf32>, !x) -> !x
    scf.yield %y : !x
  }
  return %first, %last : !x, !x
}
"""
CONSTANT = """
func.func @main() -> tensor<3xf32> {
  %x = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %y = norm.rms_norm %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}
"""
HALF = """
func.func @main(%x: tensor<4x8xbf16>) -> tensor<4x8xbf16> {
  %y = norm.rms_norm %x : (tensor<4x8xbf16>) -> tensor<4x8xbf16>
  return %y : tensor<4x8xbf16>
}
"""


def load(text, *flags, options=""):
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "module.mlir")
        module.write_text(text)
        run_tool("norm-opt", module, f"--convert-norm-to-iree={options}", "-o", module)
        return iree_runner.load(module, *flags)


def rms(x):
    return x / np.sqrt(np.square(x, dtype=np.float64).mean(-1, keepdims=True) + 1e-5)


class Programs(unittest.TestCase):
    loop = load(LOOP)

    def test_a_loop_leaves_what_is_read_later(self):
        for shape in ((3, 10), (700, 1001), (1, 400000)):
            x = np.random.default_rng(0).standard_normal(shape, np.float32)
            scale = np.linspace(0.5, 1.5, shape[1], dtype=np.float32)
            first, last = self.loop.main(x, scale, np.array(2, np.int32))
            np.testing.assert_allclose(first.to_host(), rms(2 * x), 1e-5, 1e-5)
            expected = rms(rms(rms(2 * x)) * scale) * scale
            np.testing.assert_allclose(last.to_host(), expected, 1e-5, 1e-5)

    def test_a_norm_of_a_constant(self):
        """IREE evaluates what it can as it compiles."""
        found = load(CONSTANT, "--iree-opt-level=O3", "--iree-llvmcpu-target-cpu=host").main()
        np.testing.assert_allclose(found.to_host(), rms(np.array([1, 2, 3])), 1e-5)

    def test_an_empty_batch(self):
        x, scale = np.ones((0, 5), np.float32), np.ones(5, np.float32)
        self.assertEqual(self.loop.main(x, scale, np.array(1, np.int32))[1].shape, [0, 5])

    def test_a_wrong_size_is_an_error(self):
        x, scale = np.ones((3, 5), np.float32), np.ones(4, np.float32)
        with self.assertRaisesRegex(RuntimeError, "scale"):
            self.loop.main(x, scale, np.array(1, np.int32))

    def test_a_changed_type_is_an_error(self):
        with self.assertRaisesRegex(RunError, "tensor.bitcast"):
            load(HALF, "--iree-input-promote-bf16-to-f32", "--iree-llvmcpu-target-cpu=host")

    def test_another_architecture_is_an_error(self):
        with self.assertRaisesRegex(RunError, "undefined symbol: _mlir_ciface_norm_kernel"):
            load(HALF, options="target=aarch64-linux-gnu")


unittest.main()
