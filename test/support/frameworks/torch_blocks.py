"""Small PyTorch programs, each with one norm. Parameters are arguments, so they hold no weights."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F

from support.frameworks.torch_export import Function, export


@dataclass(frozen=True)
class Block:
    function: Callable
    shapes: tuple
    op: str  # what --norm-raise must find
    dtype: torch.dtype = torch.float32
    dialect: str = "linalg"
    dynamic_batch: bool = False
    keep: tuple = ()
    reference: Callable | None = None  # where the export does not compute `function`

    def inputs(self, batch=None):
        """Vectors are positive, since one may be a variance."""
        generator = torch.Generator().manual_seed(0)
        shapes = [(batch or self.shapes[0][0], *self.shapes[0][1:]), *self.shapes[1:]]
        draws = [torch.rand(shape, generator=generator) for shape in shapes]
        return [(d + 0.5 if d.ndim == 1 else 4 * d - 1).to(self.dtype) for d in draws]

    def export(self):
        module = Function(self.function)
        return export(module, self.inputs(), self.dialect, self.dynamic_batch, self.keep)


def _layer(x, scale, bias):
    return F.layer_norm(x, scale.shape, scale, bias, eps=1e-5)


def _layer_two_axes(x, scale, bias):
    return F.layer_norm(x, scale.shape, scale, bias, eps=1e-3)


def _layer_channels_first(x, scale, bias):
    """As in ConvNeXt."""
    mean = x.mean(1, keepdim=True)
    variance = (x - mean).pow(2).mean(1, keepdim=True)
    return scale[:, None, None] * ((x - mean) / torch.sqrt(variance + 1e-6)) + bias[:, None, None]


def _add_layer(x, skip, scale, bias):
    return F.layer_norm(x + skip, scale.shape, scale, bias, eps=1e-12)


def _layer_gelu(x, scale, bias):
    return F.gelu(_layer(x, scale, bias))


def _layer_gelu_tanh(x, scale, bias):
    return F.gelu(_layer(x, scale, bias), approximate="tanh")


def _layer_gelu_tanh_as_exported(x, scale, bias):
    """torch-mlir's linalg has 0.797724 for sqrt(2 / pi), which is 0.797885."""
    y = _layer(x, scale, bias)
    return y / 2 * (1 + torch.tanh(0.797724 * (y + 0.044715 * y**3)))


def _rms(x, scale):
    return F.rms_norm(x, scale.shape, scale, eps=1e-6)


def _rms_t5(x, scale):
    """T5 widens only the operand of the square."""
    squares = x.float().pow(2).mean(-1, keepdim=True)
    return scale * (x * torch.rsqrt(squares + 1e-6)).to(scale.dtype)


def _rms_llama(x, scale):
    """Llama widens the input once."""
    wide = x.float()
    return scale * (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-5)).to(x.dtype)


def _group(x, scale, bias):
    return F.group_norm(x, 2, scale, bias, eps=1e-6)


def _group_silu(x, scale, bias):
    return F.silu(_group(x, scale, bias))


def _instance(x, scale, bias):
    return F.instance_norm(x, weight=scale, bias=bias, eps=1e-5)


def _batch(x, scale, bias, mean, variance):
    return F.batch_norm(x, mean, variance, scale, bias, eps=1e-3)


def _batch_add_relu(x, residual, *parameters):
    return F.relu(_batch(x, *parameters) + residual)


def _batch_training(x, scale, bias):
    return F.batch_norm(x, None, None, scale, bias, training=True, eps=1e-5)


_TOKENS, _WIDTH = (2, 3, 8), (8,)
_IMAGE, _CHANNELS = (2, 6, 4, 5), (6,)

BLOCKS = {
    "layer": Block(_layer, (_TOKENS, _WIDTH, _WIDTH), "layer_norm"),
    "layer-two-axes": Block(_layer_two_axes, (_TOKENS, (3, 8), (3, 8)), "layer_norm"),
    "layer-channels-first": Block(
        _layer_channels_first, (_IMAGE, _CHANNELS, _CHANNELS), "layer_norm"
    ),
    "add-layer": Block(_add_layer, (_TOKENS, _TOKENS, _WIDTH, _WIDTH), "layer_norm"),
    "layer-gelu": Block(_layer_gelu, (_TOKENS, _WIDTH, _WIDTH), "layer_norm"),
    "layer-gelu-tanh": Block(_layer_gelu_tanh, (_TOKENS, _WIDTH, _WIDTH), "layer_norm"),
    "rms": Block(_rms, (_TOKENS, _WIDTH), "rms_norm"),
    "rms-t5": Block(_rms_t5, (_TOKENS, _WIDTH), "rms_norm"),
    "rms-llama": Block(_rms_llama, (_TOKENS, _WIDTH), "rms_norm"),
    "group": Block(_group, (_IMAGE, _CHANNELS, _CHANNELS), "group_norm"),
    "group-silu": Block(_group_silu, (_IMAGE, _CHANNELS, _CHANNELS), "group_norm"),
    "instance": Block(_instance, (_IMAGE, _CHANNELS, _CHANNELS), "instance_norm"),
    "batch": Block(_batch, (_IMAGE, *[_CHANNELS] * 4), "batch_norm"),
    "batch-add-relu": Block(_batch_add_relu, (_IMAGE, _IMAGE, *[_CHANNELS] * 4), "batch_norm"),
    "batch-training": Block(_batch_training, (_IMAGE, _CHANNELS, _CHANNELS), "batch_norm"),
}


def _add_variants(suffix, names, **changes):
    BLOCKS.update({f"{name}-{suffix}": replace(BLOCKS[name], **changes) for name in names.split()})


_add_variants(
    "f16",
    "layer rms rms-t5 rms-llama group-silu instance batch batch-training",
    dtype=torch.float16,
)
# PyTorch's own decomposition of a group norm exports only with static sizes.
_add_variants("native", "group group-silu", keep=(torch.ops.aten.native_group_norm.default,))
_add_variants("dynamic", "layer group-native batch-training", dynamic_batch=True)
_add_variants(
    "tosa",
    "layer add-layer layer-gelu layer-gelu-tanh rms group-silu group-silu-native instance "
    "batch-add-relu batch-training layer-f16",
    dialect="tosa",
)
BLOCKS["layer-gelu-tanh"] = replace(
    BLOCKS["layer-gelu-tanh"], reference=_layer_gelu_tanh_as_exported
)
