"""A patched layer's state: its traces, the plans that follow from them, and its counts."""

from collections import Counter
from typing import Any

import torch
from torch import nn
from torch.autograd import profiler

from .._native import gather
from ._fallback import Tensors
from ._plan import Outcome, Plan, order_of
from ._run import is_checkpointed, plan_call, plans, run
from ._spy import Reader, Trace
from ._tracer import Formula

_AGAIN, _NO_PICK = "the trace has read further tensors", 255
_is_autocasting = torch._C._is_any_autocast_enabled


def _run_formula(plan: Plan, tensors: Tensors) -> Outcome:
    """For a layer that does more than call a kernel."""
    (layer, origins, _, counter, is_cumulative), followers = plan.details
    if is_cumulative:
        layer = layer._replace(momentum=1 / (float(tensors[counter]) + 1))
    results = run(plans, plan_call, layer, tuple([each and each.of(tensors) for each in origins]))
    if not isinstance(results, str):
        if counter is not None:
            tensors[counter].add_(1)
        for follower in followers:
            results[0] = follower(results[0])
    return results


class _Site:
    """One way to call a module, for as long as the guards hold."""

    def __init__(
        self, module: nn.Module, count: int, names: tuple[str, ...], follower: nn.Module | None
    ) -> None:
        self.module, self.count, self.names, self.follower = module, count, names, follower
        self.reader = Reader()
        self.guards: tuple[Any, ...] = ()
        self.places: tuple[Any, ...] = ()
        self.plans: dict[object, Plan | str] = {}
        self.traces: dict[object, Trace] = {}

    def _trace(self, args: Tensors) -> Trace:
        if self.follower is not None and not self.reader.is_bare(self.module):
            return Trace("it has a hook")
        # Its ops are no part of the model's work.
        if is_profiled := profiler._is_profiler_enabled:
            torch.autograd._enable_record_function(False)
        try:
            return self.reader.trace(self.module, args, self.names, self.follower)
        finally:
            if is_profiled:
                torch.autograd._enable_record_function(True)

    def _key(self, modes: Any, tensors: Tensors, is_sized: bool) -> object:
        """A formula that reads no size serves all inputs of one layout."""
        return (
            modes,
            torch.is_grad_enabled(),
            *(
                t
                if t is None
                else (t.dtype, t.shape, t.stride())
                if is_sized or i >= self.count
                else (
                    t.dtype,
                    order_of(t),
                    *(size == 1 for size in t.shape),
                    t.permute(order_of(t)).is_contiguous(),
                )
                for i, t in enumerate(tensors)
            ),
        )

    def plan(self, modes: Any, tensors: Tensors) -> Plan | str:
        if len(self.plans) > 256:
            self.plans.clear()
            self.traces.clear()
        traces = self.traces
        trace = traces.get(self._key(modes, tensors, False)) or traces.get(
            self._key(modes, tensors, True)
        )
        if not trace:
            if all(t is None for t in tensors[: self.count]):
                return "it has no tensor for an argument"
            trace = self._trace(tensors[: self.count])
            self.guards, self.places = (
                tuple(self.reader.guards.notes.values()),
                tuple(self.reader.places),
            )
            all_of = gather((), self.places, tuple(tensors[: self.count])) or ()
            is_sized = (
                trace.formula.is_sized if isinstance(trace.formula, Formula) else trace.has_failed
            )
            traces[self._key(modes, all_of, is_sized)] = trace
            if len(all_of) > len(tensors):
                return _AGAIN
        if isinstance(formula := trace.formula, str):
            return formula
        if (
            formula.counter is not None
            or trace.followers
            or any(o and o.is_computed for o in formula.origins)
        ):
            return Plan(_run_formula, details=(formula, trace.followers))
        plan = plan_call(
            formula.layer, tuple(each and each.of(tensors) for each in formula.origins)
        )
        picks = bytes(
            _NO_PICK if not each or each.index is None else each.index for each in formula.origins
        )
        return plan if isinstance(plan, str) else plan._replace(picks=picks)


class State:
    def __init__(self) -> None:
        self.kernel_calls = 0
        self.reasons: Counter[str] = Counter()
        # By the way of calling, the site that was used last and then a few earlier ones, as for
        # training and evaluation.
        self.sites: dict[object, list[_Site]] = {}

    def __reduce__(self) -> Any:
        """A copy of the module traces again."""
        return State, ()

    def call(
        self, module: nn.Module, args: Any, names: tuple[str, ...], follower: nn.Module | None
    ) -> Outcome:
        """The last arguments go by `names`."""
        key = len(args), names, follower
        if (sites := self.sites.get(key)) is None:
            sites = self.sites[key] = []
        for site in sites:
            if (tensors := gather(site.guards, site.places, args)) is not None:
                break
        else:
            site, tensors = _Site(module, *key), args
            sites[:] = site, *sites[:3]
        modes = _is_autocasting() and tuple(
            (torch.is_autocast_enabled(d), torch.get_autocast_dtype(d)) for d in ("cpu", "cuda")
        )
        results = run(site.plans, site.plan, (modes, not is_checkpointed()), tensors)
        return self.call(module, args, names, follower) if results is _AGAIN else results
