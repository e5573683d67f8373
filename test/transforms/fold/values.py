# RUN: %python %s
"""Each program gives the same values after raising and folding, and folds as far as expected."""

import itertools
import re
import sys
import tempfile
from pathlib import Path

import numpy as np

from support.cases.element_types import round_to
from support.ir.linalg_program import RANDOM, Program, module_text, run_all
from support.running.runners import run_tool

TOLERANCE = {"f16": 1e-2, "bf16": 2e-2, "f32": 2e-5, "f64": 1e-12}

# The op, the shapes of its input, weights and output, and the channel axis of input and output.
PRODUCTS = [
    ("conv_1d_ncw_fcw", (2, 3, 5), (4, 3, 2), (2, 4, 4), 1),
    ("conv_1d_nwc_wcf", (2, 5, 3), (2, 3, 4), (2, 4, 4), 2),
    ("conv_2d_nchw_fchw", (2, 3, 4, 4), (3, 3, 3, 3), (2, 3, 2, 2), 1),
    ("conv_2d_nhwc_hwcf", (2, 4, 4, 3), (2, 2, 3, 3), (2, 3, 3, 3), 3),
    ("conv_2d_nhwc_fhwc", (2, 4, 4, 3), (3, 2, 2, 3), (2, 3, 3, 3), 3),
    ("conv_3d_ncdhw_fcdhw", (1, 2, 3, 3, 3), (2, 2, 2, 2, 2), (1, 2, 2, 2, 2), 1),
    ("conv_3d_ndhwc_dhwcf", (1, 3, 3, 3, 2), (2, 2, 2, 2, 2), (1, 2, 2, 2, 2), 4),
    ("depthwise_conv_2d_nchw_chw", (2, 3, 4, 4), (3, 2, 2), (2, 3, 3, 3), 1),
    ("depthwise_conv_1d_nwc_wc", (2, 5, 3), (3, 3), (2, 3, 3), 2),
    ("matmul", (3, 3), (3, 3), (3, 3), 1),
    ("batch_matmul", (2, 3, 3), (2, 3, 3), (2, 3, 3), 2),
]
SIDES = ("after", "before")
STARTS = {
    "fill": lambda p, shape, _: p.fill(shape, 0.5),
    "bias": lambda p, shape, axis: p.bias(shape, axis),
    "constant": lambda p, shape, _: p.random(*shape),
    "tensor": lambda p, shape, _: p.input(*shape),
}


def around(p, side, op, x, weights, start, axis, attributes=""):
    if side == "after":
        return p.returning(p.norm(p.linalg(op, [x, weights], start, attributes), axis))
    return p.returning(p.linalg(op, [p.norm(x, axis), weights], start, attributes))


def products():
    for side in SIDES:
        for (op, x, weights, y, axis), start in zip(PRODUCTS, itertools.cycle(STARTS)):
            p = Program(f"{side}_{op}_{start}")
            weights = p.random(*weights, resource=True)
            yield around(p, side, op, p.input(*x), weights, STARTS[start](p, y, axis), axis)
        for start, element in zip(STARTS, ("f16", "f64", "f32", "f32"), strict=True):
            p = Program(f"{side}_strided_{start}", element=element)
            batch = 2 if start == "constant" else "?"
            first = STARTS[start](p, (batch, 4, 2), 1)
            steps = "{strides = dense<2> : tensor<1xi64>, dilations = dense<3> : tensor<1xi64>}"
            x = p.input(batch, 3, 6)
            yield around(p, side, "conv_1d_ncw_fcw", x, p.random(4, 3, 2), first, 1, steps)

        p = Program(f"{side}_transposed_maps")
        maps = ", ".join(f"affine_map<(m, n, k) -> ({axes})>" for axes in ("m, k", "n, k", "m, n"))
        operands = p.input(2, 3), p.random(3, 3), p.fill((2, 3))
        yield around(p, side, "matmul", *operands, 1, f"indexing_maps = [{maps}]")

        p = Program(f"{side}_weights_first")
        x = p.norm(p.input(3, 3), 0) if side == "before" else p.input(3, 3)
        y = p.linalg("matmul", [p.random(3, 3), x], p.fill((3, 3)))
        yield p.returning(p.norm(y, 0) if side == "after" else y)

        p = Program(f"{side}_splat_weights")
        operands = p.input(2, 3), p.constant(np.full((3, 4), 0.5)), p.fill((2, 4))
        yield around(p, side, "matmul", *operands, 1)

        p = Program(f"{side}_broadcast_weights")
        weights = p.linalg(
            "broadcast", [p.random(3, 4)], p.empty(("?", 3, 4)), tail="dimensions = [0]"
        )
        yield around(p, side, "batch_matmul", p.input("?", 2, 3), weights, p.fill(("?", 2, 4)), 2)

        p = Program(f"{side}_grouped")
        split = [[0], [1, 2], [3], [4]]
        x = p.norm(p.input(1, 4, 3, 3), 1) if side == "before" else p.input(1, 4, 3, 3)
        x = p.reshape(x, split, (1, 2, 2, 3, 3))
        weights = p.reshape(p.random(6, 2, 2, 2), [[0, 1], [2], [3], [4]], (2, 3, 2, 2, 2))
        start = p.reshape(p.bias((1, 6, 2, 2), 1), split, (1, 2, 3, 2, 2))
        y = p.reshape(p.linalg("conv_2d_ngchw_gfchw", [x, weights], start), split, (1, 6, 2, 2))
        yield p.returning(p.norm(y, 1) if side == "after" else y)


