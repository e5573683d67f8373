"""What the tests of norm_mlir.torch share."""

import copy
from contextlib import contextmanager

import torch
from norm_mlir.torch import _functional, _run, _site, patch
from torch.testing import assert_close

HAS_TORCHSCRIPT = hasattr(torch.jit, "script")


_plan_call, _open_lists = _run.plan_call, []


class _SpySteps(tuple):
    is_spy = True


def _plan_with_spy(fields, tensors, *steps):
    plan = _plan_call(fields, tensors, *steps)
    # A plan with copies comes through here twice.
    if isinstance(plan, str) or hasattr(plan.steps, "is_spy"):
        return plan

    def spy(x):
        for layers in _open_lists:
            layers.append(_run.Layer(*fields))
        return x

    return plan._replace(steps=_SpySteps((*plan.steps, (0, spy))))


_run.plan_call = _site.plan_call = _functional.plan_call = _plan_with_spy


@contextmanager
def kernel_calls():
    """Lists the layer of each kernel that runs. Values alone would also pass on PyTorch's ops."""
    _open_lists.append([])
    try:
        yield _open_lists[-1]
    finally:
        _open_lists.pop()


def randomize(model):
    """A fresh norm's ones and zeros would hide a parameter that is lost."""
    with torch.no_grad():
        for name, tensor in model.state_dict().items():
            if tensor.is_floating_point() and tensor.ndim == 1:
                tensor.uniform_(0.5 if "var" in name else -1.5, 1.5)
    return model


def outcome(work, *arguments):
    """What it returns, or else the type and the words of what it raises."""
    try:
        return work(*arguments)
    except Exception as error:
        # The numbers in autograd's message count every change since a tensor was made.
        return f"{type(error).__name__}: {str(error)[:70]}"


def assert_same_outcome(actual, expected):
    if isinstance(actual, str) or isinstance(expected, str):
        assert isinstance(actual, str) and actual == expected, (actual, expected)
    else:
        assert_close(actual, expected, rtol=1e-4, atol=1e-4, equal_nan=True)


def with_patched_twin(model):
    twin = copy.deepcopy(model)
    return model, twin, patch(twin)


def assert_same(actual, expected, tolerance=None):
    """Also in type and layout."""
    tolerance = tolerance or {2: 4e-2, 4: 1e-4, 8: 1e-10}[expected.itemsize]
    size = max(float(expected.detach().abs().max()), 1.0) if expected.numel() else 1.0
    assert_close(actual, expected, rtol=0, atol=tolerance * size)
    for length, own, its in zip(actual.shape, actual.stride(), expected.stride(), strict=True):
        assert length < 2 or own == its, (actual.stride(), expected.stride())


def assert_same_step(model, twin, x, tolerance=None):
    """Compares outputs, gradients and buffers, and gives the layers of the twin's kernels."""
    found = []
    with kernel_calls() as layers:
        for each in (twin, model):
            each.zero_grad()
            torch.manual_seed(1)
            leaf = x.detach().requires_grad_()
            y = each(leaf)
            y.backward(torch.randn(y.shape).to(y.dtype))
            gradients = [p.grad for p in (leaf, *each.parameters()) if p.grad is not None]
            found.append([y, *(g.contiguous() for g in gradients), *each.buffers()])
    least = min(t.itemsize for t in found[1][:2])
    for actual, expected in zip(*found, strict=True):
        assert_same(actual, expected, tolerance or (4e-2 if least == 2 else None))
    return layers


def negated(tensor):
    """The same values, which memory holds with the other sign."""
    return torch._neg_view(-tensor)


def freed(tensor):
    """A view that starts well into a storage of no bytes."""
    flat = torch.ones(2, 1000, dtype=tensor.dtype)
    view = flat[1, : tensor.numel()].view(tensor.shape)
    flat.untyped_storage().resize_(0)
    return view
