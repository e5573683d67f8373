# RUN: %python %s --seed 1 --count %{cases 25}
"""Random ops keep their values when they are tiled, fused into a loop or bufferized first."""

import random

from support.cases.random_cases import random_case
from support.ir import schedules
from support.oracles import bounds, gradient_reference
from support.running import trials
from support.running.runners import CompiledRunner, run_tool


def tile_sizes(draw, case):
    axes = schedules.free_axes(case)
    sizes = [
        draw.randint(max(n // 4, 1), n + 1) if axis in axes and draw.random() < 0.8 else 0
        for axis, n in enumerate(case.x.type.shape)
    ]
    if case.op == "group_norm":
        sizes[schedules.channel_axis(case)] = schedules.channels_in_whole_groups(draw, case)
    return sizes


def trial(seed, index, module):
    case, draw = (
        random_case(seed, index, is_gradient=index % 3 == 2),
        random.Random(f"tiling {seed} {index}"),
    )
    is_dps, fuses, uses_forall = (draw.random() < chance for chance in (0.4, 0.35, 0.5))
    if 0 in case.x.type.shape:
        sizes = []
    elif fuses:
        # A consumer may be cut anywhere. The norm then computes whole rows, and hands on a part.
        shape = case.result_types()[0].shape
        sizes = [draw.choice((0, draw.randint(n // 4 + 1, n + 1))) for n in shape]
    else:
        sizes = tile_sizes(draw, case)
    passes = draw.sample(schedules.AFTERWARDS, draw.randint(0, len(schedules.AFTERWARDS)))
    if any(sizes):
        name = case.full_name + ".into" * is_dps
        steps = [
            schedules.match("%op", "linalg.copy" if fuses else name),
            schedules.tile("%op", "tile_sizes" if uses_forall else "for", sizes),
        ]
        if fuses:
            steps += [schedules.match("%norm", name), schedules.fuse_producer("%norm", "%op_loop0")]
        passes = schedules.passes_of(steps, module.with_suffix(".schedule")) + passes
    passes += [schedules.BUFFERIZE] * (draw.random() < 0.5)
    flags = draw.choice(([], [], ["--threads", "2"], ["--lowering", "linalg"]))
    pipeline = f"builtin.module({','.join(passes)})"
    function = schedules.function(case, is_dps, copied_result=0 if fuses else None)
    module.write_text(f"// {sizes} {pipeline} {flags}\n{function}")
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
