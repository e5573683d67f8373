"""Seeded gradient cases in f64 that are small, and far from any kink."""

import itertools

import numpy as np

from support.cases.case import Case, Tensor
from support.cases.random_cases import Domain, random_case
from support.oracles.gradient_reference import differentiate


def small_gradients(seed, count):
    domain = Domain(("f64",), farthest_mean=3, most_elements=200)
    cases = (random_case(seed, index, domain, is_gradient=True) for index in itertools.count())
    # A row of one or two elements has a deviation as small as epsilon's root.
    tame = (
        case
        for case in cases
        if case.x.values.size
        and all(np.all(r.size < 1e3) and np.all(r.slack < 1e-9) for r in differentiate(case))
    )
    return list(itertools.islice(tame, count))


def forward_of(case, **changed):
    """The op that the case is the gradient of, with some operands' values changed."""
    operands = {role: each for role, each in case.operands.items() if "grad" not in role}
    for role, values in changed.items():
        operands[role] = Tensor(values, "f64", operands[role].type.dynamic)
    attributes = {key: value for key, value in case.attributes.items() if key != "wrt"}
    attributes["return_sum"] = "sum_grad" in case.operands
    return Case(case.name, case.op, **operands, **attributes)
