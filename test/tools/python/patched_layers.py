# REQUIRES: full
# RUN: %python %s
# RUN: %bench_python %s
"""Which layers patch() replaces, and that no layer changes its values."""

import copy
import unittest
from functools import partial, wraps
from unittest import mock

import timm.layers
import torch
import torch.nn.functional as F
import torchvision
import transformers
from norm_mlir.torch import patch
from torch import nn
from transformers.models.convnext.modeling_convnext import ConvNextLayerNorm
from transformers.models.gemma.modeling_gemma import GemmaRMSNorm
from transformers.models.llama.modeling_llama import LlamaRMSNorm
from transformers.models.mamba2.modeling_mamba2 import Mamba2RMSNormGated
from transformers.models.olmo2.modeling_olmo2 import Olmo2RMSNorm
from transformers.models.t5.modeling_t5 import T5LayerNorm

from support.frameworks.torch_checks import (
    HAS_TORCHSCRIPT,
    assert_same,
    assert_same_step,
    randomize,
    with_patched_twin,
)

torch.manual_seed(0)
X = torch.randn(3, 8, 5, 8) * 2 + 1
factor = 1.0


def subclass(base, forward, *arguments, **options):
    """It has the name of its base."""
    return type(base.__name__, (base,), {"forward": forward})(*arguments, **options)


def own_rms(forward):
    return subclass(LlamaRMSNorm, forward, 8)


class Replaced(unittest.TestCase):
    def check(self, layer, description, x=X, activation=None):
        model, twin, report = with_patched_twin(randomize(layer))
        self.assertEqual([*report.replaced.values()], [description], report)
        for trains in (True, True, False):
            layers = assert_same_step(model.train(trains), twin.train(trains), x)
            self.assertEqual([layer.activation for layer in layers], [activation] * 2)

    def test_torch(self):
        last = X.contiguous(memory_format=torch.channels_last)
        for layer, description, x in (
            (nn.LayerNorm(8), "layer_norm", X),
            (nn.LayerNorm((5, 8), eps=0.5, bias=False), "layer_norm", last),
            (nn.RMSNorm(8), "rms_norm", X),
            (nn.GroupNorm(2, 8), "group_norm", last),
            (nn.BatchNorm1d(8), "batch_norm", X[:, :, 0, 0]),
            (nn.BatchNorm2d(8, momentum=None), "batch_norm", X),
            (nn.BatchNorm2d(8, track_running_stats=False), "batch_norm", last),
            (nn.BatchNorm2d(8), "batch_norm", X.transpose(1, 3)),
            (nn.GroupNorm(2, 8), "group_norm", last.transpose(2, 3)),
            (nn.BatchNorm2d(8), "batch_norm", last[:, :, 1:]),
            (nn.BatchNorm3d(8), "batch_norm", X[..., None]),
            (nn.InstanceNorm2d(8), "instance_norm", X),
            (nn.SyncBatchNorm(8), "batch_norm", X),
            (
                nn.InstanceNorm1d(8, affine=True, track_running_stats=True),
                "instance_norm",
                X[..., 0],
            ),
        ):
            with self.subTest(layer):
                self.check(layer, description, x)

    def test_transformers(self):
        for kind in (LlamaRMSNorm, GemmaRMSNorm, T5LayerNorm, Olmo2RMSNorm):
            for weights, inputs in (
                (torch.float32,) * 2,
                (torch.bfloat16,) * 2,
                (torch.float32, torch.bfloat16),
            ):
                with self.subTest(kind, weights=weights, inputs=inputs):
                    self.check(kind(8).to(weights), "rms_norm", X.to(inputs))
        self.check(LlamaRMSNorm(8), "rms_norm", X.transpose(1, 2))
        self.check(LlamaRMSNorm(4), "rms_norm", X[..., :4].transpose(1, 2))
        self.check(ConvNextLayerNorm(8, data_format="channels_first"), "layer_norm")

    def test_timm(self):
        self.check(timm.layers.LayerNorm(8), "layer_norm")
        self.check(timm.layers.LayerNorm2d(8), "layer_norm")
        self.check(timm.layers.RmsNorm(8), "rms_norm")
        self.check(timm.layers.BatchNormAct2d(8, act_layer=nn.SiLU), "batch_norm", X, "silu")
        self.check(timm.layers.BatchNormAct2d(8, act_layer=nn.Mish), "batch_norm")
        self.check(timm.layers.GroupNormAct(8, 2), "group_norm", X, "relu")
        self.check(timm.layers.LayerNormAct2d(8), "layer_norm", X, "relu")
        dropping = timm.layers.BatchNormAct2d(8, drop_layer=nn.Dropout)
        model, twin, _ = with_patched_twin(randomize(dropping))
        for trains, activation in ((True, None), (False, "relu")):
            layers = assert_same_step(model.train(trains), twin.train(trains), X)
            self.assertEqual([layer.activation for layer in layers], [activation] * 2)

    def test_activation_in_a_sequence(self):
        for module, name in (
            (nn.ReLU(inplace=True), "relu"),
            (nn.ReLU6(), "relu6"),
            (nn.Hardswish(), "hardswish"),
            (nn.GELU("tanh"), "gelu_tanh"),
            (nn.LeakyReLU(0.3), "leaky_relu"),
        ):
            sequence = nn.Sequential(nn.Identity(), nn.BatchNorm2d(8), module, nn.Tanh())
            self.check(sequence, f"batch_norm with {name}", X, name)
        own = subclass(nn.ReLU, lambda _, x: x.abs())
        self.check(nn.Sequential(nn.GroupNorm(2, 8), own), "group_norm")
        both = subclass(nn.Sequential, lambda m, x: m[0](x) + m[1](x), nn.LayerNorm(8), nn.ReLU())
        self.check(both, "layer_norm")

    @unittest.skipUnless(HAS_TORCHSCRIPT, "this PyTorch has no TorchScript")
    def test_scripted_neighbour(self):
        sequence = nn.Sequential(torch.jit.script(nn.Tanh()), nn.GroupNorm(2, 8), nn.ReLU())
        self.check(sequence, "group_norm with relu", X, "relu")


