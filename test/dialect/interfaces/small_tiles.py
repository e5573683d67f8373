# RUN: env NORM_PLUGIN=%plugin %python %s --seed 1 --count %{cases 30}
"""Schedules over sizes of 0 and 1, remainders and idle threads agree with the untiled op.

So does folding casts. Where a dynamic size is wrong, each of them must still fail.
"""

import itertools
import os
import random
import re
from dataclasses import dataclass, field

import numpy as np

from support.cases.case import Tensor
from support.cases.random_cases import Domain, random_case
from support.ir import schedules
from support.oracles import bounds, gradient_reference
from support.running import trials
from support.running.runners import CompiledRunner, RunError, run_tool

SMALL = Domain(most_elements=100)
LOOPS = ("for", "tile_sizes", "num_threads", "num_threads")
REFUSAL = re.compile("can't be tiled|failed to fuse")
# A failed check, or a verifier's complaint about sizes that the lowering has made static.
SIZE_ERROR = re.compile("ended with SIGABRT|error: .*(size|dimension)")


@dataclass
class Plan:
    function: str
    steps: list = field(default_factory=list)
    may_be_refused: bool = False
    before: list = field(default_factory=list)


def telling_sizes(case):
    """The input's sizes on the free axes that another operand follows, with None if dynamic."""
    roles = case.differentiated_roles() if case.is_gradient else case.operands
    axes = {axis for role in set(roles) - {"x"} for axis in schedules.followed_axes(case, role)}
    x = case.x.type
    return {
        None if axis in x.dynamic and x.shape[axis] else x.shape[axis]
        for axis in axes & schedules.free_axes(case)
    }


def small_case(draw, seed, index):
    is_gradient = draw.random() < 0.65
    wanted = draw.choice(({1}, {1}, {1}, {2, 3, 4, 5}, {2, 3, 4, 5}, {0}, {None}, set()))
    for attempt in itertools.count():
        case = random_case(seed, index * 100_000 + attempt, SMALL, is_gradient)
        # MLIR's verifier takes no slice of a static size of 0.
        is_sliceable = all(
            n or axis in tensor.type.dynamic
            for tensor in case.operands.values()
            for axis, n in enumerate(tensor.type.shape)
        )
        if is_sliceable and (not wanted or wanted & telling_sizes(case)):
            return case


def draw_sizes(draw, how, axes, free):
    """Gives a tile size or a number of threads for each of `axes`, and whether all are free."""
    is_wild = draw.random() < 0.2 or not free & set(axes)
    choices = (0, 1, 2, 2, 3, 3, 8) if how == "num_threads" else (0, 1, 1, 1, 2, 3, 8)
    while True:
        sizes = [draw.choice(choices) * (is_wild or axis in free) for axis in axes]
        if any(sizes):
            return sizes, all(axis in free for axis, n in zip(axes, sizes, strict=True) if n)


def draw_loops(draw, case, handle, axes):
    """Tiles an op whose loops follow those axes of the case's input."""
    how, channel = draw.choice(LOOPS), schedules.channel_axis(case)
    sizes, is_free = draw_sizes(draw, how, axes, schedules.free_axes(case))
    if how != "num_threads" and channel in axes and case.op == "group_norm":
        sizes[axes.index(channel)] = (
            schedules.channels_in_whole_groups(draw, case) or sizes[axes.index(channel)]
        )
    count = sum(map(bool, sizes)) if how == "for" else 1
    return schedules.tile(handle, how, sizes), [f"{handle}_loop{i}" for i in range(count)], is_free


def tiling(draw, case):
    """The op may be on buffers, and its tile may be tiled again."""
    is_dps, is_on_buffers = draw.random() < 0.5, draw.random() < 0.2
    # Stock bufferization would take the read-only argument for the destination.
    function = schedules.function(case, is_dps, in_place=draw.random() < 0.4 and not is_on_buffers)
    plan = Plan(function, before=[schedules.BUFFERIZE] * is_on_buffers)
    plan.steps.append(schedules.match("%op", case.full_name + ".into" * (is_dps or is_on_buffers)))
    for handle in ["%op", "%op_tile"][: draw.choice((1, 1, 2))]:
        step, _, is_free = draw_loops(draw, case, handle, range(len(case.x.type.shape)))
        plan.steps.append(step)
        plan.may_be_refused |= not is_free
    return plan


