"""PyTorch models with their backward passes. Parameters and running values are arguments."""

from dataclasses import dataclass, replace

import torch
from torch import nn
from torch._decomp import get_decompositions
from torch.fx.experimental.proxy_tensor import make_fx

from support.frameworks.torch_export import Function, export

_SPELLED_OUT = [
    getattr(torch.ops.aten, f"native_{name}")
    for name in ("layer_norm_backward", "group_norm_backward", "batch_norm_backward", "batch_norm")
] + [torch.ops.aten.silu_backward]


@dataclass(frozen=True)
class Joint:
    """Takes x, dy, parameters and running values. Gives y, gradients and new running values."""

    model: nn.Module
    shape: tuple
    op: str
    wrt: str = "input scale bias"  # of each gradient op; empty where none may be found
    count: int = 1
    shared_biases: int = 0  # ops that leave the bias's gradient to another, which has the same
    dtype: torch.dtype = torch.float32
    dialect: str = "linalg"
    dynamic_batch: bool = False
    decomposed: bool = False  # by PyTorch, before torch-mlir sees the graph

    def _state(self):
        running = [each for each in self.model.named_buffers() if each[1].is_floating_point()]
        return dict(self.model.named_parameters()), dict(running)

    def inputs(self, batch=None):
        generator = torch.Generator().manual_seed(0)
        shape = (batch or self.shape[0], *self.shape[1:])
        parameters, running = self._state()
        large = [torch.randn(shape, generator=generator) + mean for mean in (1, 0)]
        shapes = [each.shape for each in (parameters | running).values()]
        small = [torch.rand(each, generator=generator) for each in shapes]
        small = [each + 0.5 if each.ndim == 1 else each - 0.5 for each in small]
        return [each.to(self.dtype) for each in large + small]

    def function(self, x, dy, *values):
        parameters, running = self._state()
        state = dict(zip(parameters | running, values, strict=True))
        state |= {name: state[name].clone() for name in running}
        for name, _ in self.model.named_buffers():
            state.setdefault(name, torch.zeros((), dtype=torch.int64))
        wanted = [x] if "input" in self.wrt or not self.wrt else []
        wanted += [state[name] for name, each in parameters.items() if each.requires_grad]
        for each in wanted:
            each.requires_grad_()
        y = torch.func.functional_call(self.model, state, x)
        return y, *torch.autograd.grad(y, wanted, dy), *(state[name] for name in running)

    def export(self):
        inputs = self.inputs()
        mode = "symbolic" if self.dynamic_batch else "real"
        table = get_decompositions(_SPELLED_OUT if self.decomposed else [])
        graph = make_fx(lambda *each: self.function(*each), table, mode)(*inputs)
        dynamic = self.dynamic_batch and [True, True] + [False] * (len(inputs) - 2)
        return export(Function(graph), self.inputs(), self.dialect, dynamic)


class Formula(nn.Module):
    def __init__(self, function, *shapes):
        super().__init__()
        self.function = function
        self.values = nn.ParameterList(torch.ones(shape) for shape in shapes)

    def forward(self, x):
        return self.function(x, *self.values)


class Residual(nn.Sequential):
    def forward(self, x):
        return x + super().forward(x)


class Block(nn.Module):
    """As in ResNet. A shortcut's norm shares the gradient of its output with the branch's."""

    def __init__(self, has_shortcut=False):
        super().__init__()

        def layers():
            return nn.Linear(4, 4, bias=False), nn.BatchNorm1d(4)

        self.branch = nn.Sequential(*layers(), nn.ReLU(), *layers())
        self.shortcut = nn.Sequential(*layers()) if has_shortcut else nn.Identity()

    def forward(self, x):
        return (self.branch(x) + self.shortcut(x)).relu()


def _widened(x):
    return x.to(torch.promote_types(x.dtype, torch.float32))


def _rms(x, detach=False):
    variance = x.pow(2).mean(-1, keepdim=True)
    return x * torch.rsqrt((variance.detach() if detach else variance) + 1e-6)


def _llama(size):
    return Formula(lambda x, scale: scale * _rms(_widened(x)).to(x.dtype), size)


def _gemma(x, weight):
    return (_rms(_widened(x)) * (1 + _widened(weight))).to(x.dtype)


def _divided_rms(x, scale):
    return x / ((x * x).mean(-1, keepdim=True) + 1e-6).sqrt() * scale


def _channels_first(x, scale, bias, detach=False):
    mean = x.mean(1, keepdim=True)
    centred = x - (mean.detach() if detach else mean)
    deviation = torch.sqrt(centred.pow(2).mean(1, keepdim=True) + 1e-6)
    return scale[:, None] * (centred / deviation) + bias[:, None]


def _frozen(model):
    return model.requires_grad_(False)


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.projections = nn.ModuleList(nn.Linear(8, 8, bias=False) for _ in range(3))

    def forward(self, x):
        query, key, value = (each(x) for each in self.projections)
        return (query @ key.transpose(1, 2)).sigmoid() @ value


def _post_norms(depth):
    branches = [Attention() if i % 2 else nn.Linear(8, 8, bias=False) for i in range(depth)]
    return nn.Sequential(*(nn.Sequential(Residual(each), nn.LayerNorm(8)) for each in branches))


def _pre_norm():
    return Residual(_llama(8), nn.Linear(8, 8, bias=False))