def front_ends():
    p = Program("linear")
    weights = p.transpose(p.random(9, 8, resource=True), [1, 0])
    y = p.linalg("matmul", [p.input(2, 8), weights], p.fill((2, 9)))
    yield p.returning(p.norm(p.add(p.bias((2, 9), 1), y), 1, 'activation = "relu"'))

    p = Program("depthwise_multiplier")
    operands = [p.input(1, 3, 3, 2), p.random(2, 2, 2, 3)]
    y = p.linalg("depthwise_conv_2d_nhwc_hwcm", operands, p.fill((1, 2, 2, 2, 3)))
    y = p.transpose(p.reshape(y, [[0], [1], [2], [3, 4]], (1, 2, 2, 6)), [0, 3, 1, 2])
    yield p.returning(p.norm(y, 1))

    p = Program("wide_accumulator", element="f16")
    y = p.linalg("matmul", [p.input(2, 3), p.random(3, 4)], p.fill((2, 4), element="f32"))
    yield p.returning(p.norm(p.linalg("copy", [y], p.empty((2, 4))), 1))

    for side in (1, 2):
        p = Program(f"flattened_{side}x{side}")
        features = 3 * side * side
        x = p.reshape(p.norm(p.input(2, 3, side, side), 1), [[0], [1, 2, 3]], (2, features))
        yield p.returning(p.linalg("matmul", [x, p.random(features, 4)], p.fill((2, 4))))

    p = Program("tosa_weights")
    flat, sizes = p.random(12), "{values = dense<[4, 3]> : tensor<2xindex>}"
    shape = p.emit((), f"tosa.const_shape {sizes} : () -> !tosa.shape<2>")
    rows = p.emit(
        (4, 3), f"tosa.reshape {flat.name}, {shape.name} : ({flat.type}, !tosa.shape<2>) -> $T"
    )
    order = "{perms = array<i32: 1, 0>}"
    weights = p.emit((3, 4), f"tosa.transpose {rows.name} {order} : ({rows.type}) -> $T")
    yield p.returning(p.norm(p.linalg("matmul", [p.input(2, 3), weights], p.fill((2, 4))), 1))

    p = Program("given_layer_norm")
    y = p.linalg("matmul", [p.input(3, 3), p.random(3, 3)], p.fill((3, 3)))
    yield p.returning(p.norm(y, 1, op="layer_norm"))

    p = Program("two_in_a_row")
    y = p.linalg("matmul", [p.input(3, 3), p.random(3, 3)], p.fill((3, 3)))
    yield p.returning(p.norm(p.norm(y, 1), 1))


def convolve(p, x, weights):
    shape = (x.shape[0], weights.shape[0], x.shape[2] - weights.shape[2] + 1)
    return p.linalg("conv_1d_ncw_fcw", [x, weights], p.fill(shape))


