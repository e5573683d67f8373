"""The norm layers of current models, from the libraries that define them where those exist."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from timm.layers import BatchNormAct2d
from torch import nn
from torchvision.ops import Conv2dNormActivation
from transformers.models.falcon_h1.modeling_falcon_h1 import FalconH1RMSNormGated
from transformers.models.gemma.modeling_gemma import GemmaRMSNorm
from transformers.models.mamba2.modeling_mamba2 import Mamba2RMSNormGated
from transformers.models.qwen3.modeling_qwen3 import Qwen3RMSNorm
from transformers.models.qwen3_next.modeling_qwen3_next import Qwen3NextRMSNormGated

from support.frameworks.torch_export import Function, export

WIDTH, CHANNELS = 16, 6
# A size of None is the batch.
TOKENS, IMAGE = (None, 3, WIDTH), (None, CHANNELS, 4, 5)


@dataclass(frozen=True)
class Layer:
    module: nn.Module
    shapes: tuple
    parts: str  # what each of its norm ops must have, as words of that op's line
    function: Callable = lambda module, *inputs: module(*inputs)
    op_count: int = 1
    f32_inputs: tuple = ()  # those that stay f32 in a bf16 model
    training: bool = False

    @property
    def is_conditioned(self):
        return len(self.shapes[-1]) == 2

    def inputs(self, dtype, batch=2):
        generator = torch.Generator().manual_seed(0)
        return [
            (4 * torch.rand([size or batch for size in shape], generator=generator) - 1.5).to(
                torch.float32 if index in self.f32_inputs else dtype
            )
            for index, shape in enumerate(self.shapes)
        ]

    def model(self, dtype):
        """A scale of 3 takes some elements to each piece of an activation."""
        module = copy.deepcopy(self.module).train(self.training)
        generator = torch.Generator().manual_seed(1)
        for name, tensor in module.state_dict().items():
            if tensor.is_floating_point():
                draw = torch.rand(tensor.shape, generator=generator)
                tensor.copy_(0.5 + draw if "running" in name else 0.5 + 3 * draw)
        return Function(self.function, module.to(dtype))

    def export(self, dtype, dialect, dynamic):
        batched = [shape[0] is None for shape in self.shapes]
        return export(self.model(dtype), self.inputs(dtype), dialect, dynamic and batched)


def _query_and_key(norms, projection):
    query, key, _ = projection.unflatten(-1, (6, WIDTH)).split([4, 1, 1], dim=2)
    return norms[0](query), norms[1](key)


def _query_of_flat_slice(norm, projection):
    return norm(projection[..., : 2 * WIDTH].unflatten(-1, (2, WIDTH)))


def _modulate(norm, x, conditioning):
    shift, scale = conditioning.chunk(2, dim=1)
    return norm(x) * (1 + scale[:, None]) + shift[:, None]


def _gated_add_and_modulate(norm, stream, branch, conditioning):
    gate, shift, scale = conditioning.chunk(3, dim=1)
    stream = stream + gate.unsqueeze(1) * branch
    return norm(stream) * (1 + scale[:, None]) + shift[:, None], stream


def _gated_add_and_addcmul(norm, stream, branch, conditioning):
    gate, shift, scale = conditioning[:, None].chunk(3, dim=2)
    stream = torch.addcmul(stream, branch, gate)
    return torch.addcmul(shift, norm(stream), scale + 1), stream


def _gated_add_in_f32(norm, stream, branch, conditioning):
    """As in Wan, which widens each step."""
    gate, shift, scale = conditioning[:, None].float().chunk(3, dim=2)
    stream = (stream.float() + branch * gate).type_as(stream)
    return (norm(stream.float()) * (1 + scale) + shift).type_as(stream), stream


def _f32_stream(norm, stream, branch):
    stream = stream + branch
    return norm(stream).to(branch.dtype), stream


def _f32_stream_layer_norm(norm, stream, branch):
    """As under autocast."""
    stream = branch.float() + stream
    y = F.layer_norm(stream, (WIDTH,), norm.weight.float(), norm.bias.float())
    return y.to(branch.dtype), stream


def _f32_stream_narrowed_first(norm, stream, branch):
    """As between two of Mamba2's blocks."""
    stream = stream + branch
    return norm(stream.to(norm.weight.dtype)), stream


def _stream_that_starts(norm, embedding, branch):
    stream = embedding.float() + branch.float()
    return norm(stream).to(branch.dtype), stream


def _batch_norm(activation, **options):
    return nn.Sequential(nn.BatchNorm2d(CHANNELS, **options), activation)


def _plain_layer_norm():
    return nn.LayerNorm(WIDTH, elementwise_affine=False, eps=1e-6)


_INPUT_GATE = 'rms_norm scale gate gate_activation = "silu" gate_at = "input"'
_OUTPUT_GATE = 'rms_norm scale gate gate_activation = "silu"'
_GATED_ADD = 'layer_norm scale bias skip gate gate_at = "input" return_sum'
_DIT = (TOKENS, TOKENS, (None, 3 * WIDTH))