_ROWS, _IMAGES, _NO_BIAS = (2, 3, 8), (2, 4, 3, 5), "input scale"

BLOCKS = {
    "layer": Joint(nn.LayerNorm(8), _ROWS, "layer_norm"),
    "layer-plain": Joint(
        nn.LayerNorm((3, 8), elementwise_affine=False), _ROWS, "layer_norm", "input"
    ),
    "layer-no-bias": Joint(nn.LayerNorm(7, bias=False), (7, 7), "layer_norm", _NO_BIAS),
    "layer-frozen": Joint(_frozen(nn.LayerNorm(8)), _ROWS, "layer_norm", "input"),
    "layer-first": Joint(nn.LayerNorm(8), _ROWS, "layer_norm", "scale bias"),
    "layer-one-sample": Joint(nn.LayerNorm(8), (1, 3, 8), "layer_norm"),
    "layer-one-row": Joint(nn.LayerNorm(8), (1, 8), "layer_norm"),
    "layer-one-plain-row": Joint(
        nn.LayerNorm(8, elementwise_affine=False), (8,), "layer_norm", "input"
    ),
    "layer-gelu": Joint(nn.Sequential(nn.LayerNorm(8), nn.GELU()), _ROWS, "layer_norm"),
    "layer-twice": Joint(
        nn.Sequential(nn.LayerNorm(8), nn.LayerNorm(8)), _ROWS, "layer_norm", count=2
    ),
    "layer-plain-twice": Joint(
        nn.Sequential(*(nn.LayerNorm(each, elementwise_affine=False) for each in (8, (3, 8)))),
        _ROWS,
        "layer_norm",
        "input",
        count=2,
    ),
    "layer-post": Joint(_post_norms(8), _ROWS, "layer_norm", count=8),
    "layer-by-hand": Joint(Formula(_channels_first, 3, 3), _ROWS, "layer_norm"),
    "rms": Joint(nn.RMSNorm(8, eps=1e-6), _ROWS, "rms_norm", _NO_BIAS),
    "rms-plain": Joint(Formula(_rms), (5, 6), "rms_norm", "input"),
    "rms-plain-twice": Joint(
        nn.Sequential(Formula(_rms), Formula(_rms)), (5, 6), "rms_norm", "input", 2
    ),
    "rms-llama": Joint(_llama(8), _ROWS, "rms_norm", _NO_BIAS),
    "rms-gemma": Joint(Formula(_gemma, 8), _ROWS, "rms_norm", _NO_BIAS),
    "rms-divided": Joint(Formula(_divided_rms, 8), _ROWS, "rms_norm", _NO_BIAS),
    "rms-residual": Joint(Residual(_llama(8)), _ROWS, "rms_norm", _NO_BIAS),
    "rms-pre": Joint(nn.Sequential(_pre_norm(), _pre_norm()), _ROWS, "rms_norm", _NO_BIAS, 2),
    "batch": Joint(nn.BatchNorm2d(4), _IMAGES, "batch_norm"),
    "batch-rows": Joint(nn.BatchNorm1d(4), (6, 4), "batch_norm"),
    "batch-plain": Joint(nn.BatchNorm2d(4, affine=False), _IMAGES, "batch_norm", "input"),
    "batch-first": Joint(nn.BatchNorm2d(4), _IMAGES, "batch_norm", "scale bias"),
    "batch-relu": Joint(nn.Sequential(nn.BatchNorm2d(4), nn.ReLU()), _IMAGES, "batch_norm"),
    "batch-twice": Joint(
        nn.Sequential(nn.BatchNorm2d(4), Residual(nn.BatchNorm2d(4)), nn.ReLU()),
        _IMAGES,
        "batch_norm",
        count=2,
    ),
    "batch-blocks": Joint(
        nn.Sequential(Block(), Block(has_shortcut=True), Block()),
        (16, 4),
        "batch_norm",
        count=7,
        shared_biases=1,
    ),
    "group": Joint(nn.GroupNorm(2, 4), _IMAGES, "group_norm"),
    "group-silu": Joint(
        nn.Sequential(nn.GroupNorm(2, 4), nn.SiLU()), (2, 4, 2, 2), "group_norm", decomposed=True
    ),
    "instance": Joint(nn.InstanceNorm2d(4, affine=True), _IMAGES, "instance_norm"),
    "detached-variance": Joint(Formula(lambda x, g: g * _rms(x, True), 8), _ROWS, "rms_norm", ""),
    "detached-mean": Joint(
        Formula(lambda *each: _channels_first(*each, detach=True), 3, 3), _ROWS, "layer_norm", ""
    ),
}
for suffix, change, names in (
    ("f16", {"dtype": torch.float16}, ("layer", "layer-twice", "rms", "rms-llama", "rms-gemma")),
    ("f16", {"dtype": torch.float16}, ("rms-residual", "batch-relu", "group")),
    ("f64", {"dtype": torch.float64}, ("layer", "rms", "batch")),
    ("dynamic", {"dynamic_batch": True}, ("layer", "layer-by-hand", "rms-residual", "batch-relu")),
    ("decomposed", {"decomposed": True}, ("layer", "batch", "group", "instance")),
    ("tosa", {"dialect": "tosa"}, ("layer", "rms", "batch")),
):
    BLOCKS |= {f"{name}-{suffix}": replace(BLOCKS[name], **change) for name in names}
