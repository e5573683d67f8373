# RUN: %python %s --seed 1 --count %{cases 36}
"""Random ops keep their values when they are tiled, fused into a loop or bufferized first."""

import random

from support import bounds, gradient_reference, reference, trials
from support.random_cases import CHANNEL_OPS, random_case
from support.runners import CompiledRunner, run_tool

ANY = "!transform.any_op"
BUFFERIZE = (
    "one-shot-bufferize{bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map}"
)
AFTERWARDS = ("cse", "canonicalize", "eliminate-empty-tensors", "norm-decompose")


def kept_axes(case):
    """The axes that any tile size suits."""
    rank = len(case.x.type.shape)
    channel = case.attributes.get("channel_axis", 1) % rank
    if case.op == "batch_norm" and case.attributes.get("training"):
        return {channel}
    if case.op == "scale_shift" or "mean" in case.operands:
        return set(range(rank))
    if case.op in CHANNEL_OPS:
        return {0} if case.op == "group_norm" else {0, channel}
    return set(range(rank)) - {axis % rank for axis in case.attributes.get("axes", [-1])}


def summed_axes(case):
    """Those that a gradient has no value of its own along."""
    rank, axes = len(case.x.type.shape), set()
    for role in case.differentiated_roles() if case.is_gradient else []:
        shape = case.x.type.shape if role == "x" else reference.parameter(case, role).shape
        shape = (1,) * (rank - len(shape)) + shape
        axes |= {axis for axis, n in enumerate(shape) if n == 1}
    return axes


def tile_sizes(draw, case, axes):
    shape = case.x.type.shape
    if 0 in shape:
        return []
    sizes = [
        draw.randint(max(n // 4, 1), n + 1) if axis in axes and draw.random() < 0.8 else 0
        for axis, n in enumerate(shape)
    ]
    channel = case.attributes.get("channel_axis", 1) % len(shape)
    if case.op == "group_norm" and channel not in case.x.type.dynamic | axes | summed_axes(case):
        groups = case.attributes["num_groups"]
        per_tile = draw.choice([n for n in range(1, groups + 1) if groups % n == 0])
        sizes[channel] = per_tile * shape[channel] // groups
    return sizes


def empty_like(name, result_type, source):
    sizes = ", ".join(f"%{source}_{axis}" for axis in sorted(result_type.dynamic))
    return f"  {name} = tensor.empty({sizes}) : {result_type}\n"


def function(case, is_twin, with_consumer):
    """The consumer is a copy of the first result."""
    types = case.result_types()
    head, _, _, end = case.function("main").split("\n", 3)
    sources = case.differentiated_roles() if case.is_gradient else ["x"] * len(types)
    if case.op == "batch_norm" and case.statistics:
        sources[1:3] = "mean", "variance"
    body = "".join(f"  %c{axis} = arith.constant {axis} : index\n" for axis in range(8))
    for role in sorted(set(sources)):
        tensor = case.operands[role].type
        for axis in tensor.dynamic:
            body += f"  %{role}_{axis} = tensor.dim %{role}, %c{axis} : {tensor}\n"
    outs = [f"%out{i}" for i in range(len(types))] if is_twin else []
    body += "".join(map(empty_like, outs, types, sources))
    operand_types = [tensor.type for tensor in case.operands.values()] + types[: len(outs)]
    body += (
        f"  {', '.join(f'%r{i}' for i in range(len(types)))} = {case.operation(outs)}\n"
        f"      : ({', '.join(map(str, operand_types))}) -> ({', '.join(map(str, types))})\n"
    )
    if with_consumer:
        body += empty_like("%empty", types[0], sources[0])
        body += (
            f"  %copy = linalg.copy ins(%r0 : {types[0]}) outs(%empty : {types[0]}) -> {types[0]}\n"
        )
        end = end.replace("%r0", "%copy")
    return f"{head}\n{body}{end}"


def schedule(name, sizes, uses_forall, fuses):
    def match(result, op):
        return f'{result} = transform.structured.match ops{{["{op}"]}} in %root : ({ANY}) -> {ANY}'

    loops = 1 if uses_forall else sum(size > 0 for size in sizes)
    lines = [
        match("%tiled", "linalg.copy" if fuses else name),
        f"%tile, %loop:{loops} = transform.structured.tile_using_for{'all' * uses_forall} %tiled"
        f" tile_sizes {sizes} : ({ANY}) -> ({', '.join([ANY] * (1 + loops))})",
    ]
    if fuses:
        lines += [
            match("%norm", name),
            "%fused, %new = transform.structured.fuse_into_containing_op %norm into %loop#0"
            f" : ({ANY}, {ANY}) -> ({ANY}, {ANY})",
        ]
    return (
        "module attributes {transform.with_named_sequence} {\n"
        f"  transform.named_sequence @__transform_main(%root: {ANY} {{transform.readonly}}) {{\n"
        + "".join(f"    {line}\n" for line in lines)
        + "    transform.yield\n  }\n}\n"
    )


def trial(seed, index, module):
    case, draw = (
        random_case(seed, index, is_gradient=index % 3 == 2),
        random.Random(f"tiling {seed} {index}"),
    )
    is_twin, fuses, uses_forall = (draw.random() < chance for chance in (0.4, 0.35, 0.5))
    # A consumer may be cut anywhere. The norm then computes whole rows, and hands on a part.
    shape = case.result_types()[0].shape
    if fuses:
        sizes = (
            [draw.choice((0, draw.randint(n // 4 + 1, n + 1))) for n in shape]
            if 0 not in case.x.type.shape
            else []
        )
    else:
        sizes = tile_sizes(draw, case, kept_axes(case) - summed_axes(case))
    passes = draw.sample(AFTERWARDS, draw.randint(0, len(AFTERWARDS)))
    if any(sizes):
        library = module.with_suffix(".schedule")
        name = case.full_name + ".into" * is_twin
        library.write_text(schedule(name, sizes, uses_forall, fuses))
        loading = f"transform-preload-library{{transform-library-paths={library}}}"
        passes = [loading, "transform-interpreter", *passes]
    passes += [BUFFERIZE] * (draw.random() < 0.5)
    flags = draw.choice(([], [], ["--threads", "2"], ["--lowering", "linalg"]))
    pipeline = f"builtin.module({','.join(passes)})"
    module.write_text(f"// {sizes} {pipeline} {flags}\n{function(case, is_twin, fuses)}")
    tiled = module.with_suffix(".tiled.mlir")
    run_tool("norm-opt", module, f"--pass-pipeline={pipeline}", "-o", tiled)
    # A loop of one turn folds away.
    has_loop = any(sizes) and "canonicalize" not in passes
    if has_loop and "norm." not in tiled.read_text().partition("scf.for")[2]:
        return ["no tile of the op is in a loop"]
    results = CompiledRunner(tiled, flags).run("main", case)
    return bounds.mismatches(
        case, results, gradient_reference.evaluate(case), bounds.RELATIVE_BOUND
    )


trials.main(__doc__, trial)
