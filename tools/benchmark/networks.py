"""Whole models, with random weights. Inductor would choose channels last, so all get that."""

from collections.abc import Callable
from typing import Any, NamedTuple

import timm
import torch
import torch.nn.functional as F
import torchvision
import transformers
from torch import Tensor, nn

# Takes the model, which may be patched or compiled, and gives a step of work that returns a result.
Driver = Callable[[Any], Callable[[], Tensor]]


class Network(NamedTuple):
    name: str
    create: Callable[[], nn.Module]
    drive: Driver


def _training(*shape: int, layout: torch.memory_format = torch.channels_last) -> Driver:
    def drive(model: Any) -> Callable[[], Tensor]:
        x, labels = torch.randn(shape).to(memory_format=layout), torch.randint(10, shape[:1])
        model.to(memory_format=layout)
        # So small a rate keeps every contender's weights alike, however many steps it takes.
        optimizer = torch.optim.SGD(model.train().parameters(), lr=1e-9)

        def step() -> Tensor:
            optimizer.zero_grad()
            logits = model(x)
            F.cross_entropy(logits, labels).backward()
            optimizer.step()
            return logits.detach()

        return step

    return drive


def _inference(*shapes: tuple[int, ...]) -> Driver:
    def drive(model: Any) -> Callable[[], Tensor]:
        inputs = [torch.randn(shape).to(memory_format=torch.channels_last) for shape in shapes]
        model.eval().to(memory_format=torch.channels_last)
        step: Callable[[], Tensor] = torch.no_grad()(lambda: model(*inputs))
        return step

    return drive


def _decoding(model: Any) -> Callable[[], Tensor]:
    token, model = torch.tensor([[7]]), model.eval()
    step: Callable[[], Tensor] = torch.no_grad()(lambda: model(token, use_cache=False).logits)
    return step


def _decoder(family: str, width: int, depth: int) -> nn.Module:
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=4096,
        hidden_size=width,
        intermediate_size=width * 8 // 3,
        num_hidden_layers=depth,
        head_dim=64,
        num_attention_heads=width // 64,
        num_key_value_heads=width // 128,
    )
    return transformers.AutoModelForCausalLM.from_config(config)


def _unet_block(channels: int) -> nn.Module:
    def half() -> list[nn.Module]:
        return [nn.GroupNorm(32, channels), nn.SiLU(), nn.Conv2d(channels, channels, 3, padding=1)]

    block = nn.Sequential(*half(), *half())
    block.register_forward_hook(lambda _, inputs, y: inputs[0] + y)
    return block


NETWORKS = [
    Network(
        "ResNet-18, training on 16x3x64x64",
        lambda: torchvision.models.resnet18(num_classes=10),
        _training(16, 3, 64, 64),
    ),
    Network(
        "MobileNetV2, training on 8x3x96x96",
        lambda: torchvision.models.mobilenet_v2(num_classes=10),
        _training(8, 3, 96, 96),
    ),
    Network(
        "EfficientNet-B0, training on 8x3x96x96",
        lambda: timm.create_model("efficientnet_b0", num_classes=10),
        _training(8, 3, 96, 96),
    ),
    Network(
        "ResNet-18, training on 2x3x64x64 with channels first",
        lambda: torchvision.models.resnet18(num_classes=10),
        _training(2, 3, 64, 64, layout=torch.contiguous_format),
    ),
    Network(
        "EfficientNet-B0, 4x3x224x224",
        lambda: timm.create_model("efficientnet_b0"),
        _inference((4, 3, 224, 224)),
    ),
    Network("Llama of 8 layers of 512, one token", lambda: _decoder("llama", 512, 8), _decoding),
    Network("Qwen3 of 8 layers of 256, one token", lambda: _decoder("qwen3", 256, 8), _decoding),
    Network("U-Net block, 1x128x64x64", lambda: _unet_block(128), _inference((1, 128, 64, 64))),
    Network(
        "ViT-Tiny, 1x3x224x224",
        lambda: timm.create_model("vit_tiny_patch16_224"),
        _inference((1, 3, 224, 224)),
    ),
]
