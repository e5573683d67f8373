# REQUIRES: full
# RUN: %python %s
# RUN: %bench_python %s
"""A patched model is still an ordinary one."""

import copy
import io
import tempfile
import unittest
from contextlib import nullcontext
from functools import partial
from itertools import product

import torch
import torch.nn.functional as F
from norm_mlir.torch import patch, unpatch
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch.utils.flop_counter import FlopCounterMode

from support.torch_checks import (
    HAS_TORCHSCRIPT,
    assert_same,
    assert_same_step,
    kernel_calls,
    randomize,
    with_patched_twin,
)

torch.manual_seed(0)
X = torch.randn(4, 3, 6, 6)


class Ordinary(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)
        layers = [nn.Conv2d(3, 8, 1, bias=False), nn.BatchNorm2d(8, momentum=None), nn.SiLU(True)]
        layers += [nn.Conv2d(8, 8, 3), nn.GroupNorm(2, 8), nn.Flatten(), nn.Linear(128, 8)]
        model = randomize(nn.Sequential(*layers, nn.LayerNorm(8)))
        self.model, self.twin, _ = with_patched_twin(model)

    def assert_runs_kernels(self, twin, count=6, x=X, tolerance=None):
        self.assertEqual(len(assert_same_step(self.model, twin, x, tolerance)), count)

    def test_state(self):
        self.assertEqual(str(self.twin), str(self.model))
        self.assertEqual(self.twin.state_dict()._metadata, self.model.state_dict()._metadata)
        self.assert_runs_kernels(self.twin)
        self.assertEqual([*self.twin.state_dict()], [*self.model.state_dict()])
        state = copy.deepcopy(randomize(self.model).state_dict())
        self.twin.load_state_dict(state, assign=True)
        self.assert_runs_kernels(self.twin)

    def test_patching_twice_and_undoing(self):
        self.assertEqual(patch(self.twin).replaced, {})
        self.assert_runs_kernels(self.twin)
        unpatch(self.twin)
        self.assertEqual([*map(type, self.twin.modules())], [*map(type, self.model.modules())])
        self.assert_runs_kernels(self.twin, 0)

    def test_copies(self):
        self.assert_runs_kernels(self.twin)
        torch.save(self.twin, file := io.BytesIO())
        self.assert_runs_kernels(copy.deepcopy(self.twin))
        loaded = torch.load(io.BytesIO(file.getvalue()), weights_only=False)
        loaded(X)
        self.assert_runs_kernels(loaded)
        assert_same(self.twin[:3](X), self.model[:3](X))

    def test_hooks(self):
        for index in (1, 2):
            for add in (
                lambda m: m.register_forward_hook(lambda _, x, y: y - 1),
                lambda m: m.register_forward_pre_hook(lambda _, x: x[0].sin()),
            ):
                with add(self.model[index]), add(self.twin[index]):
                    self.assert_runs_kernels(self.twin)
        with nn.modules.module.register_module_forward_hook(lambda _, x, y: y * 1.1):
            self.assert_runs_kernels(self.twin)
        for each in (self.model, self.twin):
            each[2].inplace = False
            each[1].register_full_backward_hook(lambda _, dx, dy: (dx[0] * 2,))
        self.assert_runs_kernels(self.twin)

    def test_autocast_and_types(self):
        with torch.autocast("cpu"):
            self.assert_runs_kernels(self.twin, tolerance=0.1)
        self.setUp()
        self.model.double()
        self.assert_runs_kernels(self.twin.double(), x=X.double())

    def test_channels_last(self):
        last = {"memory_format": torch.channels_last}
        self.model.to(**last)
        self.assert_runs_kernels(self.twin.to(**last), x=X.to(**last))

    def test_inference_mode(self):
        with torch.inference_mode(), kernel_calls() as layers:
            assert_same(self.twin(X), self.model(X))
            assert_same(self.twin.eval()(X), self.model.eval()(X))
        self.assertEqual(len(layers), 6)
        self.assert_runs_kernels(self.twin)

    def test_checkpoint(self):
        for reenters, mode in product(
            (False, True), (nullcontext, partial(FlopCounterMode, display=False))
        ):
            xs = [X.clone().requires_grad_() for _ in range(2)]
            for each, x in zip((self.twin, self.model), xs, strict=True):
                y = checkpoint(each, x, use_reentrant=reenters)
                with mode():
                    y.sin().sum().backward()
            assert_same(*(x.grad for x in xs))

    def test_parametrization(self):
        for each in (self.model, self.twin):
            nn.utils.parametrize.register_parametrization(each[4], "weight", nn.Softplus())
        assert_same_step(self.model, self.twin, X)
        unpatch(self.twin)
        assert_same(self.twin(X), self.model(X))

    def test_gradient_penalty(self):
        for each in (self.model, self.twin):
            x = X.clone().requires_grad_()
            (dx,) = torch.autograd.grad(each(x).sin().sum(), x, create_graph=True)
            dx.square().sum().backward()
        assert_same(self.twin[0].weight.grad, self.model[0].weight.grad)
        assert_same(self.twin[1].running_var, self.model[1].running_var)

    def test_distributed(self):
        with tempfile.TemporaryDirectory() as folder:
            torch.distributed.init_process_group(
                "gloo", f"file://{folder}/store", world_size=1, rank=0
            )
            parallel = nn.parallel.DistributedDataParallel(self.twin)
            for _ in range(3):
                self.assert_runs_kernels(parallel)
            torch.distributed.destroy_process_group()

    def test_compilers(self):
        # Dynamo can't trace PyTorch's own momentum of None.
        self.model[1].momentum = self.twin[1].momentum = 0.1
        self.assert_runs_kernels(torch.compile(self.twin, backend="aot_eager", fullgraph=True), 0)
        self.model.eval()
        self.twin.eval()
        for convert in (
            lambda m: torch.export.export(m, (X,)).module(),
            torch.fx.symbolic_trace,
        ):
            assert_same(convert(self.twin)(X.cos()), self.model(X.cos()))
        self.assert_runs_kernels(self.twin)

    @unittest.skipUnless(HAS_TORCHSCRIPT, "this PyTorch has no TorchScript")
    def test_torchscript(self):
        for converted in (torch.jit.trace(self.twin.eval(), X), torch.jit.script(self.twin)):
            assert_same(converted(X.cos()), self.model.eval()(X.cos()))

    def test_another_device(self):
        self.assertTrue(self.twin.eval().to("meta")(X.to("meta")).is_meta)

    def test_training_follows_the_loss(self):
        inputs = torch.randn(40, 16, 3, 6, 6)
        labels = inputs.mean((3, 4)).argmax(-1)
        losses = []
        for each in (self.twin, self.model):
            optimizer = torch.optim.SGD(each.parameters(), 0.05, 0.9)
            for x, label in zip(inputs, labels, strict=True):
                optimizer.zero_grad()
                losses.append(F.cross_entropy(each(x), label))
                losses[-1].backward()
                optimizer.step()
        own, expected = torch.stack(losses).detach().view(2, -1)
        assert_same(own, expected, 1e-3)
        self.assertLess(own[-5:].mean(), 0.7 * own[:5].mean())
        assert_same(self.twin.eval()(X), self.model.eval()(X), 1e-3)


unittest.main()
