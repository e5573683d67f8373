"""Times whole models before and after norm_mlir.torch.patch, and under torch.compile."""

import copy
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from typing import Any, NamedTuple
from unittest import mock

import norm_mlir.torch
import torch
from norm_mlir import _cache
from norm_mlir.torch import _run
from torch import Tensor

from .networks import Network
from .timing import median_ratio, sample_times


class ModelTiming(NamedTuple):
    name: str
    layers: int
    eager_seconds: float
    # Eager's time over another's: by the number of threads, and "patched", "compiled" or "backend".
    gains: dict[tuple[int, str], float]
    # The bytes that autograd holds after a patched forward pass, over eager's. None in inference.
    memory: float | None
    # What the first step takes beyond a later one, with an empty cache and with a full one.
    first_step: tuple[float, float]


def _saved_bytes(step: Callable[[], Tensor]) -> int:
    sizes = {}

    def note(node: Any, seen: set[Any]) -> None:
        saved = [getattr(node, name) for name in dir(node) if name.startswith("_saved_")]
        for t in (*saved, *getattr(node, "saved_tensors", ())):
            if isinstance(t, Tensor):
                sizes[t.untyped_storage().data_ptr()] = t.untyped_storage().nbytes()
        for earlier in {each for each, _ in node.next_functions if each} - seen:
            seen.add(earlier)
            note(earlier, seen)

    with mock.patch.object(Tensor, "backward", lambda loss: note(loss.grad_fn, set())):
        step()
    return sum(sizes.values())


def _seconds_of_first(model: Any, step: Callable[[], Tensor]) -> float:
    """As in a new process."""
    norm_mlir.torch.unpatch(model)
    norm_mlir.torch.patch(model)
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
        models["backend"] = torch.compile(copy.deepcopy(models["eager"]), backend="norm")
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
        cold, warm = (_seconds_of_first(models["patched"], steps["patched"]) for _ in range(2))
    samples = {}
    for count in threads:
        torch.set_num_threads(count)
        # Inductor's code is for one number of threads.
        timed = steps if count == threads[0] else {n: steps[n] for n in ("eager", "patched")}
        samples[count] = sample_times(timed, 3 * rounds, count)
    gains = {
        (count, name): median_ratio(times["eager"], times[name])
        for count, times in samples.items()
        for name in times
        if name != "eager"
    }
    eager, later = (statistics.median(samples[threads[0]][n]) for n in ("eager", "patched"))
    before, after = (_saved_bytes(steps[name]) for name in ("eager", "patched"))
    memory = after / before if before else None
    return ModelTiming(network.name, layers, eager, gains, memory, (cold - later, warm - later))
