# RUN: %python %s
"""The reference's gradients are the slopes of the forward reference."""

import numpy as np

from support.cases.small_gradients import forward_of, small_gradients
from support.oracles import reference
from support.oracles.gradient_reference import differentiate

STEP = 1e-6


def loss(case, role, values):
    results = reference.evaluate(forward_of(case, **{role: values}))
    weights = [reference.parameter(case, role) for role in case.operands if "grad" in role]
    return sum((each.values * weight).sum() for each, weight in zip(results, weights, strict=True))


rng = np.random.default_rng(0)
seen = set()
for case in small_gradients(1, 400):
    for role, result in zip(case.differentiated_roles(), differentiate(case), strict=True):
        values = case.operands[role].values
        direction = rng.standard_normal(values.shape)
        ahead, behind = (loss(case, role, values + step * direction) for step in (STEP, -STEP))
        slope, expected = (ahead - behind) / (2 * STEP), (result.values * direction).sum()
        bound = 1e-5 * (1 + np.abs(result.values * direction).sum())
        assert abs(slope - expected) <= bound, f"d{role}: {slope}, {expected}\n{case.function('f')}"
        seen |= {role, case.op, case.attributes.get("activation")}
assert len(seen) == 6 + 6 + 9, seen
