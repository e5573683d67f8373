# REQUIRES: full
# RUN: %python %s
"""Whole models, most of them pretrained, give the same results with every norm on a kernel."""

import diffusers
import timm
import torch
import torchvision
import transformers

from support.frameworks.torch_checks import assert_same, kernel_calls, randomize, with_patched_twin


def check(model, run, count):
    model, twin, report = with_patched_twin(model.eval())
    assert len(report.replaced) == count and not report.left, report
    with torch.no_grad(), kernel_calls() as layers:
        assert_same(run(twin), run(model))
    assert len(layers) == count, layers


torch.manual_seed(0)
image, tokens = torch.randn(2, 3, 96, 96), torch.randint(1000, 2000, (2, 9))
check(timm.create_model("resnet18.a1_in1k", pretrained=True), lambda m: m(image), 20)
load = transformers.AutoModel.from_pretrained
check(load("sentence-transformers/all-MiniLM-L6-v2"), lambda m: m(tokens)[0], 13)
check(load("google-t5/t5-small"), lambda m: m(tokens, decoder_input_ids=tokens)[0], 32)
check(diffusers.AutoencoderKL(), lambda m: m(image[..., :8, :8]).sample, 18)


def check_training(model, run):
    model, twin, report = with_patched_twin(randomize(model))
    for each in (model, twin):
        run(each).square().mean().backward()
    for own, right in zip(twin.parameters(), model.parameters(), strict=True):
        if right.grad is not None:
            assert_same(own.grad, right.grad, 1e-3)
    calls = report.calls().values()
    assert calls and not report.left and all(each.kernel and not each.pytorch for each in calls), (
        report
    )


small = image[..., :8, :8]
frozen = torchvision.models.resnet18(norm_layer=torchvision.ops.FrozenBatchNorm2d)
check_training(frozen, lambda m: m(small))
check_training(timm.create_model("convnext_atto"), lambda m: m(image))
video = diffusers.AutoencoderKLWan(base_dim=8, dim_mult=[1, 1], temperal_downsample=[False])
check_training(video, lambda m: m(small[:, :, None]).sample)
config = transformers.LlamaConfig(
    hidden_size=64, intermediate_size=64, num_hidden_layers=2, vocab_size=2000, use_cache=False
)
(llama := transformers.LlamaModel(config)).gradient_checkpointing_enable()
check_training(llama, lambda m: m(tokens)[0])
