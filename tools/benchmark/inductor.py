"""The code that Inductor generates for PyTorch's form of a case, called with no wrapper."""

from typing import Any

import torch
from torch._functorch import config as autograd_config
from torch._inductor import config
from torch._inductor.compile_fx import compile_fx, compile_fx_inner
from torch.fx.experimental.proxy_tensor import make_fx

from . import pytorch
from .data import Contender, Data

config.size_asserts = False
# A pool of compilers would stay behind, and disturb the timing.
config.compile_threads = 1
# A hit in this cache would hide the inner function. Inductor's own cache stays on.
autograd_config.enable_autograd_cache = False


def forms(data: Data, threads: int) -> list[Contender]:
    layer, tensors = pytorch.prepare(data, threads)
    arguments = list(tensors.values())
    graphs = []

    def flat(*values: torch.Tensor) -> Any:
        return tuple(layer(dict(zip(tensors, values, strict=True))))

    def keep(*inputs: Any, **options: Any) -> Any:
        graphs.append(compile_fx_inner(*inputs, **options))
        return graphs[-1]

    with config.patch({"cpp.threads": threads}):
        compile_fx(make_fx(flat)(*arguments), arguments, inner_compile=keep)
    call = graphs[0].current_callable
    # It empties the list that it is given.
    return [pytorch.contender(data.case, lambda: call(arguments.copy()))]


def version() -> str:
    return pytorch.version()
