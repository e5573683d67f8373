"""The accuracy tables of docs/ops.md and docs/gpu.md."""

import numpy as np

from support.cases.element_types import QUANTIZED, arithmetic_type, round_to, unit_in_last_place
from support.oracles.reference import quantize

RELATIVE_BOUND = {"f32": 1e-5, "f64": 1e-12}
WEBGPU_BOUND = {"f32": 1e-4}
# Literal results are written with six decimals.
LITERAL_ROUNDING = 5e-7


def allowed_error(result, element, input_element, relative=RELATIVE_BOUND):
    if result.name == "sum":
        return result.slack
    arithmetic = arithmetic_type(input_element)
    bound = result.slack + relative[arithmetic] * (
        result.size + np.abs(result.values) + result.deviation
    )
    if element not in (arithmetic, "f64", *QUANTIZED):
        bound = bound + unit_in_last_place(result.values, element)
    return bound


def describe_mismatch(name, actual, expected, bound):
    """Gives None where `actual` is within the bound, and has the same NaNs and infinities."""
    if actual.shape != expected.shape:
        return f"{name} has shape {actual.shape}, expected {expected.shape}"
    with np.errstate(invalid="ignore"):
        right = (np.abs(actual - expected) <= bound) & np.isfinite(expected)
    if not right.all():
        right |= (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    if right.all():
        return None
    at = tuple(int(i) for i in np.unravel_index(np.argmin(right), right.shape))
    return (
        f"{name}{list(at)} is {float(actual[at])!r}, expected {float(expected[at])!r} within "
        f"{np.broadcast_to(bound, right.shape)[at]:.3g}; {(~right).sum()} of {right.size} are wrong"
    )


def _overflowed(values, element):
    """A result that its type can't hold must be infinite."""
    rounded = round_to(values, element)
    return np.where(np.isinf(rounded), rounded, values)


def _quantized_range(case, exact, bound, found_scale):
    """Gives the middle and the half width of what the values within the bound quantize to."""
    bound = np.where(np.isfinite(exact), bound, 0)
    low, high = (quantize(case, exact + side * bound, found_scale) for side in (-1, 1))
    return (low + high) / 2, np.abs(high - low) / 2


def mismatches(case, actual_results, reference_results, relative=RELATIVE_BOUND):
    """Lists how a case's results miss the reference, or its literal values."""
    found = []
    results = zip(actual_results, reference_results, case.result_types(), strict=True)
    for index, (actual, reference, result_type) in enumerate(results):
        bound = allowed_error(reference, result_type.element, case.arithmetic, relative)
        if result_type.element in QUANTIZED:
            expected, bound = _quantized_range(case, reference.values, bound, actual_results[-1])
        else:
            expected = _overflowed(reference.values, result_type.element)
        found.append(describe_mismatch(reference.name, actual, expected, bound))
        if index < len(case.literal):
            literal = np.broadcast_to(np.asarray(case.literal[index], float), result_type.shape)
            name = f"literal {reference.name}"
            bound = 0 if result_type.element in QUANTIZED else bound
            found.append(describe_mismatch(name, actual, literal, bound + LITERAL_ROUNDING))
    return [message for message in found if message]
