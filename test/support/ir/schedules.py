"""Puts a case's op between other ops, and writes transform schedules for it."""

import re
from dataclasses import replace

from support.cases.random_cases import CHANNEL_OPS

ANY = "!transform.any_op"
BUFFERIZE = (
    "one-shot-bufferize{bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map}"
)
AFTERWARDS = ("cse", "canonicalize", "eliminate-empty-tensors", "norm-decompose")


def channel_axis(case):
    return case.attributes.get("channel_axis", 1) % len(case.x.type.shape)


def kept_axes(case):
    """The axes that no statistic is taken over."""
    rank = len(case.x.type.shape)
    if case.op == "batch_norm" and case.attributes.get("training"):
        return {channel_axis(case)}
    if case.op == "scale_shift" or "mean" in case.operands:
        return set(range(rank))
    if case.op in CHANNEL_OPS:
        return {0} if case.op == "group_norm" else {0, channel_axis(case)}
    return set(range(rank)) - {axis % rank for axis in case.attributes.get("axes", [-1])}


def followed_axes(case, role):
    """For each dimension of an operand, its axis of the input, or None where it repeats."""
    x, own = case.x.type, case.operands[role].type
    axes = range(len(x.shape) - len(own.shape), len(x.shape))
    if len(own.shape) == 1 and case.op in CHANNEL_OPS:
        axes = [channel_axis(case)]
    return [
        axis
        if n != 1 or dimension in own.dynamic or (x.shape[axis] == 1 and axis not in x.dynamic)
        else None
        for dimension, (axis, n) in enumerate(zip(axes, own.shape, strict=True))
    ]


def free_axes(case):
    """The axes that any tiles suit: no statistic is taken over them, and no gradient summed."""
    axes = kept_axes(case)
    for role in case.differentiated_roles() if case.is_gradient else []:
        axes &= set(followed_axes(case, role))
    return axes


def channels_in_whole_groups(draw, case):
    """A tile size for a group norm's channels, or 0 if they must stay whole."""
    x, groups = case.x.type, case.attributes.get("num_groups")
    if not groups or channel_axis(case) in x.dynamic:
        return 0
    roles = case.differentiated_roles() if case.is_gradient else []
    if any(channel_axis(case) not in followed_axes(case, role) for role in roles):
        return 0
    per_tile = draw.choice([n for n in range(1, groups + 1) if groups % n == 0])
    return per_tile * x.shape[channel_axis(case)] // groups


def _empty_like(name, result_type, source):
    sizes = ", ".join(f"%{source}_{axis}" for axis in sorted(result_type.dynamic))
    return f"  {name} = tensor.empty({sizes}) : {result_type}\n"


def _copy(name, value, value_type, source):
    return _empty_like(f"{name}_empty", value_type, source) + (
        f"  {name} = linalg.copy ins({value} : {value_type})"
        f" outs({name}_empty : {value_type}) -> {value_type}\n"
    )


def function(
    case, is_dps, copied_result=None, copied_operand=None, cast_operands=(), in_place=False
):
    """A linalg.copy may follow a result, or give an operand. One that is cast comes in static.

    In place, a DPS op's first destination is the operand that the result has its shape from.
    """
    types = case.result_types()
    sources = case.differentiated_roles() if case.is_gradient else ["x"] * len(types)
    if case.op == "batch_norm" and case.statistics:
        sources[1:3] = "mean", "variance"
    arguments = []
    body = "".join(f"  %c{axis} = arith.constant {axis} : index\n" for axis in range(8))
    for role, tensor in case.operands.items():
        own = tensor.type
        given = replace(own, dynamic=frozenset()) if role in cast_operands else own
        arguments.append(f"%{role}_in: {given}")
        for axis in own.dynamic:
            body += f"  %{role}_{axis} = tensor.dim %{role}_in, %c{axis} : {given}\n"
    outs = [f"%out{i}" for i in range(len(types))] if is_dps else []
    body += "".join(map(_empty_like, outs, types, sources))
    if outs and in_place and types[0] == case.operands[sources[0]].type:
        outs[0] = f"%{sources[0]}" + "_in" * (sources[0] not in cast_operands)
    values = {}
    for role, tensor in case.operands.items():
        values[role] = f"%{role}" if role in (copied_operand, *cast_operands) else f"%{role}_in"
        if role in cast_operands:
            given = replace(tensor.type, dynamic=frozenset())
            body += f"  %{role} = tensor.cast %{role}_in : {given} to {tensor.type}\n"
    if copied_operand:
        own = case.operands[copied_operand].type
        body += _copy(f"%{copied_operand}", f"%{copied_operand}_in", own, copied_operand)
    operation = re.sub(r"%(\w+)", lambda m: values.get(m[1], m[0]), case.operation(outs))
    operand_types = [tensor.type for tensor in case.operands.values()] + types[: len(outs)]
    results, result_types = [f"%r{i}" for i in range(len(types))], ", ".join(map(str, types))
    body += (
        f"  {', '.join(results)} = {operation}\n"
        f"      : ({', '.join(map(str, operand_types))}) -> ({result_types})\n"
    )
    if copied_result is not None:
        body += _copy("%copy", results[copied_result], types[copied_result], sources[copied_result])
        results[copied_result] = "%copy"
    return (
        f"func.func @main({', '.join(arguments)}) -> ({result_types}) {{\n"
        f"{body}  return {', '.join(results)} : {result_types}\n}}\n"
    )


def _step(results, op, operand_count=1):
    types = ", ".join([ANY] * operand_count), ", ".join([ANY] * len(results))
    return f"{', '.join(results)} = transform.{op} : ({types[0]}) -> ({types[1]})"


def match(handle, name):
    return _step([handle], f'structured.match ops{{["{name}"]}} in %root')


def tile(handle, how, sizes):
    """`how` is "for", "fuse", or a forall's "tile_sizes" or "num_threads".

    The tile is then `{handle}_tile`, and the outermost loop `{handle}_loop0`.
    """
    loops = sum(size > 0 for size in sizes) if how in ("for", "fuse") else 1
    op = {"for": "tile_using_for {} tile_sizes", "fuse": "fuse {} tile_sizes"}.get(
        how, f"tile_using_forall {{}} {how}"
    )
    results = [f"{handle}_tile", *(f"{handle}_loop{i}" for i in range(loops))]
    return _step(results, f"structured.{op.format(handle)} {sizes}")


def fuse_producer(handle, loop):
    return _step(["%fused", "%new"], f"structured.fuse_into_containing_op {handle} into {loop}", 2)


def fuse_consumer(handle, loops):
    """Upstream's only driver of this is an op of its test dialect, which mlir-opt has."""
    results = ["%fused", *(f"%new{i}" for i in range(len(loops)))]
    return _step(results, f"test.fuse_consumer {handle} into ({', '.join(loops)})", 1 + len(loops))


def passes_of(steps, library):
    """Writes the schedule to the file `library`, and gives the passes that apply it."""
    library.write_text(
        "module attributes {transform.with_named_sequence} {\n"
        f"  transform.named_sequence @__transform_main(%root: {ANY} {{transform.readonly}}) {{\n"
        + "".join(f"    {step}\n" for step in steps)
        + "    transform.yield\n  }\n}\n"
    )
    return [
        f"transform-preload-library{{transform-library-paths={library}}}",
        # Those checks forbid passing a nest of loops to fuse_consumer.
        "transform-interpreter{disable-expensive-checks}",
    ]