def extras():
    for role, shape in (("residual", (2, 3, 3)), ("residual", (3,)), ("skip", (2, 3, 3))):
        extra = f"{role}_of_rank_{len(shape)}"
        p = Program(f"after_with_{extra}", "scale_shift" if role == "skip" else None)
        y = convolve(p, p.input(2, 3, 4), p.random(3, 3, 2))
        yield p.returning(p.norm(y, 1, 'activation = "silu"', **{role: p.input(*shape)}))
        p = Program(f"before_with_{extra}", "scale_shift")
        x = p.norm(p.input(2, 3, 3), 1, **{role: p.input(*shape)})
        yield p.returning(convolve(p, x, p.random(3, 3, 2)))

    p = Program("before_with_activation", "scale_shift")
    x = p.norm(p.input(2, 3, 3), 1, 'activation = "relu"')
    yield p.returning(convolve(p, x, p.random(3, 3, 2)))

    for size, element in ((3, "f16"), ("?", "f32")):
        p = Program(f"run_time_parameters_{element}", "scale_shift", element)
        given = {role: p.input(size) for role in ("scale", "bias")}
        x = p.input(2, size, 4)
        yield p.returning(p.norm(x, 1, **given, mean=p.random(1), variance=p.constant([2])))


def reversed_kernel(p, how, kernel):
    """Swaps the channels of a kernel of 3 x 4 x 2 and reverses its window."""
    kinds = 'iterator_types = ["parallel", "parallel", "parallel"]'
    same, empty = "affine_map<(f, c, k) -> (f, c, k)>", p.empty((4, 3, 2))
    if how == "tosa":
        text = f"tosa.reverse {kernel.name} {{axis = 2 : i32}} : ($T) -> $T"
        return p.transpose(p.emit(kernel.shape, text), [1, 0, 2])
    if how == "map":
        maps = f"{{indexing_maps = [affine_map<(f, c, k) -> (c, f, 1 - k)>, {same}], {kinds}}}"
        body = "{ ^bb0(%a: f32, %b: f32): linalg.yield %a : f32 } -> $T"
        return p.linalg("generic", [kernel], empty, maps, body)
    # Only a reversal can be folded, and not a window that repeats an element.
    step = {"extract": "arith.subi", "other_gather": "arith.ori"}[how]
    indices = "".join(f"%i{loop} = linalg.index {loop} : index\n" for loop in range(3))
    return p.emit(
        empty.shape,
        f"""linalg.generic {{indexing_maps = [{same}], {kinds}}} outs({empty.name} : $T) {{
        ^bb0(%a: f32): {indices} %last = arith.constant 1 : index
          %k = {step} %last, %i2 : index
          %w = tensor.extract {kernel.name}[%i1, %i0, %k] : {kernel.type}
          linalg.yield %w : f32 }} -> $T""",
    )


def transposed_convolutions():
    for how, side in itertools.product(("extract", "map", "tosa", "other_gather"), SIDES):
        p = Program(f"{side}_reversed_by_{how}", "scale_shift" if how == "other_gather" else None)
        weights = reversed_kernel(p, how, p.random(3, 4, 2))
        yield around(p, side, "conv_1d_ncw_fcw", p.input(1, 3, 4), weights, p.fill((1, 4, 3)), 1)


def spelled_out():
    """Inference batch norms whose statistics are splats, or that have no square root."""

    def root(p, x, mean, variance):
        inverse = p.map("math.rsqrt", p.map("arith.addf", p.constant(variance), 1e-3))
        return p.map("arith.mulf", p.map("arith.subf", x, p.constant(mean)), inverse)

    def frozen(p, x, op, mean, other):
        return p.map(op, p.map("arith.subf", x, p.constant(mean)), p.constant(other))

    spellings = {
        "untrained": lambda p, x: root(p, x, [0, 0, 0], [1, 1, 1]),
        "splat_variance": lambda p, x: root(p, x, [1, -1, 2], [4, 4, 4]),
        "zero_mean": lambda p, x: root(p, x, [0, 0, 0], [1, 2, 3]),
        "inverse": lambda p, x: frozen(p, x, "arith.mulf", [1, -1, 2], [0.5, -2, 0]),
        "deviation": lambda p, x: frozen(p, x, "arith.divf", [1, -1, 2], [0.5, 2, 3]),
        "slope": lambda p, x: x,
    }
    for (name, spell), side in itertools.product(spellings.items(), SIDES):
        if (name, side) == ("slope", "before"):
            continue
        p = Program(f"{side}_spelled_{name}")
        x, weights, start = p.input(2, 3), p.random(3, 3), p.fill((2, 3))
        x = p.linalg("matmul", [x, weights], start) if side == "after" else x
        y = p.map("arith.addf", p.map("arith.mulf", spell(p, x), p.random(3)), p.random(3))
        yield p.returning(y if side == "after" else p.linalg("matmul", [y, weights], start))

    p = Program("spelled_far_mean", "batch_norm", expected=[[-2, -1], [2, 1]])
    x = p.input(2, 2, data=[[1 - 2**-20], [1 + 2**-20]])
    yield p.returning(frozen(p, x, "arith.mulf", [1, 1], [2**21, 2**20]))


