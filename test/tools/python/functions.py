# REQUIRES: full
# RUN: %python %s
# RUN: %bench_python %s
"""The functions of norm_mlir.torch against PyTorch's ops and its autograd in f64."""

import random
import unittest
from contextlib import nullcontext
from functools import partial
from itertools import product

import norm_mlir
import norm_mlir.torch as ours
import torch
import torch.nn.functional as F
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.overrides import BaseTorchFunctionMode

from support.frameworks.torch_checks import assert_same, freed, kernel_calls, negated

torch.manual_seed(0)
ACTIVATIONS = {
    None: lambda x: x,
    "relu": F.relu,
    "relu6": F.relu6,
    "hardswish": F.hardswish,
    "sigmoid": torch.sigmoid,
    "silu": F.silu,
    "gelu": F.gelu,
    "gelu_tanh": lambda x: F.gelu(x, approximate="tanh"),
    "leaky_relu": lambda x: F.leaky_relu(x, 0.2),
}
# Each takes a module, and has 6 channels and rows of 6.
NORMS = {
    "layer": lambda m, x, w, b, **k: m.layer_norm(x, (6,), w, b, **k),
    "rms": lambda m, x, w, b, **k: m.rms_norm(x, (6,), w, 1e-6, **k),
    "group": lambda m, x, w, b, **k: m.group_norm(x, 2, w, b, **k),
    "instance": lambda m, x, w, b, **k: m.instance_norm(x, weight=w, bias=b, **k),
    "batch": lambda m, x, w, b, **k: m.batch_norm(x, None, None, w, b, True, **k),
    "given": lambda m, x, w, b, **k: m.batch_norm(
        x, torch.arange(6).to(w.dtype), torch.arange(1, 7).to(w.dtype), w, b, **k
    ),
}


def spelled_out(norm, x, w, b, skip=0, residual=0, gate=None, **options):
    g = 1 if gate is None else ACTIVATIONS[options["gate_activation"]](gate)
    before, after = (g, 1) if options.get("gate_at") == "input" else (1, g)
    s = x * before + skip
    y = ACTIVATIONS[options["activation"]](norm(F, s, w, b) + residual) * after
    return (y, s) if options.get("return_sum") else y


def with_gradients(compute, tensors):
    leaves = {name: t.detach().requires_grad_() for name, t in tensors.items()}
    results = compute(**leaves)
    results = results if isinstance(results, tuple) else (results,)
    torch.manual_seed(1)
    grads = [torch.randn(r.shape).bfloat16().to(r.dtype) for r in results]
    return [*results, *torch.autograd.grad(results, [*leaves.values()], grads, allow_unused=True)]


