# RUN: %python %s
"""Each program gives the same values after --norm-fold, which must fold it as far as expected."""

import ctypes
import itertools
import re
import sys
import tempfile
from pathlib import Path

import numpy as np

from support.guarded_buffer import GuardedBuffer
from support.runners import run_tool

RANDOM = np.random.default_rng(0)
STORAGE = {"f16": np.float16, "f32": np.float32, "f64": np.float64}
TOLERANCE = {"f16": 1e-2, "f32": 2e-5, "f64": 1e-12}
NUMBERS = itertools.count()


def sizes_of(shape):
    return tuple(2 if size == "?" else size for size in shape)


class Value:
    def __init__(self, shape, element):
        self.name = f"%v{next(NUMBERS)}"
        self.shape, self.element = tuple(shape), element
        self.type = "tensor<" + "".join(f"{size}x" for size in shape) + element + ">"


class Program:
    """One function, whose methods append an op and give its result."""

    def __init__(self, name, left=None, element="f32", expected=None):
        self.name, self.left, self.element, self.expected = name, left, element, expected
        self.lines, self.arguments, self.resources, self.result = [], [], [], None

    def emit(self, shape, text, element=None):
        value = Value(shape, element or self.element)
        self.lines.append(f"{value.name} = {text.replace('$T', value.type)}")
        return value

    def input(self, *shape, data=None):
        value = Value(shape, self.element)
        sizes = sizes_of(shape)
        data = RANDOM.standard_normal(sizes) if data is None else np.broadcast_to(data, sizes)
        self.arguments.append((value, data.astype(STORAGE[self.element])))
        return value

    def constant(self, data, resource=False):
        data = np.asarray(data, STORAGE[self.element])
        digits = data.tobytes().hex()
        if not resource:
            return self.emit(data.shape, f'arith.constant dense<"0x{digits}"> : $T')
        key = f"blob{next(NUMBERS)}"
        self.resources.append(f'{key}: "0x08000000{digits}"')
        return self.emit(data.shape, f"arith.constant dense_resource<{key}> : $T")

    def random(self, *shape, resource=False):
        return self.constant(RANDOM.standard_normal(shape) / 2, resource)

    def empty(self, shape, element=None):
        if "?" not in shape:
            return self.emit(shape, "tensor.empty() : $T", element)
        two = self.emit((), "arith.constant 2 : index")
        return self.emit(shape, f"tensor.empty({two.name}) : $T", element)

    def linalg(self, op, inputs, output, attributes="", tail="-> $T"):
        names = ", ".join(value.name for value in inputs)
        types = ", ".join(value.type for value in inputs)
        text = f"linalg.{op} {attributes} ins({names} : {types}) outs({output.name} : $T) {tail}"
        return self.emit(output.shape, text, output.element)

    def fill(self, shape, number=0.0, element=None):
        scalar = self.emit((), f"arith.constant {number} : {element or self.element}")
        scalar.type = element or self.element
        return self.linalg("fill", [scalar], self.empty(shape, element))

    def bias(self, shape, axis):
        others = [each for each in range(len(shape)) if each != axis]
        bias = self.random(shape[axis])
        return self.linalg("broadcast", [bias], self.empty(shape), tail=f"dimensions = {others}")

    def transpose(self, x, order):
        empty = self.empty([x.shape[axis] for axis in order])
        return self.linalg("transpose", [x], empty, tail=f"permutation = {order}")

    def add(self, x, y):
        return self.linalg("add", [x, y], self.empty(x.shape))

    def reshape(self, x, groups, shape):
        if len(shape) < len(x.shape):
            return self.emit(shape, f"tensor.collapse_shape {x.name} {groups} : {x.type} into $T")
        text = f"{x.name} {groups} output_shape {list(shape)} : {x.type} into $T"
        return self.emit(shape, f"tensor.expand_shape {text}")

    def norm(self, x, axis, attributes="", op="batch_norm", **given):
        size = x.shape[axis]
        makers = {
            "scale": lambda: self.random(size),
            "bias": lambda: self.random(size, resource=True),
            "mean": lambda: self.random(size),
            "variance": lambda: self.constant(RANDOM.uniform(0.5, 2, size)),
        }
        operands = {role: given.pop(role, None) or make() for role, make in makers.items()} | given
        named = " ".join(f"{role}({value.name})" for role, value in operands.items())
        types = ", ".join(value.type for value in [x, *operands.values()])
        channel = f"channel_axis = {axis}" if op == "batch_norm" else ""
        attributes = ", ".join(filter(None, [channel, attributes]))
        return self.emit(x.shape, f"norm.{op} {x.name} {named} {{{attributes}}} : ({types}) -> $T")

    def exact_norm(self, x, scale, attributes="epsilon = 0.0"):
        zeros, ones = (self.constant(np.full(len(scale), number)) for number in (0, 1))
        scale = self.constant(scale)
        return self.norm(x, 1, attributes, scale=scale, bias=zeros, mean=zeros, variance=ones)

    def returning(self, result):
        self.result = result
        return self

    def function(self):
        arguments = ", ".join(f"{value.name}: {value.type}" for value, _ in self.arguments)
        body = "\n".join([*self.lines, f"return {self.result.name} : {self.result.type}"])
        return f"func.func @{self.name}({arguments}) -> {self.result.type} {{\n{body}\n}}\n"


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
    for side in ("after", "before"):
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
        given = {role: p.input(size) for role in ("scale", "bias", "mean")}
        yield p.returning(p.norm(p.input(2, size, 4), 1, **given, variance=p.input(size, data=2)))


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


