# REQUIRES: full
# RUN: %python %s
"""Ops at the edges of WebGPU: its dispatch and binding limits, and its lack of 16-bit storage."""

import numpy as np

from support.cases.case import OPERAND_ORDER, Case, Tensor
from support.running import harness

rng = np.random.default_rng(0)


def data(shape, element="f32", dynamic=(), mean=0):
    return Tensor(rng.normal(mean, 1, shape), element, dynamic)


def many_rows():
    yield Case("65537 rows", "layer_norm", data((65537, 4), dynamic=[0], mean=100), statistics=True)
    # One invocation to an element, in more workgroups than a dimension of the grid holds.
    x = data((65537, 257), "f16")
    yield Case("a second dimension of workgroups", "scale_shift", x, scale=data(257))


def split_reductions():
    """Each part has its own mean, which the merge must account for."""
    layouts = {
        "rows": ((2, 70004), [1], "f32"),
        "odd rows": ((3, 70001), [1], "f16"),
        "columns": ((9001, 20), [0], "f32"),
        "odd columns": ((9001, 19), [0], "bf16"),
        "planes": ((37, 3, 1001), [0, 2], "f32"),
    }
    for name, (shape, axes, element) in layouts.items():
        drift = np.linspace(-2, 2, shape[axes[0]])
        drift = drift.reshape([-1 if axis == axes[0] else 1 for axis in range(len(shape))])
        x = data(shape, element, dynamic=axes[:1], mean=drift + (100 if element == "f32" else 3))
        yield Case(f"split {name}", "layer_norm", x, axes=axes, statistics=True)


def odd_halves():
    """Two elements share a word, which then belongs to two rows or ends the buffer."""
    for element in ("f16", "bf16"):
        x, skip = data((301, 7), element), data((301, 7), element)
        fused = {"scale": data(7, element), "skip": skip, "return_sum": True}
        yield Case(f"odd {element} rows", "layer_norm", x, **fused)
        running = {"mean": data(7, element), "variance": Tensor(rng.uniform(1, 2, 7), element)}
        training = {"training": True, "statistics": True}
        yield Case(f"odd {element} columns", "batch_norm", x, **running, **training)
        yield Case(f"one {element}", "scale_shift", data(1, element), bias=data(1, element))


def many_buffers():
    """A dispatch binds 8 at most."""
    for shape in ((5, 12, 8), (5, 7, 3)):
        channel = {role: data(shape[1]) for role in ("scale", "bias", "mean")}
        channel["variance"] = rng.uniform(0.5, 2, shape[1])
        every = {**channel, "residual": data(shape), "skip": data(shape), "return_sum": True}
        yield Case("9 buffers", "batch_norm", data(shape), **every)
        yield Case("11 buffers", "batch_norm", data(shape), **every, training=True, statistics=True)
        for place in ("input", "output"):
            gated = {**every, "gate": data(shape, "bf16"), "gate_at": place}
            yield Case("8 operands for one result", "batch_norm", data(shape), **gated)
            yield Case(
                "12 buffers", "batch_norm", data(shape), **gated, training=True, statistics=True
            )
    whole = {role: data((5, 12), "f16") for role in OPERAND_ORDER[1:8]}
    whole["variance"] = rng.uniform(0.5, 2, (5, 12))
    yield Case("8 full-size operands", "layer_norm", data((5, 12), dynamic=[0]), **whole)
    bytes_too = {"quant_scale": np.full((5, 12), 0.1), "zero_point": Tensor(np.ones((5, 12)), "i8")}
    yield Case("10 operands", "layer_norm", data((5, 12)), **whole, **bytes_too, output_type="i8")
    full = {role: data((5, 12)) for role in ("scale", "bias", "residual", "skip")}
    yield Case("9 buffers", "layer_norm", data((5, 12)), **full, statistics=True, return_sum=True)


def empty_tensors():
    """A size that only one operand's type shows to be 0 leaves a kernel with nothing to bind."""
    x = data((3, 0, 8), dynamic=[0, 1])
    yield Case("empty through its skip", "layer_norm", x, skip=data((3, 0, 8)), return_sum=True)
    yield Case("empty and static", "scale_shift", data((0, 7), "f16"), bias=data(7))


def contained_nan():
    for shape, axis in (((19, 3), 1), ((37, 12), 0)):
        x = rng.standard_normal(shape)
        x.flat[[0, -1]] = np.nan, np.inf
        yield Case(f"NaN along axis {axis}", "layer_norm", x, axes=[axis], activation="relu")


parser = harness.argument_parser(__doc__)
parser.set_defaults(paths=["webgpu"])
kinds = (many_rows, split_reductions, odd_halves, many_buffers, empty_tensors, contained_nan)
harness.check((case for kind in kinds for case in kind()), parser.parse_args())