def mean_square(x, axis=-1):
    return x.pow(2).mean(axis, keepdim=True)


def spelled_layer_norm(m, x):
    centred = x - x.mean(-1, keepdim=True)
    return centred * torch.rsqrt(mean_square(centred) + 1e-5) * m.weight + m.bias


def in_place(m, x):
    y = x * torch.rsqrt(mean_square(x) + 0.1)
    y *= m.weight
    return y.relu_()


def through_a_view(m, x):
    y = F.rms_norm(x, [8])
    y.view(-1).mul_(2)
    return y


def grouped(m, x):
    *front, last = x.shape
    rows = x.view(*front, 2, last // 2)
    return m.weight * (rows * torch.rsqrt(mean_square(rows) + 0.1)).view(x.shape)


class NearMisses(unittest.TestCase):
    def test_spelled_out(self):
        for layer in (
            subclass(nn.LayerNorm, spelled_layer_norm, 8),
            subclass(nn.LayerNorm, lambda m, x: 2 * nn.LayerNorm.forward(m, x), 8),
            subclass(nn.LayerNorm, lambda m, x: F.layer_norm(x, [8], m.weight + 1), 8),
            subclass(nn.LayerNorm, lambda m, x: F.layer_norm(x, [8], eps=factor), 8),
            subclass(nn.BatchNorm2d, lambda m, x: nn.BatchNorm2d.forward(m, x) + x, 8),
            own_rms(lambda m, x: (x - x.mean(-1, True)) / (x.std(-1, keepdim=True) + 0.1)),
            own_rms(lambda m, x: m.weight * x / (mean_square(x).sqrt() + 0.1)),
            own_rms(lambda m, x: m.weight * x * torch.rsqrt(mean_square(x, 1) + 0.1)),
            own_rms(lambda m, x: x * torch.rsqrt(mean_square(x) + 0.1) + m.weight),
            own_rms(lambda m, x: F.normalize(x, dim=1) * m.weight[:, None, None]),
            own_rms(lambda m, x: (lambda: F.rms_norm(x, [8], m.weight, factor))()),
            own_rms(in_place),
            own_rms(grouped),
            torchvision.ops.FrozenBatchNorm2d(8),
        ):
            model, twin, report = with_patched_twin(randomize(layer))
            self.assertTrue(report.replaced, (layer.forward.__code__, report))
            for x in (X, X[:1], X.repeat(1, 1, 2, 1), X.to(memory_format=torch.channels_last)):
                with self.subTest(layer.forward.__code__, shape=x.shape, strides=x.stride()):
                    assert_same_step(model, twin, x)
            self.assertGreaterEqual(report.calls()[""].kernel, 3, layer.forward.__code__)

    def test_left(self):
        for layer in (
            subclass(nn.LayerNorm, lambda m, x: F.layer_norm(x.half(), [8]).float(), 8),
            subclass(nn.LayerNorm, lambda m, x: F.layer_norm(x.detach(), [8], m.weight), 8),
            subclass(nn.LayerNorm, lambda m, x: F.layer_norm(x, [8]) if len(x) < 2 else x * 2, 8),
            subclass(nn.LayerNorm, lambda m, x: F.layer_norm(x, [8]) if x.max() < 2 else x * 2, 8),
            own_rms(lambda m, x: m.weight * m.weight * x * torch.rsqrt(mean_square(x) + 0.1)),
            own_rms(lambda m, x: x * torch.rsqrt(x.pow(4).mean(-1, keepdim=True) + 0.1)),
            own_rms(lambda m, x: F.rms_norm(F.rms_norm(x, [8]).tanh(), [8])),
            own_rms(lambda m, x: F.rms_norm(x, [8]).transpose(1, -1)),
            own_rms(
                lambda m, x: F.rms_norm(x, [8], None if m.__class__.dump_patches else m.weight)
            ),
            own_rms(lambda m, x: F.rms_norm(x, [8]).to(torch.get_default_dtype())),
            own_rms(lambda m, x: F.rms_norm(x, [8], eps=float(torch.backends.mkldnn.enabled))),
            own_rms(lambda m, x: F.dropout(F.rms_norm(x, [8]))),
            own_rms(through_a_view),
            nn.LocalResponseNorm(2),
        ):
            with self.subTest(layer.forward.__code__):
                model, twin, report = with_patched_twin(randomize(layer))
                self.assertEqual((report.replaced, [*report.left]), ({}, [""]))
                self.assertEqual(assert_same_step(model, twin, X), [])

    def test_blocks_are_no_norms(self):
        config = transformers.Wav2Vec2Config(
            num_hidden_layers=1, hidden_size=48, intermediate_size=48, conv_dim=[8] * 7
        )
        self.assertEqual(patch(transformers.Wav2Vec2Model(config)).left, {})
        config = transformers.ConvNextV2Config(hidden_sizes=[8] * 4, depths=[1] * 4)
        left = patch(transformers.ConvNextV2Model(config)).left
        self.assertEqual([name.split(".")[-1] for name in left], ["grn"] * 4)

    def test_reasons(self):
        wrapped = nn.LayerNorm(8)
        wrapped.forward = lambda x: x
        report = patch(nn.ModuleList([nn.LazyBatchNorm2d(), wrapped, nn.LocalResponseNorm(2)]))
        self.assertRegex(str(report), "(?s)left: 3.*0: it is lazy.*1: .*replaced its forward.*2: ")

    def test_second_argument(self):
        for dtype, size in ((torch.float32, 1), (torch.bfloat16, 1), (torch.float16, 400)):
            model, twin, report = with_patched_twin(randomize(Mamba2RMSNormGated(8, 8)).to(dtype))
            x, gate = (X * size).to(dtype), (X.cos() * size).to(dtype)
            assert_same(twin(x, gate), model(x, gate))
            assert_same(twin(gate=gate, hidden_states=x), model(x, gate))
            assert_same_step(model, twin, x)
            self.assertEqual(report.calls()[""], (3, 0, {}))

    def test_integers(self):
        for layer in (nn.BatchNorm2d(8), nn.InstanceNorm2d(8, affine=True), nn.LayerNorm(8)):
            for each in with_patched_twin(layer)[:2]:
                self.assertRaises(RuntimeError, each, X.byte())

    def test_changes_after_patching(self):
        def forward(m, x):
            return x + 1 if m.is_off else nn.LayerNorm.forward(m, x)

        layer = randomize(subclass(nn.LayerNorm, forward, 8))
        layer.is_off = False
        model, twin, _ = with_patched_twin(layer)
        for name, value, calls in (
            ("eps", 1e-5, 2),
            ("eps", 2.0, 2),
            ("bias", None, 2),
            ("is_off", True, 0),
        ):
            setattr(model, name, value)
            setattr(twin, name, value)
            self.assertEqual(len(assert_same_step(model, twin, X)), calls)


def doubled(function):
    @wraps(function)
    def wrapper(*arguments, **options):
        return 2 * function(*arguments, **options)

    return wrapper


class ReplacedCode(unittest.TestCase):
    def check(self, make, replace):
        """Before patch() or after it. The kernels come back along with the code."""
        model, twin, _ = with_patched_twin(randomize(make()).eval())
        kernels = assert_same_step(model, twin, X)
        before, early = model(X), copy.deepcopy(model)
        with replace(model), replace(twin), replace(early):
            self.assertFalse(torch.allclose(model(X), before))
            patch(early)
            for each in (twin, early):
                assert_same_step(model, each, X)
        self.assertEqual(assert_same_step(model, twin, X), kernels)
        self.assertTrue(kernels)

    def test_classes_and_functions(self):
        def fused():
            return nn.Sequential(nn.BatchNorm2d(8), nn.ReLU())

        norm, act = partial(nn.LayerNorm, 8), partial(timm.layers.BatchNormAct2d, 8)
        instance = partial(nn.InstanceNorm2d, 8)
        for make, owner, name in (
            (norm, nn.LayerNorm, "forward"),
            (norm, F, "layer_norm"),
            (norm, torch, "layer_norm"),
            (partial(ConvNextLayerNorm, 8), nn.LayerNorm, "forward"),
            (partial(GemmaRMSNorm, 8), GemmaRMSNorm, "_norm"),
            (partial(LlamaRMSNorm, 8), torch, "rsqrt"),
            (partial(timm.layers.RmsNorm, 8), timm.layers.norm, "rms_norm"),
            (fused, nn.BatchNorm2d, "forward"),
            (fused, nn.modules.batchnorm._BatchNorm, "forward"),
            (fused, F, "batch_norm"),
            (fused, torch, "batch_norm"),
            (fused, nn.ReLU, "forward"),
            (fused, nn.ReLU, "__call__"),
            (fused, F, "relu"),
            (fused, nn.Sequential, "forward"),
            (act, timm.layers.BatchNormAct2d, "forward"),
            (act, nn.Identity, "forward"),
            (instance, nn.InstanceNorm2d, "_apply_instance_norm"),
            (instance, F, "instance_norm"),
        ):
            with self.subTest(owner=owner, name=name):
                new = doubled(getattr(owner, name))
                self.check(make, lambda _, a=(owner, name, new): mock.patch.object(*a))
        for owner, name, new in ((nn.ReLU, "forward", nn.Tanh.forward), (F, "relu", F.silu)):
            self.check(fused, lambda _, a=(owner, name, new): mock.patch.object(*a))

    def test_methods_of_one_layer(self):
        for make, name in (
            (partial(GemmaRMSNorm, 8), "_norm"),
            (partial(nn.InstanceNorm2d, 8), "_apply_instance_norm"),
        ):
            self.check(make, lambda m, n=name: mock.patch.object(m, n, doubled(getattr(m, n))))

    def test_reloaded_function(self):
        def forward(m, x):
            return F.rms_norm(x, [8])

        model, twin, _ = with_patched_twin(own_rms(forward))
        assert_same_step(model, twin, X)
        forward.__code__ = (lambda m, x: F.layer_norm(x, [8])).__code__
        self.assertEqual(
            [layer.kind for layer in assert_same_step(model, twin, X)], ["layer_norm"] * 2
        )

    def test_class_in_front_of_ours(self):
        for name in ("forward", "weight"):
            model, twin, _ = with_patched_twin(randomize(nn.LayerNorm(8)))
            for m in (model, twin):
                new = {
                    "forward": doubled(type(m).forward),
                    "weight": property(lambda m: -m._parameters["weight"]),
                }
                m.__class__ = type("Changed", (type(m),), {name: new[name]})
            for each in (twin, copy.deepcopy(twin), copy.copy(twin)):
                assert_same(each(X), model(X))

    def test_each_type_of_autocast(self):
        layer = timm.layers.LayerNorm(8)
        layer._fast_norm = True
        model, twin, _ = with_patched_twin(layer)
        for dtype in (torch.bfloat16, torch.float16):
            with torch.autocast("cpu", dtype):
                assert_same(twin(X.bfloat16()), model(X.bfloat16()))

    def test_converted_weight_that_changes_before_the_backward_pass(self):
        layer = own_rms(lambda m, x: m.weight.float() * F.rms_norm(x, [8]))
        gradients = []
        for each in with_patched_twin(randomize(layer).bfloat16())[:2]:
            y = each(x := X.clone().requires_grad_())
            each.weight.detach().neg_()
            gradients += torch.autograd.grad(y, x, X.cos())
        assert_same(*gradients)


unittest.main()
