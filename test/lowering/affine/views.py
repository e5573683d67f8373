# RUN: %python %s --seed 1 --count %{cases 35}
"""Random ops on memrefs with random strides, some in place, against f64.

Each buffer ends at a guard page, and the gaps between a view's elements must stay as they were.
"""

import ctypes
import random

import numpy as np

from support.cases import extreme_data
from support.cases.case import Case, Tensor
from support.cases.element_types import STORAGE, decode, encode
from support.cases.random_cases import random_case
from support.oracles import bounds, gradient_reference
from support.running import trials
from support.running.guarded_buffer import UNWRITTEN, GuardedBuffer
from support.running.runners import CompiledRunner

FLAGS = ([], [], [], ["--threads", "2"], ["--lowering", "linalg"])


def draw_strides(draw, shape, kind):
    """Gives the strides and the offset of a view."""
    order = list(range(len(shape)))
    if kind == "transposed":
        draw.shuffle(order)
    strides, step = [0] * len(shape), draw.choice((2, 3)) if kind == "stepped" else 1
    for axis in reversed(order):
        strides[axis] = step
        step *= max(shape[axis], 1)
        if kind == "sliced" and draw.random() < 0.6:
            step += draw.choice((1, 5, 16))
    offset = 0 if kind == "identity" else draw.choice((0, 3))
    if kind == "reversed" and shape and 0 not in shape:
        axis = draw.randrange(len(shape))
        offset += strides[axis] * (shape[axis] - 1)
        strides[axis] *= -1
    return strides, offset


class View:
    KINDS = ("identity", "dense", "sliced", "sliced", "sliced")
    SLOW_KINDS = ("transposed", "stepped", "reversed")

    def __init__(self, draw, tensor_type, kinds):
        kind, shape = draw.choice(kinds), tensor_type.shape
        self.element = tensor_type.element
        self.strides, self.offset = draw_strides(draw, shape, kind)
        last = sum(max(s, 0) * (n - 1) for s, n in zip(self.strides, shape, strict=True))
        span = self.offset + (0 if 0 in shape else last + 1)
        self._buffer = GuardedBuffer((span,), STORAGE[self.element])
        flat = self._buffer.array
        self.array = np.lib.stride_tricks.as_strided(
            flat[self.offset :], shape, [s * flat.itemsize for s in self.strides]
        )
        self.make_read_only = self._buffer.make_read_only

        hidden = draw.choice((0, 0.5, 1))
        *strides, offset = (
            "?" if draw.random() < hidden else str(n) for n in (*self.strides, self.offset)
        )
        # NumPy's descriptors point at the first element, so a reversed view reaches below that.
        self.rebased = self.offset if kind == "reversed" and offset == "?" else 0
        layout = (
            "" if kind == "identity" else f", strided<[{', '.join(strides)}], offset: {offset}>"
        )
        self.type = f"memref{str(tensor_type).removeprefix('tensor')[:-1]}{layout}>"

    def descriptor(self):
        address = self._buffer.address
        aligned = address + self.rebased * self.array.itemsize
        fields = [address, aligned, self.offset - self.rebased, *self.array.shape, *self.strides]
        return (ctypes.c_int64 * len(fields))(*fields)

    def slack_is_untouched(self):
        return self._buffer.slack_is_untouched()

    def take_values(self):
        """Gives the elements, or None if a gap between them was written to."""
        values = decode(self.array.copy(), self.element)
        self.array[...] = np.frombuffer(bytes([UNWRITTEN]) * self.array.itemsize, self.array.dtype)[
            0
        ]
        return values if (self._buffer.array.view(np.uint8) == UNWRITTEN).all() else None


def overwritten_roles(draw, case):
    """For each result, the operand whose buffer it takes, or None."""
    types = case.result_types()
    roles = [None] * len(types)
    if case.op == "batch_norm" and case.statistics and draw.random() < 0.5:
        roles[1:3] = "mean", "variance"
    free = [role for role in ("x", "residual", "skip", "gate", "grad") if role in case.operands]
    draw.shuffle(free)
    for result, own in enumerate(types):
        is_statistic = case.statistics and 0 < result < len(types) - bool(
            case.attributes.get("return_sum")
        )
        if is_statistic or (own.shape, own.dynamic) != (case.x.type.shape, case.x.type.dynamic):
            continue
        fitting = [role for role in free if case.operands[role].type == types[result]]
        if fitting and draw.random() < 0.6:
            roles[result] = fitting[0]
            free.remove(fitting[0])
    return roles


def huge_case(draw):
    """Large enough for threads, with rows that take the slow path among others."""
    shape, axes = draw.choice(list(extreme_data.THREADED_LAYOUTS.values()))
    rng, element = np.random.default_rng(draw.getrandbits(32)), draw.choice(("f32", "bf16", "f64"))
    kinds = extreme_data.huge_fibers, extreme_data.not_finite_fibers
    values = draw.choice(list(extreme_data.among_ordinary(rng, shape, axes, element, kinds)))
    x = Tensor(values, element, draw.choice(((), range(len(shape)))))
    residual = Tensor(rng.standard_normal(shape), element, x.type.dynamic)
    op = draw.choice(("layer_norm", "rms_norm"))
    return Case("huge", op, x, axes=axes, residual=residual, statistics=True)


def trial(seed, index, module):
    draw = random.Random(f"views {seed} {index}")
    is_huge = index % 5 == 4
    case = huge_case(draw) if is_huge else random_case(seed, index, is_gradient=index % 3 == 2)
    kinds = View.KINDS + View.SLOW_KINDS * (draw.random() < 0.3)
    views = {role: View(draw, tensor.type, kinds) for role, tensor in case.operands.items()}
    outs = [role or f"out{i}" for i, role in enumerate(overwritten_roles(draw, case))]
    for role, tensor in case.operands.items():
        views[role].array[...] = encode(tensor.values, tensor.type.element)
        if role not in outs:
            views[role].make_read_only()
    for name, result_type in zip(outs, case.result_types(), strict=True):
        if name not in views:
            views[name] = View(draw, result_type, kinds)

    arguments = ", ".join(f"%{name}: {view.type}" for name, view in views.items())
    types = ", ".join(views[name].type for name in [*case.operands, *outs])
    module.write_text(
        f"func.func @main({arguments}) {{\n"
        f"  {case.operation([f'%{name}' for name in outs])}\n      : ({types}) -> ()\n"
        "  return\n}\n"
    )
    flags = draw.choice(FLAGS + (["--threads", "3"],) * 4 * is_huge)
    CompiledRunner(module, flags).call("main", list(views.values()))
    results = [views[name].take_values() for name in outs]
    if any(result is None for result in results):
        return [f"with {flags}, the call wrote between the elements of a view"]
    return bounds.mismatches(
        case, results, gradient_reference.evaluate(case), bounds.RELATIVE_BOUND
    )


trials.main(__doc__, trial)
