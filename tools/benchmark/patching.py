"""Times whole models before and after norm_mlir.torch.patch, and one small call."""

import copy
import operator
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from typing import NamedTuple

import norm_mlir.torch
import torch
from norm_mlir.torch import _cache, _run
from torch import Tensor, nn

from .networks import Network
from .timing import median_times, sample_times


class ModelTiming(NamedTuple):
    name: str
    layers: int
    eager_seconds: float
    # Eager's time over another's: by the number of threads, and "patched", "compiled" or "both".
    gains: dict[tuple[int, str], float]
    # What the first step takes beyond a later one, with an empty cache and with a full one.
    first_step: tuple[float, float]


def _seconds_of_first(step: Callable[[], Tensor]) -> float:
    """As in a new process."""
    _cache.load_kernel.cache_clear()
    _run.plans.clear()
    start = time.perf_counter()
    step()
    return time.perf_counter() - start


def time_network(network: Network, threads: list[int], rounds: int, compiles: bool) -> ModelTiming:
    torch.set_grad_enabled(True)
    torch.manual_seed(0)
    models = {"eager": network.create()}
    models["patched"] = copy.deepcopy(models["eager"])
    layers = len(norm_mlir.torch.patch(models["patched"]).replaced)
    if compiles:
        torch.compiler.reset()
        models["compiled"] = torch.compile(copy.deepcopy(models["eager"]))
        models["both"] = torch.compile(copy.deepcopy(models["patched"]))
    steps, results = {}, {}
    torch.set_num_threads(threads[0])
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NORM_CACHE_DIR"] = cache
        for name, model in models.items():
            torch.manual_seed(1)
            steps[name] = network.drive(model)
            # Inductor would draw other numbers for a dropout.
            with torch._inductor.config.patch(fallback_random=True):
                results[name] = steps[name]()
            torch.testing.assert_close(results[name], results["eager"], rtol=1e-3, atol=1e-3)
        os.environ["NORM_CACHE_DIR"] = os.path.join(cache, "empty")
        cold, warm = (_seconds_of_first(steps["patched"]) for _ in range(2))
    samples = {}
    for count in threads:
        torch.set_num_threads(count)
        # Inductor's code is for one number of threads.
        timed = steps if count == threads[0] else {n: steps[n] for n in ("eager", "patched")}
        samples[count] = sample_times(timed, 3 * rounds, count)
    # The gains are smaller than the machine's drift, which two times of one round share.
    gains = {
        (count, name): statistics.median(map(operator.truediv, times["eager"], times[name]))
        for count, times in samples.items()
        for name in times
        if name != "eager"
    }
    eager, later = (statistics.median(samples[threads[0]][n]) for n in ("eager", "patched"))
    return ModelTiming(network.name, layers, eager, gains, (cold - later, warm - later))


def time_small_call(rounds: int) -> dict[str, dict[str, float]]:
    """Gives PyTorch's seconds and ours, for each way to call a layer norm on 1x256."""
    torch.set_grad_enabled(True)
    torch.set_num_threads(1)
    x, layer = torch.randn(1, 256), nn.LayerNorm(256)
    patched = copy.deepcopy(layer)
    norm_mlir.torch.patch(patched)
    operands = x, (256,), layer.weight, layer.bias
    theirs, ours = nn.functional.layer_norm, norm_mlir.torch.layer_norm
    functions = {"eager": lambda: theirs(*operands), "patched": lambda: ours(*operands)}
    modules = {"eager": lambda: layer(x), "patched": lambda: patched(x)}
    torch.testing.assert_close([ours(*operands), patched(x)], [layer(x)] * 2)
    with torch.no_grad():
        found = {"function": median_times(functions, rounds, 1)}
        found["module"] = median_times(modules, rounds, 1)
    return found | {"function, recording for autograd": median_times(functions, rounds, 1)}