def far_means():
    """Each fold of a half type or of a long sum is judged by f64, and made only if it is safe."""
    for element, total, side, terms, distance, deviation, left in (
        ("bf16", "f32", "before", 8, 58, 1.7, None),
        ("f16", "f32", "before", 8, 60, 0.3, None),
        ("f16", "f32", "before", 8, 0, 30000, "scale_shift"),
        ("f16", "f16", "before", 8, 1, 3, None),
        ("f16", "f16", "before", 8, 60, 3, "scale_shift"),
        ("bf16", "bf16", "before", 8, 30, 3, "scale_shift"),
        ("f32", "f32", "before", 1024, 3, 3, None),
        ("f32", "f32", "before", 1024, 60, 3, "scale_shift"),
        ("bf16", "f32", "after", 1, 3, 3, None),
        ("bf16", "f32", "after", 1, 58, 1.7, "scale_shift"),
        ("f16", "f32", "after", 1, 0, 50000, "scale_shift"),
    ):
        p = Program(f"{side}_{element}_{total}_{distance}_deviations", left, element)
        # After the product, powers of two keep that exact.
        gain = 2.0**-10 if deviation > 100 else 1
        weights = RANDOM.uniform(0.5, 1.5, (terms, terms)) / terms if terms > 1 else [[1]]
        weights = round_to(np.asarray(weights)[:, :2] * gain, element)
        deviation *= gain if side == "after" else 1
        mean, variance = np.full(terms, distance * deviation), np.full(terms, deviation**2)
        x = RANDOM.uniform(-1, 1, (4, terms)) * deviation + mean
        x = round_to(x / gain if side == "after" else x, element)
        given = {"mean": mean, "variance": variance, "scale": np.ones(terms), "bias": mean * 0}
        given = {role: p.constant(data, element="f32") for role, data in given.items()}
        mean, inverse = round_to(mean, "f32"), 1 / np.sqrt(round_to(variance, "f32") + 1e-5)
        y, start = p.input(4, terms, data=x), p.fill((4, weights.shape[1]), element=total)
        if side == "after":
            y = p.cast(p.linalg("matmul", [y, p.constant(weights)], start), element)
            p.expected = (x @ weights - mean) * inverse
            yield p.returning(p.norm(y, 1, **given))
        else:
            y = p.linalg("matmul", [p.norm(y, 1, **given), p.constant(weights)], start)
            p.expected = (x - mean) * inverse @ weights / gain
            yield p.returning(p.map("arith.divf", y, gain))


def known_faults():
    one = np.ones((1, 1, 1))
    p = Program("used_twice", "scale_shift", expected=3)
    c = convolve(p, p.input(1, 1, 1, data=1), p.constant(one))
    yield p.returning(p.add(c, p.exact_norm(c, [2])))

    p = Program("shared_weights", expected=2 * 1 + 3 * 10 + 100)
    weights = p.constant(one)
    a, b, c = (convolve(p, p.input(1, 1, 1, data=x), weights) for x in (1, 10, 100))
    yield p.returning(p.add(p.add(p.exact_norm(a, [2]), p.exact_norm(b, [3])), c))

    p = Program("wrong_fold_axis", "scale_shift", expected=[[[1, 1], [10, 10]]])
    operands = [p.input(1, 2, 2, data=1), p.constant([np.eye(2)])]
    yield p.returning(p.exact_norm(p.linalg("batch_matmul", operands, p.fill((1, 2, 2))), [1, 10]))

    p = Program("fold_in_training", "batch_norm", expected=[[[-1]], [[1]]])
    c = convolve(p, p.input(2, 1, 1, data=[[[0]], [[4]]]), p.constant(one))
    yield p.returning(p.exact_norm(c, [1], "epsilon = 0.0, training = true"))

    p = Program("fold_into_padding", "scale_shift")
    x, zero = p.norm(p.input(1, 2, 3), 1), p.emit((), "arith.constant 0.0 : f32")
    body = f"^bb0(%i: index, %j: index, %k: index): tensor.yield {zero.name} : f32"
    pad = f"tensor.pad {x.name} low[0, 0, 1] high[0, 0, 1] {{ {body} }} : {x.type} to $T"
    yield p.returning(convolve(p, p.emit((1, 2, 5), pad), p.random(2, 2, 3)))

    p = Program("far_mean", "batch_norm", expected=[[-1], [1]])
    given = {role: p.constant([x]) for role, x in (("scale", 3), ("bias", 0), ("variance", 9))}
    x = p.input(2, 1, data=[[1e6 - 1], [1e6 + 1]])
    yield p.returning(p.norm(x, 1, "epsilon = 0.0", mean=p.constant([1e6]), **given))

    # The default threshold, where the two terms cancel the most.
    p = Program("mean_at_the_threshold", "scale_shift")
    deviation = RANDOM.uniform(0.5, 2, 256)
    x = p.input(4, 256, data=(63.9 + RANDOM.standard_normal((4, 256)) / 8) * deviation)
    given = {"scale": np.ones(256), "mean": 63.9 * deviation, "variance": deviation**2}
    yield p.returning(p.norm(x, 1, **{role: p.constant(data) for role, data in given.items()}))