LAYERS = {
    "mamba2": Layer(Mamba2RMSNormGated(WIDTH, WIDTH), (TOKENS, TOKENS), _INPUT_GATE),
    "mamba2-groups": Layer(Mamba2RMSNormGated(WIDTH, 4), (TOKENS, TOKENS), _INPUT_GATE),
    "falcon-h1-input": Layer(
        FalconH1RMSNormGated(WIDTH, n_groups=2, norm_before_gate=False),
        (TOKENS, TOKENS),
        _INPUT_GATE,
    ),
    "falcon-h1-output": Layer(
        FalconH1RMSNormGated(WIDTH, n_groups=2), (TOKENS, TOKENS), _OUTPUT_GATE
    ),
    "qwen3-next": Layer(Qwen3NextRMSNormGated(WIDTH), (TOKENS, TOKENS), _OUTPUT_GATE),
    "gemma": Layer(GemmaRMSNorm(WIDTH), (TOKENS,), "rms_norm scale"),
    "qwen3-heads": Layer(
        nn.ModuleList([Qwen3RMSNorm(WIDTH), Qwen3RMSNorm(WIDTH)]),
        ((None, 3, 6 * WIDTH),),
        "rms_norm scale",
        _query_and_key,
        op_count=2,
    ),
    "qwen3-flat-slice": Layer(
        Qwen3RMSNorm(WIDTH), ((None, 3, 6 * WIDTH),), "rms_norm scale", _query_of_flat_slice
    ),
    "dit-modulate": Layer(
        _plain_layer_norm(), (TOKENS, (None, 2 * WIDTH)), "layer_norm scale bias", _modulate
    ),
    "dit": Layer(_plain_layer_norm(), _DIT, _GATED_ADD, _gated_add_and_modulate),
    "dit-addcmul": Layer(_plain_layer_norm(), _DIT, _GATED_ADD, _gated_add_and_addcmul),
    "dit-wide": Layer(_plain_layer_norm(), _DIT, _GATED_ADD, _gated_add_in_f32),
    "stream-rms": Layer(
        Qwen3RMSNorm(WIDTH),
        (TOKENS, TOKENS),
        "rms_norm scale skip return_sum",
        _f32_stream,
        f32_inputs=(0,),
    ),
    "stream-layer": Layer(
        nn.LayerNorm(WIDTH),
        (TOKENS, TOKENS),
        "layer_norm scale bias skip return_sum",
        _f32_stream_layer_norm,
        f32_inputs=(0,),
    ),
    "stream-mamba2": Layer(
        Qwen3RMSNorm(WIDTH),
        (TOKENS, TOKENS),
        "rms_norm scale skip return_sum",
        _f32_stream_narrowed_first,
        f32_inputs=(0,),
    ),
    "stream-start": Layer(
        GemmaRMSNorm(WIDTH), (TOKENS, TOKENS), "rms_norm scale skip return_sum", _stream_that_starts
    ),
    "instance-leaky-relu": Layer(
        nn.Sequential(nn.InstanceNorm2d(CHANNELS, affine=True), nn.LeakyReLU(0.2)),
        (IMAGE,),
        'instance_norm "leaky_relu" negative_slope',
    ),
    "instance-bare-leaky-relu": Layer(
        nn.Sequential(nn.InstanceNorm2d(CHANNELS), nn.LeakyReLU()), (IMAGE,), '"leaky_relu"'
    ),
    "batch-sigmoid": Layer(_batch_norm(nn.Sigmoid()), (IMAGE,), '"sigmoid"'),
    "batch-spelled-hardswish": Layer(
        _batch_norm(nn.Identity()),
        (IMAGE,),
        '"hardswish"',
        lambda norm, x: (y := norm(x)) * F.relu6(y + 3) / 6,
    ),
    "batch-hardsigmoid-and-mul": Layer(
        _batch_norm(nn.Identity()),
        (IMAGE,),
        '"hardswish"',
        lambda norm, x: F.hardsigmoid(y := norm(x)) * y,
    ),
    "batch-clamp": Layer(
        _batch_norm(nn.Identity()), (IMAGE,), '"relu6"', lambda norm, x: norm(x).clamp(0, 6)
    ),
}
for _name, _activation in {"relu6": nn.ReLU6, "hardswish": nn.Hardswish}.items():
    _modules = {
        "torchvision": nn.Sequential(
            *list(Conv2dNormActivation(CHANNELS, CHANNELS, activation_layer=_activation))[1:]
        ),
        "timm": BatchNormAct2d(CHANNELS, act_layer=_activation),
    }
    for _library, _module in _modules.items():
        LAYERS[f"{_library}-{_name}"] = Layer(_module, (IMAGE,), f'"{_name}"')
    LAYERS[f"timm-training-{_name}"] = Layer(
        _modules["timm"], (IMAGE,), f'batch_norm training unbiased "{_name}"', training=True
    )
    LAYERS[f"training-{_name}"] = Layer(
        _batch_norm(_activation(), track_running_stats=False),
        (IMAGE,),
        f'batch_norm training "{_name}"',
        training=True,
    )
    LAYERS[f"tracking-{_name}"] = Layer(
        _batch_norm(_activation(), momentum=0.25),
        (IMAGE,),
        f'batch_norm training unbiased "{_name}"',
        training=True,
    )
