"""Times lone layers before and after norm_mlir.torch.patch, and the functions of NumPy arrays."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import norm_mlir
import norm_mlir.torch
import timm.layers
import torch
import torchvision
from torch import nn
from transformers.models.cohere.modeling_cohere import CohereLayerNorm
from transformers.models.gemma.modeling_gemma import GemmaRMSNorm
from transformers.models.llama.modeling_llama import LlamaRMSNorm
from transformers.models.qwen3_next.modeling_qwen3_next import Qwen3NextRMSNormGated

from .cases import Shape
from .timing import median_times, sample_times


class Layer(NamedTuple):
    create: Callable[[], nn.Module]
    shape: Shape
    dtype: torch.dtype = torch.float32
    channels_last: bool = False
    inputs: int = 1


def _with(activation: type[nn.Module], norm: Callable[..., nn.Module], *sizes: int) -> Any:
    return lambda: nn.Sequential(norm(*sizes), activation())


LAYERS = [
    Layer(partial(nn.LayerNorm, 320), (1, 320)),
    Layer(partial(nn.LayerNorm, 768), (1, 16, 768)),
    Layer(partial(nn.LayerNorm, 384), (2, 197, 384)),
    Layer(partial(nn.LayerNorm, 1024), (4, 256, 1024)),
    Layer(partial(nn.LayerNorm, 768), (4, 128, 768), torch.bfloat16),
    Layer(partial(nn.RMSNorm, 512), (8, 64, 512)),
    Layer(partial(LlamaRMSNorm, 2048), (1, 1, 2048)),
    Layer(partial(LlamaRMSNorm, 2048), (1, 256, 2048), torch.bfloat16),
    Layer(partial(GemmaRMSNorm, 1152), (1, 32, 1152)),
    Layer(partial(CohereLayerNorm, 1024), (1, 64, 1024)),
    Layer(partial(Qwen3NextRMSNormGated, 128), (1024, 128), inputs=2),
    Layer(partial(timm.layers.LayerNorm2d, 96), (1, 96, 28, 28), channels_last=True),
    Layer(partial(nn.GroupNorm, 8, 64), (1, 64, 8, 8)),
    Layer(_with(nn.SiLU, nn.GroupNorm, 32, 320), (1, 320, 32, 32)),
    Layer(partial(nn.GroupNorm, 32, 256), (2, 256, 32, 32), channels_last=True),
    Layer(partial(nn.InstanceNorm2d, 64, affine=True), (1, 64, 64, 64)),
    Layer(partial(nn.InstanceNorm2d, 64), (1, 64, 64, 64), channels_last=True),
    Layer(partial(nn.BatchNorm1d, 128), (16, 128)),
    Layer(partial(nn.BatchNorm2d, 256), (8, 256, 4, 4)),
    Layer(_with(nn.ReLU, nn.BatchNorm2d, 64), (16, 64, 32, 32)),
    Layer(_with(nn.ReLU6, nn.BatchNorm2d, 96), (8, 96, 28, 28), channels_last=True),
    Layer(partial(torchvision.ops.FrozenBatchNorm2d, 256), (1, 256, 38, 50)),
]


def time_layer(layer: Layer, rounds: int) -> tuple[str, list[dict[str, list[float]]]]:
    """Gives its name, and PyTorch's seconds and ours: in evaluation, and in a step of training."""
    torch.set_num_threads(1)
    models = {"eager": layer.create().to(layer.dtype)}
    models["patched"] = copy.deepcopy(models["eager"])
    report = norm_mlir.torch.patch(models["patched"])
    layout = torch.channels_last if layer.channels_last else torch.contiguous_format
    grad, *inputs = (
        torch.randn(layer.shape, dtype=layer.dtype)
        .contiguous(memory_format=layout)
        .requires_grad_(i > 0)
        for i in range(1 + layer.inputs)
    )

    def step(model: nn.Module, leaves: list[torch.Tensor]) -> Any:
        return torch.autograd.grad(model(*inputs), leaves, grad)

    with torch.no_grad():
        forward = {name: partial(model.eval(), *inputs) for name, model in models.items()}
        torch.testing.assert_close(*(run() for run in forward.values()), rtol=0.02, atol=0.02)
        times = [sample_times(forward, rounds, 1)]
    with torch.enable_grad():
        steps = {n: partial(step, m.train(), [*inputs, *m.parameters()]) for n, m in models.items()}
        times.append(sample_times(steps, rounds, 1))
    if (
        not all(calls.kernel and not calls.pytorch for calls in report.calls().values())
        or not report.replaced
    ):
        raise RuntimeError(f"a kernel did not run: {report}")
    classes = "+".join(type(m).__name__ for m in models["eager"].modules() if not m._modules)
    words = (
        classes,
        "x".join(map(str, layer.shape)),
        "bf16" * (layer.dtype.itemsize == 2),
        "nhwc" * layer.channels_last,
    )
    return " ".join(filter(None, words)), times


def time_functions(shape: Shape, rounds: int) -> dict[str, float]:
    """The seconds of a layer norm through each function."""
    torch.set_num_threads(1)
    x, weight = torch.randn(shape), torch.randn(shape[-1:])
    operands = x, shape[-1:], weight, weight
    runs: dict[str, Callable[[], Any]] = {
        "PyTorch": partial(nn.functional.layer_norm, *operands),
        "norm_mlir.torch": partial(norm_mlir.torch.layer_norm, *operands),
        "norm_mlir": partial(norm_mlir.layer_norm, x.numpy(), weight.numpy(), weight.numpy()),
    }
    for run in runs.values():
        torch.testing.assert_close(torch.as_tensor(run()), runs["PyTorch"]())
    return median_times(runs, rounds, 1)