def gates_and_types():
    """What the weights can't take stays behind as a generic, or keeps the norm an op."""
    leaky = 'activation = "leaky_relu", negative_slope = 0.3'
    steps = [f'activation = "{name}"' for name in ("relu6", "hardswish", "sigmoid")] + [leaky]
    gates = ['gate_activation = "silu"', f'{leaky}, gate_activation = "leaky_relu"', ""]
    # The attributes, the gate's shape, the types, and what is left beside a product on each side.
    rows = [(step, None, "f32", "f32", None, "scale_shift") for step in steps]
    for gate, shape in itertools.product(gates, [(4, 4), (4,), (4, 1)]):
        rows.append((gate, shape, "f32", "f32", None, "scale_shift"))
    rows += [
        (
            'gate_at = "input", gate_activation = "sigmoid"',
            (4,),
            "f32",
            "f32",
            *["scale_shift"] * 2,
        ),
        ("", None, "f32", "bf16", None, "scale_shift"),
        (leaky, (4, 4), "f32", "f16", None, "scale_shift"),
        ("", None, "f16", "f32", "scale_shift", None),
        ("", None, "f32", "f64", "scale_shift", None),
    ]
    for index, (attributes, shape, source, result, before, after) in enumerate(rows):
        for side, left in (("before", before), ("after", after), ("alone", "scale_shift")):
            p = Program(f"gates_{side}_{index}", left, source)
            x = p.input(4, 4)
            if side == "before":
                x = p.linalg("matmul", [x, p.random(4, 4)], p.fill((4, 4)))
            gate = {"gate": p.input(*shape)} if shape else {}
            # The channels are the rows, so that a gate of rank 1 does not broadcast as in NumPy.
            axis = 0 if side == "alone" else 1
            y = p.norm(x, axis, attributes, element=result, **gate)
            p.element = result
            if side == "after":
                y = p.linalg("matmul", [y, p.random(4, 4)], p.fill((4, 4)))
            yield p.returning(y)


def problems(programs, folder):
    written, folded = folder / "written.mlir", folder / "folded.mlir"
    written.write_text(module_text(programs))
    run_tool("norm-opt", written, "--norm-raise", "--norm-fold", "-o", folded)
    bodies = folded.read_text().split("func.func")[1:]
    results = zip(run_all(programs, written), run_all(programs, folded), strict=True)
    for p, body, (unfolded, result) in zip(programs, bodies, results, strict=True):
        left = re.findall(r"= norm\.(\w+)", body)
        if left != ([p.left] if p.left else []):
            yield f"{p.name}: expected {p.left or 'no norm op'} to remain, but found {left}"
        if "spelled" in p.name and body.count("linalg.generic") > 0:
            yield f"{p.name}: was not raised"
        expected = unfolded if p.expected is None else np.asarray(p.expected)
        error = np.max(np.abs(result - expected) / (1 + np.abs(expected)))
        if not error <= TOLERANCE[p.element]:
            yield f"{p.name}: off by {error:.3g}"


def main():
    kinds = products, front_ends, extras, transposed_convolutions, spelled_out, far_means
    programs = [p for kind in (*kinds, known_faults, gates_and_types) for p in kind()]
    with tempfile.TemporaryDirectory() as folder:
        found = list(problems(programs, Path(folder)))
    print(*found, f"{len(programs)} programs, {len(found)} problems", sep="\n")
    sys.exit(1 if found else 0)


main()
