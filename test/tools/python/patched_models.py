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
from pathlib import Path
from unittest import mock

import torch
import torch.nn.functional as F
from norm_mlir.torch import _patch, _run, patch, unpatch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint
from torch.utils.flop_counter import FlopCounterMode

from support.frameworks.torch_checks import (
    HAS_TORCHSCRIPT,
    assert_same,
    assert_same_outcome,
    assert_same_step,
    freed,
    kernel_calls,
    negated,
    outcome,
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
        self.assertEqual([*patch(self.twin).replaced], ["1", "4", "7"])
        self.assertEqual([*map(type, self.twin.modules())], [*map(type, self.model.modules())])
        self.assert_runs_kernels(self.twin)
        unpatch(self.twin)
        self.assertEqual(
            *([set(vars(m)) for m in each.modules()] for each in (self.twin, self.model))
        )
        self.assert_runs_kernels(self.twin, 0)

    def test_copies(self):
        self.assert_runs_kernels(self.twin)
        torch.save(self.twin, file := io.BytesIO())
        self.assert_runs_kernels(copy.deepcopy(self.twin))
        loaded = torch.load(io.BytesIO(file.getvalue()), weights_only=False)
        loaded(X)
        self.assert_runs_kernels(loaded)
        assert_same(self.twin[:3](X), self.model[:3](X))

    def test_pickles_of_releases(self):
        for name in ("patched-0.2.pt", "patched-0.3.pt"):
            model = torch.load(Path(__file__).parent / "Inputs" / name, weights_only=False)
            unpatch(plain := copy.deepcopy(model))
            self.assertEqual(len(assert_same_step(plain, model, X)), 6)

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
                with kernel_calls() as layers:
                    y = checkpoint(each, x, use_reentrant=reenters)
                    with mode():
                        y.sin().sum().backward()
                self.assertEqual(len(layers) == 9, each is self.twin and mode is nullcontext)
            assert_same(*(x.grad for x in xs))
            assert_same(self.twin[1].running_var, self.model[1].running_var)

    def test_default_device(self):
        with torch.device("cpu"):
            self.setUp()
            self.assert_runs_kernels(self.twin)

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
        report = patch(synchronized := nn.SyncBatchNorm(3))
        synchronized(X)
        with tempfile.TemporaryDirectory() as folder:
            torch.distributed.init_process_group(
                "gloo", f"file://{folder}/store", world_size=1, rank=0
            )
            parallel = nn.parallel.DistributedDataParallel(self.twin)
            for _ in range(3):
                self.assert_runs_kernels(parallel)
            outcome(synchronized, X)
            torch.distributed.destroy_process_group()
        self.assertEqual(report.calls()[""].kernel, 1)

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


class Failures(unittest.TestCase):
    def test_interrupted_patch_changes_nothing(self):
        model = nn.Sequential(nn.BatchNorm1d(4), nn.ReLU(), nn.LayerNorm(4))
        attributes = [set(vars(m)) for m in model.modules()]
        with (
            mock.patch.object(_patch, "is_follower", side_effect=KeyboardInterrupt),
            self.assertRaises(KeyboardInterrupt),
        ):
            patch(model)
        self.assertEqual([set(vars(m)) for m in model.modules()], attributes)


class Reports(unittest.TestCase):
    def test_calls(self):
        model = nn.ModuleList([nn.LayerNorm(6), nn.LayerNorm(6)])
        report = patch(model)
        model[0](X)
        torch.vmap(model[0])(X)
        calls = report.calls()
        self.assertEqual([each[:2] for each in calls.values()], [(1, 1), (0, 0)])
        self.assertRegex(str(calls), "0: 1 on our kernel.*torch.func.*\n1: never called")

    def test_profiler(self):
        patch(model := nn.LayerNorm(6))
        with torch.profiler.profile() as profile:
            model(X).sum().backward()
        names = [event.name for event in profile.events() if "layer_norm" in event.name]
        self.assertEqual(names, ["norm_mlir::layer_norm", "norm_mlir::layer_norm_grad"])


def misaligned(tensor):
    odd = torch.frombuffer(bytearray(tensor.nbytes + 2), dtype=tensor.dtype, offset=2)
    return odd.view(tensor.shape).copy_(tensor)


class SameAsPyTorch(unittest.TestCase):
    """A step gives PyTorch's values or PyTorch's error."""

    def compare(self, step, *arguments):
        """The step takes a model, its norm and an input."""
        instance = partial(nn.InstanceNorm2d, 3, affine=True, track_running_stats=True)
        for norm, activation in (
            (nn.LayerNorm(6), nn.Identity()),
            (nn.RMSNorm(6), nn.SiLU()),
            (nn.GroupNorm(1, 3), nn.Identity()),
            (nn.BatchNorm2d(3), nn.SiLU()),
            (nn.BatchNorm2d(3).eval(), nn.SiLU()),
            (instance(), nn.Identity()),
            (instance().eval(), nn.SiLU()),
        ):
            model, twin, _ = with_patched_twin(randomize(nn.Sequential(norm, activation)))
            with self.subTest(norm, trains=norm.training, arguments=arguments):
                found = [outcome(step, m, m[0], X.clone(), *arguments) for m in (twin, model)]
                assert_same_outcome(*found)

    @staticmethod
    def finish(model, x, y, grad=None):
        y.backward(X.cos() if grad is None else grad)
        return [y, x.grad, *(p.grad for p in model.parameters()), *model.buffers()]

    def test_odd_tensors(self):
        def step(model, norm, x, make_odd, name):
            x = make_odd(x) if name == "input" else x
            for tensors in (norm._parameters, norm._buffers):
                if (old := tensors.get(name)) is not None:
                    new = tensors[name] = make_odd(old.detach())
                    new.requires_grad |= old.requires_grad and new.is_floating_point()
            grad = make_odd(X.cos()) if name == "grad" else None
            return self.finish(model, x, model(x.requires_grad_()), grad)

        for make_odd, names in (
            (negated, ("input", "weight", "bias", "running_var", "grad")),
            (misaligned, ("input", "weight", "running_mean", "grad")),
            (Tensor.long, ("weight", "running_var")),
            (Tensor.requires_grad_, ("running_mean",)),
        ):
            for name in names:
                self.compare(step, make_odd, name)

    def test_input_from_inference_mode(self):
        def step(model, _, x):
            with torch.inference_mode():
                x = x.clone()
            return self.finish(model, x, model(x))

        self.compare(step)

    def test_each_batch_counts_once(self):
        with torch.inference_mode():
            unsavable = X.clone()
        counts = []
        for norm in with_patched_twin(nn.BatchNorm2d(3))[:2]:
            count = norm.num_batches_tracked
            version = count._version
            for x in (X, X[1:], unsavable, X):
                outcome(norm, x)
            counts.append((int(count), count._version - version))
        self.assertEqual(counts, [(4, 4)] * 2)

    def test_running_values_when_a_call_is_cut_short(self):
        """A checkpoint stops its second pass at the last tensor to save."""
        with torch.inference_mode():
            unsavable = X.to(memory_format=torch.channels_last)
        for norm in (
            nn.BatchNorm2d(3),
            nn.BatchNorm2d(3, momentum=None),
            nn.InstanceNorm2d(3, affine=True, track_running_stats=True),
        ):
            buffers = []
            for each in with_patched_twin(norm)[:2]:
                checkpoint(each, (X + 5).requires_grad_(), use_reentrant=False).sum().backward()
                outcome(each, unsavable)
                each(X)
                buffers.append([*each.buffers()])
            assert_same_outcome(*buffers)

    def test_cumulative_average_outlasts_a_variance_beyond_its_type(self):
        norm, twin, report = with_patched_twin(nn.BatchNorm2d(3, momentum=None).half())
        for each, deviation in product((norm, twin), [1] * 9 + [400, 1]):
            each((X * deviation).half())
        self.assertEqual(report.calls()[""].kernel, 11)
        assert_same(twin.running_var, norm.running_var, 2e-3)

    def test_memory_that_is_gone(self):
        for name in ("weight", "running_var"):
            outcomes = []
            for norm in with_patched_twin(nn.BatchNorm2d(3))[:2]:
                getattr(norm, name).data = freed(norm.weight)
                outcomes.append(outcome(norm, X))
            self.assertIsInstance(outcomes[0], str)
            assert_same_outcome(*outcomes)
        # PyTorch's own ops don't all notice these, but no kernel may take them.
        shrunk = torch.ones(2, 8)
        shrunk.untyped_storage().resize_(60)
        for tensor in (shrunk, torch._efficientzerotensor((2, 8))[1]):
            self.assertIsInstance(
                _run.run({}, _run.plan_call, ("layer_norm", (8,), 1e-5), (tensor,)), str
            )

    def test_parameter_that_changes_before_the_backward_pass(self):
        def step(model, norm, x, change, name):
            y = model(x.requires_grad_())
            change(getattr(norm, name, norm.weight))
            return self.finish(model, x, y)

        for change, name in product(
            (
                lambda p: p.data.sub_(1),
                lambda p: p.detach().sub_(1),
                lambda p: setattr(p, "data", p.data - 1),
            ),
            ("weight", "bias"),
        ):
            self.compare(step, change, name)

    def test_running_mean_in_a_graph(self):
        def step(model, norm, x):
            factor = torch.ones(3, requires_grad=True)
            scaled = factor * getattr(norm.train(), "running_mean", 1)
            model(x)
            return torch.autograd.grad(scaled.sum(), factor)

        self.compare(step)

    def test_epsilon_of_zero(self):
        def step(model, norm, x):
            norm.eps = 0
            return model(x)

        self.compare(step)

    def test_parent_that_bypasses_its_norms(self):
        layer = nn.TransformerEncoderLayer(6, 2, 8, batch_first=True)
        model, twin, report = with_patched_twin(randomize(layer).eval())
        assert_same(twin(X[0]), model(X[0]))
        with torch.no_grad():
            assert_same(twin(X[0]), model(X[0]))
        self.assertRegex(str(report), "norm1: 1 on our kernel, 1 in PyTorch.*bypasses it")


unittest.main()