class Values(unittest.TestCase):
    def check_random_layer(self, norm, draw):
        dtype = draw.choice([torch.float32] * 3 + [torch.float64, torch.bfloat16, torch.float16])
        layout = draw.choice([torch.contiguous_format, torch.channels_last])
        layout = torch.contiguous_format if norm is NORMS["rms"] else layout
        extra = [name for name in ("skip", "residual", "gate") if draw.random() < 0.5]
        tensors = {name: torch.randn(3, 6, 5, 6, dtype=dtype) for name in ["x", *extra]}
        tensors["x"] = tensors["x"].contiguous(memory_format=layout)
        tensors |= {
            name: torch.randn(6, dtype=draw.choice([dtype, torch.float32])) for name in "wb"
        }
        # In a half type, the rounding of the sum could move a value across a kink.
        names = [*ACTIVATIONS] if dtype.itemsize > 2 else [None, "silu", "gelu"]
        options = {"activation": draw.choice(names), "negative_slope": 0.2}
        if "gate" in extra:
            options["gate_at"] = draw.choice(["input", "output"])
            options["gate_activation"] = draw.choice(names)
        options["return_sum"] = "skip" in extra and draw.random() < 0.5

        exact = {name: t.double().contiguous() for name, t in tensors.items()}
        expected = with_gradients(lambda **t: spelled_out(norm, **t, **options), exact)

        def compute(x, w, b, **rest):
            return norm(ours, x, w, b, **rest, **options)

        with kernel_calls() as layers:
            actual = with_gradients(compute, tensors)
        self.assertEqual(len(layers), 2)
        self.assertEqual(actual[0].dtype, dtype)
        # A mode sends the call to PyTorch's ops.
        with BaseTorchFunctionMode(), kernel_calls() as layers:
            fallback = with_gradients(compute, tensors)
        self.assertEqual(layers, [])
        for own, other, right in zip(actual, fallback, expected, strict=True):
            if right is not None:
                self.assertEqual(own.dtype, other.dtype)
                for found in (own, other):
                    tolerance = 3e-2 if dtype.itemsize == 2 else 1e-5
                    assert_same(found.double().contiguous(), right.contiguous(), tolerance)

    def test_random_layers(self):
        for name, norm in NORMS.items():
            for seed in range(4):
                with self.subTest(name, seed=seed):
                    self.check_random_layer(norm, random.Random(f"{name} {seed}"))

    def test_plain_layers_keep_type_and_layout(self):
        x, w, b = torch.randn(3, 6, 5, 12), torch.randn(6), torch.randn(6)
        dense = x[..., :6].contiguous()
        last = dense.contiguous(memory_format=torch.channels_last)
        views = dense, last, x[..., ::2], x[..., 6:], dense.transpose(0, 2), dense[:, :, 0]
        for name, norm in NORMS.items():
            for view in (*views, dense[:1].expand(3, -1, -1, -1), dense[:0]):
                if view.numel() or name != "instance":
                    with self.subTest(name, strides=view.stride()):
                        expected = norm(F, view, w, b)
                        if name == "instance" and view is last:
                            expected = expected.contiguous(memory_format=torch.channels_last)
                        assert_same(norm(ours, view, w, b), expected)

    def test_autocast(self):
        x, w, b = torch.randn(3, 6, 5, 6), torch.randn(6), torch.randn(6)
        for name, norm in NORMS.items():
            with self.subTest(name), torch.autocast("cpu"):
                assert_same(norm(ours, x.bfloat16(), w, b), norm(F, x.bfloat16(), w, b))

    def test_large_mean(self):
        x, w, b = torch.randn(3, 6, 5, 6) + 1e5, torch.randn(6), torch.randn(6)
        for name in ("layer", "group", "instance", "batch"):
            expected = NORMS[name](F, x.double(), w.double(), b.double())
            assert_same(NORMS[name](ours, x, w, b), expected.float(), 1e-5)

    def test_default_epsilon_of_rms_norm(self):
        for dtype in (torch.float32, torch.bfloat16):
            x = (torch.randn(2, 8) * 1e-3).to(dtype)
            assert_same(ours.rms_norm(x, [8]), F.rms_norm(x, [8]))

    def test_running_statistics(self):
        for name, dtype in product(("batch_norm", "instance_norm"), (torch.float32, torch.float64)):
            x = torch.randn(4, 6, 5, dtype=dtype) * 3 + 2
            found = []
            for module in (ours, F):
                found.append([torch.arange(6, dtype=dtype), torch.ones(6, dtype=dtype)])
                getattr(module, name)(x, *found[-1], None, None, True, 0.3)
            torch.testing.assert_close(*found)

    def test_broadcast_gate_and_result_type(self):
        tensors = {"x": torch.randn(2, 5, 8), "gate": torch.randn(2, 1, 8), "skip": torch.randn(8)}
        expected = with_gradients(
            lambda x, gate, skip: (F.layer_norm(x + skip, [8]) * gate).bfloat16(), tensors
        )
        actual = with_gradients(
            lambda x, **rest: ours.layer_norm(x, [8], dtype=torch.bfloat16, **rest), tensors
        )
        for own, right in zip(actual, expected, strict=True):
            assert_same(own, right)

    def test_weights_that_broadcast(self):
        for name, shape in (
            ("layer", (3, 1, 1, 6)),
            ("rms", ()),
            ("group", (3, 6, 1, 1)),
            ("batch", (1, 6, 5, 1)),
        ):
            tensors = {
                "x": torch.randn(3, 6, 5, 6),
                "w": torch.randn(shape),
                "b": torch.randn(shape),
            }
            norm, has_bias = NORMS[name], name != "rms"
            expected = with_gradients(
                lambda x, w, b, n=norm, k=has_bias: n(F, x, None, None) * w + b * k, tensors
            )
            for mode, count in ((nullcontext(), 2), (BaseTorchFunctionMode(), 0)):
                with mode, kernel_calls() as layers:
                    actual = with_gradients(partial(norm, ours), tensors)
                self.assertEqual(len(layers), count)
                for own, right in zip(actual[: 3 + has_bias], expected, strict=False):
                    assert_same(own, right)

    def test_kernels_agree_with_pytorchs_ops_on_epsilon_and_quantization(self):
        x, w, b = torch.randn(3, 6, 5, 6), torch.randn(6), torch.randn(6)
        x[0] = 0
        for name, options in product(
            ("layer", "rms", "group", "instance", "batch"),
            (
                {"epsilon_at": "deviation"},
                {"epsilon_at": "floor", "dtype": torch.int8},
                {"dtype": torch.float8_e4m3fn, "skip": x, "return_sum": True},
                {"dtype": torch.uint8, "quant_scale": 0.01, "zero_point": 100},
            ),
        ):
            found = []
            for mode, count in ((nullcontext(), 1), (BaseTorchFunctionMode(), 0)):
                with mode, kernel_calls() as layers:
                    results = NORMS[name](ours, x, w, b, **options)
                self.assertEqual(len(layers), count)
                found.append(
                    [t.float() for t in (results if type(results) is tuple else [results])]
                )
            with self.subTest(name, options=[*options]):
                torch.testing.assert_close(*found, rtol=1e-5, atol=1e-5)
        y, scale = ours.rms_norm(
            torch.tensor([[1.0, -7.0]]), [2], w[:2].requires_grad_() ** 0, dtype=torch.int8
        )
        self.assertEqual((y.tolist(), round(scale.item() * 127, 5)), ([[18, -127]], 1.4))
        with self.assertRaisesRegex(ValueError, "zero_point must be a value of torch.uint8"):
            ours.layer_norm(x, [6], dtype=torch.uint8, quant_scale=1, zero_point=-1)

    def test_compiled_function_gives_8_bits(self):
        x = torch.tensor([[1.0, -7.0]])
        for element, dtype, expected in (
            ("i8", torch.int8, [18, -127]),
            ("f8E4M3FN", torch.float8_e4m3fn, [64, -448]),
            ("f8E5M2", torch.float8_e5m2, [8192, -57344]),
        ):
            types = f"tensor<1x2x{element}>, tensor<1x1xf32>"
            y, scale = norm_mlir.compile(f"""func.func @f(%x: tensor<1x2xf32>) -> ({types}) {{
              %y, %s = norm.rms_norm %x : (tensor<1x2xf32>) -> ({types})
              return %y, %s : {types} }}""")(x)
            self.assertEqual((y.dtype, y.float().tolist()), (dtype, [expected]))
            self.assertAlmostEqual(scale.item() * expected[1], -1.4, 5)

    def test_compiled_function_takes_tensors(self):
        type = "tensor<?x8xbf16>"
        f = norm_mlir.compile(f"""func.func @f(%x: {type}) -> {type} {{
          %y = norm.layer_norm %x : ({type}) -> {type}
          return %y : {type} }}""")
        x = torch.randn(8, 3, dtype=torch.bfloat16).T
        assert_same(f(x), F.layer_norm(x, [8]))
        with self.assertRaises(TypeError):
            f(x.to("meta"))
        assert_same(f(negated(x)), F.layer_norm(x, [8]))
        with self.assertRaisesRegex(RuntimeError, "storage"):
            f(freed(x))
        with self.assertRaisesRegex(norm_mlir.Error, "tracer"):
            make_fx(lambda x: f(x))(x)
        with forward_ad.dual_level(), self.assertRaisesRegex(norm_mlir.Error, "needs a gradient"):
            f(forward_ad.make_dual(x, x))
        with self.assertRaisesRegex(norm_mlir.Error, "argument 0 needs a gradient"):
            f(x.requires_grad_())
        with torch.no_grad():
            assert_same(f(x), F.layer_norm(x, [8]))

    def test_running_statistics_of_another_type(self):
        x = torch.randn(4, 6, 5, dtype=torch.float64) + 1e3
        expected = F.batch_norm(x, *(right := torch.ones(2, 6).double()), training=True)
        for mode in (nullcontext(), BaseTorchFunctionMode()):
            with mode:
                assert_same(
                    ours.batch_norm(x, *(running := torch.ones(2, 6)), training=True), expected
                )
            assert_same(running, right.float())


