# REQUIRES: full
# RUN: %python %s
"""Libraries that wrap a model's layers, or look them up by their class, see what they expect."""

import copy
import unittest
from functools import partial

import torch
from accelerate import hooks
from norm_mlir.torch import patch, unpatch
from opacus.validators import ModuleValidator
from torch import nn
from torch.fx.experimental import optimization

from support.frameworks.torch_checks import assert_same, kernel_calls, randomize, with_patched_twin

torch.manual_seed(0)
X = torch.randn(4, 3, 6, 6)


class Wrappers(unittest.TestCase):
    def test_in_any_order(self):
        def wrap(m):
            m.forward = partial(lambda inner, x: inner(x), m.forward)

        def hook(m):
            hooks.add_hook_to_module(m, Doubling())

        class Doubling(hooks.ModelHook):
            def post_forward(self, _, y):
                return 2 * y

        unhook = hooks.remove_hook_from_module
        for steps, factor, kernels in (
            ((patch, wrap), 1, 1),
            ((patch, wrap, unpatch), 1, 0),
            ((patch, wrap, patch), 1, 1),
            ((wrap, patch), 1, 0),
            ((patch, hook), 2, 1),
            ((hook, patch), 2, 1),
            ((hook, patch, unhook), 1, 1),
            ((hook, unhook, patch), 1, 1),
            ((hook, patch, unpatch), 2, 0),
            ((patch, hook, unpatch, unhook), 1, 0),
            ((patch, hook, unpatch, patch), 2, 1),
        ):
            model = randomize(nn.LayerNorm(6))
            expected = model(X)
            for step in steps:
                step(model)
            for each in (model, copy.deepcopy(model)):
                with self.subTest([step.__name__ for step in steps]), kernel_calls() as layers:
                    assert_same(each(X), expected * factor)
                    self.assertEqual(len(layers), kernels)

    def test_shallow_copies_have_their_own_attributes(self):
        model, twin, _ = with_patched_twin(nn.Sequential(nn.LayerNorm(6, elementwise_affine=False)))
        model[0].eps = 5.0
        (shallow := copy.copy(twin[0])).eps = 5.0
        assert_same(shallow(X), model(X))
        self.assertNotIn("forward", vars(twin[0]._replicate_for_data_parallel()))


class OtherLibraries(unittest.TestCase):
    def setUp(self):
        layers = nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU()
        self.model, self.twin, _ = with_patched_twin(randomize(nn.Sequential(*layers)))

    def test_opacus_refuses_a_batch_norm(self):
        self.assertTrue(ModuleValidator.validate(self.twin))

    def test_folding_and_quantization_see_the_layer(self):
        folded = optimization.fuse(self.twin.eval())
        fused = torch.ao.quantization.fuse_modules(self.twin, ["0", "1", "2"])
        for each in (folded, fused):
            self.assertNotIn(nn.BatchNorm2d, map(type, each.modules()))
            assert_same(each(X), self.model.eval()(X))


unittest.main()
