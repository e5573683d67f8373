# REQUIRES: full
# RUN: %python %s %plugin
"""L2 norms, unbiased variances and epsilons outside the root become one op, with their values."""

import sys

import torch
import torch.nn.functional as F
from diffusers.models.autoencoders.autoencoder_kl_wan import WanRMS_norm

from support.frameworks import exported_blocks
from support.frameworks.torch_export import Function, export


def annotated(x, a, b):
    """As in "The Annotated Transformer"."""
    return a * (x - x.mean(-1, keepdim=True)) / (x.std(-1, keepdim=True) + 1e-2) + b


def biased(x, a, b):
    deviation = x.std(-1, keepdim=True, unbiased=False)
    return (x - x.mean(-1, keepdim=True)) / (deviation + 1e-2) * a + b


def unbiased_inside(x, a, b):
    return (x - x.mean(-1, keepdim=True)) * torch.rsqrt(x.var(-1, keepdim=True) + 1e-2) * a + b


def first_rms_norm(x, a, _):
    return a * (x / (x.norm(2, dim=-1, keepdim=True) * x.shape[-1] ** -0.5 + 1e-2))


def floor_under_root(x, *_):
    return x * torch.rsqrt(x.square().sum(-1, keepdim=True).clamp(min=1e-4))


def l2_inside(x, *_):
    return x * torch.rsqrt((x * x).sum(-1, keepdim=True) + 1e-2)


def channels(x, *_):
    """As in StyleGAN's and VGG's feature norms."""
    return x / (x.square().sum(1, keepdim=True).sqrt() + 1e-2)


def video_autoencoder():
    layer = WanRMS_norm(5, images=True, bias=True)
    for parameter in layer.parameters():
        torch.nn.init.normal_(parameter.requires_grad_(False))
    return Function(lambda layer, x, *_: layer(x[..., None]), layer)


torch.manual_seed(0)
FORMS = {
    "layer_norm": [annotated, biased, unbiased_inside],
    "rms_norm": [first_rms_norm, floor_under_root, l2_inside, channels],
}
modules = {(f.__name__, op): Function(f) for op, functions in FORMS.items() for f in functions}
modules["normalize", "rms_norm"] = Function(lambda x, *_: F.normalize(x, dim=-1))
modules["floor", "rms_norm"] = Function(lambda x, a, _: F.normalize(x, dim=-1, eps=0.01) * a)
modules["video autoencoder", "rms_norm"] = video_autoencoder()

# The rows lie on either side of each epsilon, and one is all zeros.
sizes = torch.tensor([0, 1e-4, 1e-3, 1e-2, 1, 30])[:, None, None]
inputs = [torch.randn(6, 5, 24) * sizes, torch.rand(24) + 0.5, torch.randn(24)]
found = []
for (name, op), module in modules.items():
    sources = {
        "linalg": export(module, inputs),
        "dynamic": export(module, inputs, dynamic_batch=True),
        "tosa": export(module, inputs, "tosa"),
    }
    expected = module.double()(*(x.double() for x in inputs)).float().numpy()
    for form, source in sources.items():
        arrays = [x.numpy() for x in inputs]
        found += exported_blocks.problems(
            sys.argv[1], f"{name}, {form}", str(source), op, arrays, expected
        )
sys.exit("\n".join(found) or None)
