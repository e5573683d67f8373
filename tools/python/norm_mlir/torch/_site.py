"""A patched layer's state: its traces, the plans that follow from them, and its counts."""

from collections import Counter
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.autograd import profiler

from .._native import run_sites
from ._fallback import Tensors
from ._plan import NO_PICK, Outcome, Plan, order_of
from ._run import plan_call
from ._spy import Reader, Trace
from ._tracer import Formula

# The outcome of a call that must start again, since its trace has added guards and tensors.
AGAIN = "it was traced"
# How many arguments a call has, the names of the last ones, and a module to fuse after it.
Way = tuple[int, tuple[str, ...], nn.Module | None]


def _plan_formula(formula: Formula, followers: Any, tensors: Tensors) -> Plan | str:
    layer, origins = formula.layer, formula.origins
    counter = NO_PICK if formula.counter is None else formula.counter
    sources = [NO_PICK if not each or each.position is None else each.position for each in origins]

    def pick(tensors: Tensors) -> Tensors:
        return [None if index == NO_PICK else tensors[index] for index in sources]

    operands = pick(tensors)
    steps = tuple(
        (role, each.step(operands[role]))
        for role, each in enumerate(origins)
        if each and each.is_computed
    )
    if isinstance(plan := plan_call(layer, operands, steps), str):
        return plan

    update = plan.finish

    def finish(tensors: Tensors, results: list[Any]) -> list[Any]:
        results = update(pick(tensors), results) if update else results
        for follower in followers:
            results[0] = follower(results[0])
        return results

    picks = bytes(NO_PICK if role == NO_PICK else sources[role] for role in plan.picks)
    plan = plan._replace(picks=picks, counter=counter, is_cumulative=formula.is_cumulative)
    return plan._replace(finish=finish) if followers or update else plan


class _Site:
    """One way to call a module, for as long as the guards hold."""

    def __init__(self, state: "State", module: nn.Module, way: Way) -> None:
        self.state, self.module, self.way = state, module, way
        self.reader = Reader()
        self.plans: dict[object, object] = {}
        self.traces: dict[object, Trace] = {}

    def publish(self) -> None:
        """A few earlier sites stay, as for training and evaluation."""
        others = [each for each in self.state.sites.get(self.way, ()) if each[2] is not self.plans]
        guards, places = tuple(self.reader.guards.notes.values()), tuple(self.reader.places)
        self.state.sites[self.way] = (guards, places, self.plans, self.plan), *others[:3]

    def _trace(self, args: Tensors) -> Trace:
        _, names, follower = self.way
        if all(t is None for t in args):
            return Trace("it has no tensor for an argument")
        if follower is not None and not self.reader.is_bare(self.module):
            return Trace("it has a hook")
        # Its ops are no part of the model's work.
        if is_profiled := profiler._is_profiler_enabled:
            torch.autograd._enable_record_function(False)
        try:
            return self.reader.trace(self.module, args, names, follower)
        finally:
            if is_profiled:
                torch.autograd._enable_record_function(True)

    def _key(self, modes: Any, tensors: Tensors, is_sized: bool) -> object:
        """A formula that reads no size serves all inputs of one layout."""
        key = [modes, torch.is_grad_enabled()]
        for index, t in enumerate(tensors):
            if t is None or is_sized or index >= self.way[0]:
                key.append(t if t is None else (t.dtype, t.shape, t.stride()))
            else:
                is_dense = t.permute(order := order_of(t)).is_contiguous()
                key.append((t.dtype, order, is_dense, *(size == 1 for size in t.shape)))
        return tuple(key)

    def plan(self, modes: Any, tensors: Tensors) -> Plan | str:
        if len(self.plans) > 256:
            self.plans.clear()
            self.traces.clear()
        key, args = partial(self._key, modes), tensors[: self.way[0]]
        trace = self.traces.get(key(tensors, False)) or self.traces.get(key(tensors, True))
        if not trace:
            trace = self._trace(args)
            self.publish()
            all_of = *args, *(owner.get(name) for owner, name in self.reader.places)
            formula = trace.formula
            is_sized = formula.is_sized if isinstance(formula, Formula) else trace.has_failed
            self.traces[key(all_of, is_sized)] = trace
            if len(all_of) > len(tensors):
                return AGAIN
        if isinstance(trace.formula, str):
            return trace.formula
        return _plan_formula(trace.formula, trace.followers, tensors)


class State:
    def __init__(self) -> None:
        self.kernel_calls = 0
        self.reasons: Counter[str] = Counter()
        # As the native module reads them.
        self.sites: dict[Way, tuple[Any, ...]] = {}

    def __reduce__(self) -> Any:
        """A copy of the module traces again."""
        return State, ()

    def call(self, module: nn.Module, args: Any, way: Way) -> Outcome:
        while (outcome := run_sites(self.sites.get(way, ()), args)) is None or outcome is AGAIN:
            if outcome is None:
                _Site(self, module, way).publish()
        return outcome
