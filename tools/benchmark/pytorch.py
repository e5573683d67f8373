"""PyTorch's eager kernels, which allocate their own output."""

import functools
from collections.abc import Callable

import numpy as np
import torch
from torch.nn import functional

from .cases import EPSILON, Case
from .data import Array, Contender, Data


def _share(array: Array, case: Case) -> torch.Tensor:
    if case.element == "bf16":
        tensor = torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    else:
        tensor = torch.from_numpy(array)
    return tensor.movedim(-1, 1) if case.channels_last and array.ndim > 1 else tensor


def _norm(case: Case, t: dict[str, torch.Tensor]) -> Callable[[], torch.Tensor]:
    x, scale, bias = t["x"], t["scale"], t.get("bias")
    bind = functools.partial
    if case.op == "layer":
        return bind(functional.layer_norm, x, (case.channels,), scale, bias, EPSILON)
    if case.op == "rms":
        return bind(functional.rms_norm, x, [case.channels], scale, EPSILON)
    if case.op == "instance":
        return bind(functional.instance_norm, x, weight=scale, bias=bias, eps=EPSILON)
    if case.op == "group":
        return bind(functional.group_norm, x, case.groups, scale, bias, EPSILON)
    statistics = t.get("mean"), t.get("variance")
    training = case.op == "batch_train"
    return bind(functional.batch_norm, x, *statistics, scale, bias, training, eps=EPSILON)


def pytorch(data: Data, threads: int) -> Contender:
    case = data.case
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    tensors = {name: _share(array, case) for name, array in data.operands.items()}
    norm = _norm(case, tensors)

    def fused() -> torch.Tensor:
        return norm().add_(tensors["residual"]).relu_()

    run = fused if case.fused else norm

    def result() -> Array:
        y = run()
        return np.asarray((y.movedim(1, -1) if case.channels_last else y).float())

    return Contender(run, result)