def producer_fusion(draw, case):
    """Any part of any result can be asked for."""
    results = [(i, len(each.shape)) for i, each in enumerate(case.result_types()) if each.shape]
    if not results:
        return None
    (result, rank), is_dps = draw.choice(results), draw.random() < 0.5
    how = draw.choice((*LOOPS, "fuse"))
    sizes, _ = draw_sizes(draw, how, range(rank), set(range(rank)))
    steps = [schedules.match("%copy", "linalg.copy"), schedules.tile("%copy", how, sizes)]
    if how != "fuse":
        name = case.full_name + ".into" * is_dps
        steps += [schedules.match("%op", name), schedules.fuse_producer("%op", "%copy_loop0")]
    return Plan(
        schedules.function(case, is_dps, copied_result=result, in_place=draw.random() < 0.4), steps
    )


def consumer_fusion(draw, case):
    x, free = case.x.type, schedules.free_axes(case)
    followed = {role: schedules.followed_axes(case, role) for role in case.operands}
    roles = [role for role in followed if followed[role]]
    role = draw.choice([each for each in roles if free & set(followed[each])] * 4 + roles)
    axes, own = followed[role], case.operands[role].type
    step, loops, is_free = draw_loops(draw, case, "%copy", axes)
    steps = [
        schedules.match("%copy", "linalg.copy"),
        schedules.match("%op", case.full_name + ".into"),
        step,
        schedules.fuse_consumer("%op", loops),
    ]
    # Only static sizes show that the copy's tile has all of an axis.
    is_evident = all(
        axis is None or axis in free or not (axis in x.dynamic or dimension in own.dynamic)
        for dimension, axis in enumerate(axes)
    )
    is_per_group = own.shape == (case.attributes.get("num_groups"),)
    function = schedules.function(case, True, copied_operand=role, in_place=draw.random() < 0.3)
    return Plan(function, steps, may_be_refused=not is_free or not is_evident or is_per_group)


def cast_folding(draw, case):
    roles = [role for role in case.operands if draw.random() < (0.3 if role == "x" else 0.8)]
    return Plan(
        schedules.function(case, True, cast_operands=roles, in_place=draw.random() < 0.5),
        before=["canonicalize"],
    )


def spoil_a_size(draw, case):
    """Gives an operand a wrong size along a dynamic axis. Returns whether it has one."""
    unread = ("mean", "variance") if case.attributes.get("training") else ()
    choices = [
        (role, axis)
        for role, tensor in case.operands.items()
        for axis in sorted(tensor.type.dynamic)
        if role not in ("x", *unread)
    ]
    if choices:
        role, axis = draw.choice(choices)
        own = case.operands[role].type
        sizes = (0, 1, 1, case.attributes.get("num_groups", 1), own.shape[axis] + 1)
        size = draw.choice([n for n in sizes if n != own.shape[axis]])
        shape = [size if i == axis else n for i, n in enumerate(own.shape)]
        case.operands[role] = Tensor(np.ones(shape), own.element, own.dynamic)
    return bool(choices)


KINDS = (tiling, consumer_fusion, producer_fusion, consumer_fusion, tiling, cast_folding)


def trial(seed, index, module):
    draw = random.Random(f"small tiles {seed} {index}")
    case = small_case(draw, seed, index)
    kind = KINDS[index % len(KINDS)]
    # A fused producer runs only as often as its consumer's loop does.
    chance = {producer_fusion: 0, cast_folding: 0.7}.get(kind, 0.2)
    must_fail = draw.random() < chance and spoil_a_size(draw, case)
    plan = kind(draw, case) or tiling(draw, case)
    passes = plan.before + schedules.passes_of(plan.steps, module.with_suffix(".schedule"))
    passes += draw.sample(schedules.AFTERWARDS, draw.randint(0, len(schedules.AFTERWARDS)))
    flags = draw.choice(([], [], [], ["--threads", "2"], ["--lowering", "linalg"]))
    pipeline = f"builtin.module({','.join(passes)})"
    shapes = [tensor.type.shape for tensor in case.operands.values()]
    notes = "".join(f"// {note}\n" for note in (*plan.steps, pipeline, flags, shapes))
    module.write_text(notes + plan.function)
    tiled = module.with_suffix(".tiled.mlir")
    plugin = f"--load-dialect-plugin={os.environ['NORM_PLUGIN']}"
    try:
        # Long warnings would push a refusal out of the error's text.
        brief = "--mlir-diagnostic-verbosity-level=errors"
        run_tool("mlir-opt", plugin, brief, module, f"--pass-pipeline={pipeline}", "-o", tiled)
    except RunError as error:
        return [] if plan.may_be_refused and REFUSAL.search(str(error)) else [str(error)]
    try:
        results = CompiledRunner(tiled, flags).run("main", case)
    except RunError as error:
        return [] if must_fail and SIZE_ERROR.search(str(error)) else [str(error)]
    if must_fail:
        return ["a wrong size is accepted"]
    return bounds.mismatches(case, results, gradient_reference.evaluate(case))


trials.main(__doc__, trial)