class LeftToPyTorch(unittest.TestCase):
    def test_second_derivatives(self):
        tensors = [
            torch.randn(s, dtype=torch.float64, requires_grad=True) for s in ((2, 6, 6), 6, 6)
        ]
        for name, norm in NORMS.items():
            with self.subTest(name):
                torch.autograd.gradgradcheck(
                    lambda *t, norm=norm: norm(ours, *t, activation="silu"), tensors, fast_mode=True
                )

    def test_a_weight_frozen_before_a_second_derivative(self):
        def gradient(library):
            x, weight = torch.arange(4.0, requires_grad=True), torch.ones(4, requires_grad=True)
            y = library.layer_norm(x, [4], weight)
            weight.requires_grad_(False)
            return torch.autograd.grad(y.pow(3).sum(), x, create_graph=True)[0]

        assert_same(gradient(ours), gradient(F))

    def test_numbers_that_no_op_takes(self):
        x = torch.randn(2, 14, 13)
        self.assertRaises(TypeError, ours.layer_norm, x, [13.0])
        self.assertRaises(TypeError, ours.group_norm, x, 7.0)
        y = ours.layer_norm(x, [14, 13], activation="leaky_relu", negative_slope=torch.inf)
        assert torch.equal(y.isinf(), F.layer_norm(x, [14, 13]) < 0)

    def test_transforms_and_other_tensors(self):
        x = torch.randn(3, 8)

        def dual(f):
            with forward_ad.dual_level():
                return forward_ad.unpack_dual(f(forward_ad.make_dual(x, x.cos()))).tangent

        for use in (
            dual,
            lambda f: torch.vmap(f)(x),
            lambda f: torch.func.jacrev(f)(x),
            lambda f: torch.autograd.functional.jacobian(f, x, vectorize=True),
            lambda f: make_fx(f)(x)(x.sin()),
            lambda f: torch.compile(f, backend="aot_eager", fullgraph=True)(x),
            lambda f: f(torch.complex(x, x).conj().imag),
            lambda f: f(x.as_subclass(type("Own", (torch.Tensor,), {}))).as_subclass(torch.Tensor),
        ):
            assert_same(use(lambda x: ours.layer_norm(x, [8])), use(lambda x: F.layer_norm(x, [8])))
        assert_same(ours.layer_norm(x[0], [8], skip=x), F.layer_norm(x[0] + x, [8]))
        self.assertTrue(ours.layer_norm(x.to("meta"), [8]).is_meta)

    def test_errors(self):
        x = torch.randn(1, 6)
        for wrong in (
            lambda m: m.layer_norm(x, [5]),
            lambda m: m.layer_norm(x, [6], torch.ones(5)),
            lambda m: m.layer_norm(x.long(), [6]),
            lambda m: m.layer_norm(x.long(), [6], x[0]),
            lambda m: m.group_norm(x, 4),
            lambda m: m.batch_norm(x, None, None, training=True),
            lambda m: m.batch_norm(x, None, None),
            lambda m: m.instance_norm(x[..., None]),
        ):
            with self.assertRaises(Exception) as expected:
                wrong(F)
            with self.assertRaises(type(expected.exception)):
                wrong(ours)
        with self.assertRaisesRegex(ValueError, "an activation must be one of"):
            ours.layer_norm(x, [6], activation='relu"')
        with self.assertRaisesRegex(TypeError, "keyword argument 'wrt'"):
            ours.layer_norm(x, [6], wrt=(0,))

    def test_input_that_is_changed_before_the_backward_pass(self):
        x = torch.randn(2, 8, requires_grad=True) + 1
        y = ours.layer_norm(x, [8])
        x.add_(1)
        with self.assertRaisesRegex(RuntimeError, "modified by an inplace operation"):
            y.sum().backward()


unittest.main()