def run_all(programs, module):
    """Builds without LLVM's optimizer, which would take half a minute over these loop nests."""
    lowered, ir, library = (module.with_suffix(each) for each in (".llvm", ".ll", ".so"))
    run_tool("norm-opt", module, "--norm-to-llvm=lowering=linalg", "-o", lowered)
    run_tool("mlir-translate", "--mlir-to-llvmir", lowered, "-o", ir)
    run_tool("clang", "-shared", "-fPIC", ir, "-lm", "-o", library)
    functions = ctypes.CDLL(str(library))
    for p in programs:
        inputs = [GuardedBuffer(data.shape, data.dtype, "after") for _, data in p.arguments]
        for buffer, (_, data) in zip(inputs, p.arguments, strict=True):
            buffer.array[...] = data
        output = GuardedBuffer(sizes_of(p.result.shape), STORAGE[p.element], "after")
        functions[f"_mlir_ciface_{p.name}"](*(each.descriptor() for each in [*inputs, output]))
        yield output.array.astype(np.float64)


def module_text(programs):
    text = "".join(p.function() for p in programs)
    resources = ", ".join(resource for p in programs for resource in p.resources)
    return text + f"{{-# dialect_resources: {{ builtin: {{ {resources} }} }} #-}}\n"


def problems(programs, folder):
    written, folded = folder / "written.mlir", folder / "folded.mlir"
    written.write_text(module_text(programs))
    run_tool("norm-opt", written, "--norm-fold", "-o", folded)
    bodies = folded.read_text().split("func.func")[1:]
    results = zip(run_all(programs, written), run_all(programs, folded), strict=True)
    for p, body, (unfolded, result) in zip(programs, bodies, results, strict=True):
        left = re.findall(r"= norm\.(\w+)", body)
        if left != ([p.left] if p.left else []):
            yield f"{p.name}: expected {p.left or 'no norm op'} to remain, but found {left}"
        expected = unfolded if p.expected is None else np.asarray(p.expected)
        error = np.max(np.abs(result - expected) / (1 + np.abs(expected)))
        if not error <= TOLERANCE[p.element]:
            yield f"{p.name}: off by {error:.3g}"


def main():
    programs = [*products(), *front_ends(), *extras(), *known_faults()]
    with tempfile.TemporaryDirectory() as folder:
        found = list(problems(programs, Path(folder)))
    print(*found, f"{len(programs)} programs, {len(found)} problems", sep="\n")
    sys.exit(1 if found else 0)


main()
