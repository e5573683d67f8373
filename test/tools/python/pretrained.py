# REQUIRES: full
# RUN: %python %s
"""Whole models, most of them pretrained, give the same outputs with every norm on a kernel."""

import diffusers
import timm
import torch
import transformers

from support.frameworks.torch_checks import assert_same, kernel_calls, with_patched_twin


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
