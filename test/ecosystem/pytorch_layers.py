# REQUIRES: full
# RUN: %python %s
# RUN: %python %s --tool norm-run --paths simd
"""Layers of published models, with their own weights and activations, against PyTorch."""

import timm
import torch
import transformers

from support.frameworks.pytorch_layers import case_of, input_of
from support.running import harness


def bert():
    name = "google-bert/bert-base-uncased"
    model = transformers.AutoModel.from_pretrained(name).eval()
    sentences = [
        "The river froze early that year.",
        "Nobody crossed it until the ice had thickened.",
    ]
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    tokens = tokenizer(sentences, padding=True, return_tensors="pt")
    for index in (0, 10):
        layer = model.encoder.layer[index].output.LayerNorm
        yield case_of(f"BERT block {index}", layer, input_of(layer, lambda: model(**tokens)))


def resnet():
    model = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    # Smooth colour fields with grain, which is nearer to a photograph than noise is.
    images = torch.nn.functional.interpolate(torch.randn(4, 3, 14, 14), size=224, mode="bicubic")
    images += 0.1 * torch.randn_like(images)
    for name in ("layer1.0.bn1", "layer4.1.bn2"):
        layer = model.get_submodule(name)
        x = input_of(layer, lambda: model(images))
        yield case_of(f"ResNet {name}, training", layer.train(), x)
        yield case_of(f"ResNet {name}, inference", layer.eval(), x)


def wav2vec2():
    model = transformers.AutoModel.from_pretrained("facebook/wav2vec2-base-960h").eval()
    seconds = torch.arange(16000) / 16000
    chirp = torch.sin(2 * torch.pi * (100 + 1500 * seconds) * seconds) + 0.1 * torch.randn(16000)
    layer = model.feature_extractor.conv_layers[0].layer_norm
    assert isinstance(layer, torch.nn.GroupNorm)
    yield case_of("wav2vec2", layer, input_of(layer, lambda: model.feature_extractor(chirp[None])))


torch.manual_seed(0)
harness.main(__doc__, lambda: [*bert(), *resnet(), *wav2vec2()])
