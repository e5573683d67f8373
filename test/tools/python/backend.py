# REQUIRES: full
# RUN: %python %s
"""torch.compile(backend="norm") runs each norm on a kernel, and gives what eager PyTorch does."""

import copy
import unittest

import torch
import torch.nn.functional as F
import transformers
from diffusers.models.resnet import ResnetBlock2D
from norm_mlir.torch import patch
from torchvision.models.resnet import BasicBlock

from support.frameworks.torch_checks import assert_same, kernel_calls, randomize

torch.manual_seed(0)
torch._inductor.config.compile_threads = 1


def step(model, inputs):
    leaves = [x.clone().requires_grad_(x.is_floating_point()) for x in inputs]
    y = model(*leaves)
    y = y if isinstance(y, torch.Tensor) else y[0]
    if y.requires_grad:
        y.backward(torch.linspace(-1, 1, y.numel()).view(y.shape))
    gradients = [t.grad.contiguous() for t in (*leaves, *model.parameters()) if t.grad is not None]
    return [y, *gradients, *model.buffers()]


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function


class Backend(unittest.TestCase):
    def check(self, model, *calls, prepare=lambda _: None, **options):
        """Gives the layers of the last call's forward kernels."""
        prepare(twin := copy.deepcopy(randomize(model)))
        twin = torch.compile(twin, backend="norm", fullgraph=True, **options)
        for inputs in calls:
            with kernel_calls() as layers:
                found = step(twin, inputs)
            for actual, expected in zip(found, step(model, inputs), strict=True):
                assert_same(actual, expected)
        forward = [layer for layer in layers if not layer.wrt]
        self.assertEqual(len(layers), len(forward) * (1 + torch.is_grad_enabled()))
        return forward

    def test_batch_norms_in_training(self):
        layers = self.check(BasicBlock(8, 8), [torch.randn(4, 8, 6, 6)], prepare=patch)
        self.assertEqual([layer.activation for layer in layers], ["relu"] * 2)

    def test_instance_norm_with_running_values(self):
        norm = torch.nn.InstanceNorm2d(8, affine=True, track_running_stats=True)
        layers = self.check(norm, *([torch.randn(3, 8, 5, 6) + step] for step in range(2)))
        self.assertEqual([layer.kind for layer in layers], ["instance_norm"])

    def test_momentum_that_no_op_takes(self):
        norm = torch.nn.BatchNorm1d(8, momentum=1.5)
        self.assertEqual(self.check(norm, [torch.randn(3, 8)]), [])

    def test_diffusion_block_with_dynamic_sizes(self):
        block = ResnetBlock2D(in_channels=8, temb_channels=6, groups=2)
        calls = [[torch.randn(n, 8, n + 2, 7), torch.randn(n, 6)] for n in (3, 4)]
        with torch.no_grad():
            layers = self.check(block, *calls, dynamic=True)
        self.assertEqual([layer.activation for layer in layers], ["silu"] * 2)

    def test_spelled_out_norms_take_the_add(self):
        config = transformers.LlamaConfig(
            hidden_size=32,
            intermediate_size=32,
            num_hidden_layers=1,
            num_attention_heads=2,
            vocab_size=9,
            use_cache=False,
        )
        layers = self.check(transformers.LlamaModel(config), [torch.randint(9, (2, 5))])
        self.assertEqual([layer.return_sum for layer in layers], [False, True, False])

    def test_neighbours_that_must_stay(self):
        def function(x, z):
            y = F.layer_norm(x, [6])
            read_twice = F.silu(y) @ y.mT
            h = z * 2
            u = F.rms_norm(h, [6])
            h.add_(1)
            return read_twice @ (u.relu() + h)

        with torch.no_grad():
            layers = self.check(Function(function), [torch.randn(6, 6), torch.randn(6, 6)])
        self.assertEqual([layer.activation for layer in layers], [None, None])


unittest.main()
