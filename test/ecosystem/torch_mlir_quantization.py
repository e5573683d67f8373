# REQUIRES: full
# RUN: %python %s %plugin
"""The quantizations that torch-mlir exports after a norm fuse into it, and near misses stay."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
import torch.ao.quantization.fx._decomposed
import torch.nn.functional as F

from support.frameworks.torch_export import Function, export
from support.ir import programs
from support.running.runners import RunError

QUANTIZE = torch.ops.quantized_decomposed.quantize_per_tensor
F8 = torch.float8_e4m3fn


def greatest(y):
    return y.abs().amax(-1, keepdim=True)


def by_row(y, scale, least=-128):
    return (y / scale).round().clamp(least, 127).to(torch.int8), scale


def guarded_f8(y, _):
    scale = torch.where(greatest(y) == 0, 1.0, greatest(y) / 448)
    return (y / scale).to(F8), scale


def inverse(y, _):
    most = y.abs().max(-1).values
    return (y * (127 / most[..., None])).round().to(torch.int8), most / 127


def flattened(y, _):
    return by_row(y.reshape(-1, 32), greatest(y.reshape(-1, 32)) / 127)


FUSED = {
    "by row": lambda y, _: by_row(y, greatest(y) / 127),
    "by row, symmetric clamp": lambda y, _: by_row(y, greatest(y) / 127, -127),
    "by row, guarded f8": guarded_f8,
    "by row, times the inverse": inverse,
    "by row, flattened": flattened,
    "by tensor": lambda y, _: [((y / 0.02).round() + 3).clamp(-128, 127).to(torch.int8)],
    "by tensor, PyTorch's op": lambda y, _: [QUANTIZE(y, 0.02, -5, -128, 127, torch.int8)],
    "by tensor, unsigned": lambda y, _: [QUANTIZE(y, 0.02, 131, 0, 255, torch.uint8)],
    "by tensor, f8": lambda y, s: [(y / s[0]).clamp(-448, 448).to(F8)],
    "by channel": lambda y, s: by_row(y, s)[:1],
    "by channel, clamped first": lambda y, s: [(y / s).clamp(-128, 127).round().to(torch.int8)],
}
LEFT = {
    "truncated": lambda y, s: [(y / s).clamp(-128, 127).to(torch.int8)],
    "floored": lambda y, s: [(y / s + 0.5).floor().clamp(-128, 127).to(torch.int8)],
    "narrower clamp": lambda y, s: by_row(y, s, -127)[:1],
    "zero point first": lambda y, s: [(y / s + 3).round().clamp(-128, 127).to(torch.int8)],
    "f8 that overflows": lambda y, s: [(y / s * 8).to(F8)],
    "float result too": lambda y, s: [by_row(y, s)[0], y],
    "magnitude too": lambda y, _: [by_row(y, greatest(y) / 127)[0], greatest(y)],
    "least scale": lambda y, _: by_row(y, greatest(y).clamp(min=3) / 127),
    "over 128": lambda y, _: by_row(y, greatest(y) / 128),
    "signed maximum": lambda y, _: by_row(y, y.amax(-1, keepdim=True) / 127),
    "by column": lambda y, _: by_row(y, y.abs().amax(1, keepdim=True) / 127),
    "another guard": lambda y, _: by_row(y, torch.where(greatest(y) > 0, greatest(y), 1.0) / 127),
}
NORMS = {
    "layer": lambda x, w: F.layer_norm(x, w.shape, w, w - 1),
    "RMS": lambda x, w: F.silu(F.rms_norm(x + w, w.shape, w, 1e-6)),
}


def mismatch(name, actual, expected):
    """PyTorch's own rounding errors move a few of the values that lie near a tie."""
    if expected.dtype == torch.float32:
        return programs.mismatch(name, actual * 100, expected.numpy() * 100)
    is_float = expected.dtype == F8
    expected = expected.float().numpy()
    actual = actual.view(np.uint8) if expected.max() > 127 and not is_float else actual
    actual, expected = (np.nan_to_num(each, nan=1e6) for each in (actual, expected))
    apart = np.abs(actual - expected)
    step = np.abs(expected) / 7 + 2.0**-9 if is_float else 1
    is_right = (apart <= step).all() and np.count_nonzero(apart) <= 2
    return None if is_right else f"{name} has {np.count_nonzero(apart)} other values"


def problems(name, module, fuses, **how):
    inputs = [torch.randn(3, 5, 32), torch.rand(32) + 0.5, torch.rand(32) * 0.02 + 0.01]
    expected = list(module(*inputs))
    # PyTorch's own error in a float result would take up most of the bound.
    if expected[-1].dtype == torch.float32:
        expected[-1] = module(*(x.double() for x in inputs))[-1].float()
    with tempfile.TemporaryDirectory() as folder:
        exported, optimized = Path(folder, "exported.mlir"), Path(folder, "optimized.mlirbc")
        exported.write_text(str(export(module, inputs, **how)))
        try:
            text = programs.stock_mlir_opt(sys.argv[1], exported, optimized, "norm-optimize")
            results = programs.run_all(optimized, [x.numpy() for x in inputs], len(expected))
        except RunError as error:
            return [f"{name}: {error}"]
    ops = programs.norm_ops(text)
    is_fused = any(byte in ops[0].split("->")[1] for byte in ("i8", "f8"))
    if len(ops) != 1 or is_fused != fuses or (fuses and programs.count_reductions(text)):
        return [f"{name} has {ops}"]
    return [mismatch(name, *pair) for pair in zip(results, expected, strict=True)]


torch.manual_seed(0)
found = []
for turn, (name, quantize) in enumerate((FUSED | LEFT).items()):
    for which, how in enumerate([{}, {"dynamic_batch": True}, {"dialect": "tosa"}], turn):
        # TOSA's cast saturates at 127 what torch-mlir means for a uint8. Its product with a
        # reciprocal is a scale, and the zero point after that a bias.
        if name in ("by tensor, unsigned", "zero point first") and "dialect" in how:
            continue
        kind, norm = list(NORMS.items())[which % 2]
        module = Function(lambda x, w, s, q=quantize, norm=norm: tuple(q(norm(x, w), s)))
        found += problems(f"{kind} norm, {name}, {how}", module, name in FUSED, **how)
sys.exit("\n".join(filter(None, found)) or None)
