# RUN: %{host} %python %s
"""The functions of NumPy arrays against the f64 reference."""

import unittest

import norm_mlir
import numpy as np

from support.cases.case import Case, Tensor
from support.oracles import bounds, reference

rng = np.random.default_rng(0)
X = rng.normal(1000, 1, (3, 4, 5, 6)).astype(np.float32)
NAMES = {"float16": "f16", "float32": "f32", "float64": "f64", "int8": "i8", "uint8": "ui8"}


def normal(*shape):
    return rng.normal(size=shape).astype(np.float32)


class Arrays(unittest.TestCase):
    def check(self, results, op, x, **rest):
        def tensor(value):
            return (
                Tensor(value, NAMES[value.dtype.name]) if isinstance(value, np.ndarray) else value
            )

        results = results if isinstance(results, tuple) else [results]
        rest = {name: tensor(value) for name, value in rest.items()}
        case = Case("", op, tensor(x), output_type=NAMES[results[0].dtype.name], **rest)
        wide = [each.astype(np.float64) for each in results]
        self.assertEqual(bounds.mismatches(case, wide, reference.evaluate(case)), [])

    def test_layouts(self):
        w, b = normal(4), normal(4)
        last = np.moveaxis(np.moveaxis(X, 1, -1).copy(), -1, 1)
        for x in (X, last, X[:1], X[:, ::-1], X[..., ::2], X.astype(">f4"), X[:0]):
            y = norm_mlir.group_norm(x, 2, w, b, activation="silu")
            self.check(y, "group_norm", x, scale=w, bias=b, num_groups=2, activation="silu")
        self.assertEqual(
            norm_mlir.group_norm(last, 2, w, b, activation="silu").strides, last.strides
        )

    def test_axes_and_weights(self):
        w, each = normal(4), normal(3, 1, 1, 6)
        self.check(
            norm_mlir.layer_norm(X, w, axis=1), "layer_norm", X, scale=w[:, None, None], axes=[1]
        )
        self.check(norm_mlir.layer_norm(X, each, each), "layer_norm", X, scale=each, bias=each)
        y = norm_mlir.rms_norm(X, axis=(0, 2), eps=3000, epsilon_at="floor")
        self.check(y, "rms_norm", X, axes=[0, 2], epsilon=3000.0, epsilon_at="floor")
        y = norm_mlir.instance_norm(X, channel_axis=-1, residual=each[0, 0, 0])
        self.check(y, "instance_norm", X, channel_axis=-1, residual=each[0])

    def test_quantization(self):
        half, skip = (X - 1000).astype(np.float16), normal(6)
        results = norm_mlir.rms_norm(half, skip=skip, return_sum=True, dtype=np.int8)
        self.check(results, "rms_norm", half, skip=skip, return_sum=True, sum_type="f32")
        y = norm_mlir.layer_norm([[0.0, 2.0]], dtype="uint8", quant_scale=0.125, zero_point=100)
        self.assertEqual(y.tolist(), [[92, 108]])

    def test_running_values(self):
        mean, variance = np.zeros(4, np.float32), np.ones(4)
        y = norm_mlir.batch_norm(X, mean, variance, training=True, momentum=0.25)
        self.check(y, "batch_norm", X, training=True)
        wide = X.astype(np.float64)
        np.testing.assert_allclose(mean, wide.mean((0, 2, 3)) / 4, 1e-6)
        np.testing.assert_allclose(variance, 0.75 + wide.var((0, 2, 3), ddof=1) / 4, 1e-6)
        self.check(
            norm_mlir.batch_norm(X, mean, variance), "batch_norm", X, mean=mean, variance=variance
        )

    def test_out(self):
        expected, x = norm_mlir.layer_norm(X), X.copy()
        for out in (np.empty_like(X), np.empty_like(X, order="F"), x):
            self.assertIs(norm_mlir.layer_norm(x, out=out), out)
            np.testing.assert_array_equal(out, expected)

    def test_errors(self):
        for kind, message, options in (
            (norm_mlir.Error, "scale", {"weight": normal(5)}),
            (norm_mlir.Error, "axes|axis", {"axis": 4}),
            (norm_mlir.Error, "f16, bf16, f32 or f64", {"weight": np.arange(6)}),
            (norm_mlir.Error, "complex", {"bias": np.ones(6, complex)}),
            (norm_mlir.Error, "needs quant_scale", {"dtype": np.uint8}),
            (ValueError, "out must be float32", {"out": np.empty(X.shape)}),
            (ValueError, "zero_point", {"dtype": np.int8, "quant_scale": 1, "zero_point": 200}),
            (TypeError, "keyword", {"wrt": 0}),
        ):
            with self.subTest(options), self.assertRaisesRegex(kind, message):
                norm_mlir.layer_norm(X, **options)


unittest.main()
