"""Writes functions of linalg and norm ops, with the data to call them on."""

import ctypes
import itertools

import numpy as np

from support.cases.element_types import STORAGE, TYPES, decode, encode, round_to
from support.running.guarded_buffer import GuardedBuffer
from support.running.runners import run_tool

RANDOM = np.random.default_rng(0)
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

    def input(self, *shape, data=None, element=None):
        value = Value(shape, element or self.element)
        sizes = sizes_of(shape)
        data = RANDOM.standard_normal(sizes) if data is None else np.broadcast_to(data, sizes)
        self.arguments.append((value, round_to(data, value.element)))
        return value

    def constant(self, data, resource=False, element=None):
        element = element or self.element
        data = encode(round_to(data, element), element)
        digits = data.tobytes().hex()
        if not resource:
            return self.emit(data.shape, f'arith.constant dense<"0x{digits}"> : $T', element)
        key = f"blob{next(NUMBERS)}"
        self.resources.append(f'{key}: "0x08000000{digits}"')
        return self.emit(data.shape, f"arith.constant dense_resource<{key}> : $T", element)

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

    def generic(self, inputs, start, steps, loops=None):
        """The body's arguments are %a, %b and so on, and it yields the value of its last step.

        The operands broadcast as in NumPy. A step is an op without its result and its type.
        """
        shape = np.broadcast_shapes(*(value.shape for value in [*inputs, start]))
        names = [f"d{axis}" for axis in range(len(shape))]

        def map_of(value):
            axes = enumerate(value.shape, len(shape) - len(value.shape))
            indices = ", ".join(names[axis] if size == shape[axis] else "0" for axis, size in axes)
            return f"affine_map<({', '.join(names)}) -> ({indices})>"

        kinds = ", ".join(f'"{kind}"' for kind in loops or ["parallel"] * len(shape))
        maps = ", ".join(map(map_of, [*inputs, start]))
        operands = zip("abcdef", [*inputs, start], strict=False)
        arguments = ", ".join(f"%{name}: {value.element}" for name, value in operands)
        body = "".join(
            f"%s{i} = {step if ':' in step else f'{step} : {start.element}'}\n"
            for i, step in enumerate(steps)
        )
        region = (
            f"{{ ^bb0({arguments}):\n{body}linalg.yield %s{len(steps) - 1} : {start.element} }}"
        )
        attributes = f"{{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
        return self.linalg("generic", inputs, start, attributes, f"{region} -> $T")

    def map(self, op, *inputs):
        """An input may be a number, which takes the first one's type."""
        element = inputs[0].element
        inputs = [x if isinstance(x, Value) else self.constant(x, element=element) for x in inputs]
        start = self.empty(np.broadcast_shapes(*(value.shape for value in inputs)), element)
        return self.generic(inputs, start, [f"{op} {', '.join(['%a', '%b', '%c'][: len(inputs)])}"])

    def cast(self, x, element):
        if element == x.element:
            return x
        op = "arith.extf" if TYPES.index(element) > TYPES.index(x.element) else "arith.truncf"
        return self.generic(
            [x], self.empty(x.shape, element), [f"{op} %a : {x.element} to {element}"]
        )

    def mean(self, x):
        """Over the last axis, which stays with size 1."""
        zeros = self.fill((*x.shape[:-1], 1), element=x.element)
        loops = ["parallel"] * (len(x.shape) - 1) + ["reduction"]
        return self.map(
            "arith.divf", self.generic([x], zeros, ["arith.addf %a, %b"], loops), x.shape[-1]
        )

    def reshape(self, x, groups, shape):
        if len(shape) < len(x.shape):
            return self.emit(shape, f"tensor.collapse_shape {x.name} {groups} : {x.type} into $T")
        text = f"{x.name} {groups} output_shape {list(shape)} : {x.type} into $T"
        return self.emit(shape, f"tensor.expand_shape {text}")

    def norm(self, x, axis, attributes="", op="batch_norm", element=None, **given):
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
        text = f"norm.{op} {x.name} {named} {{{attributes}}} : ({types}) -> $T"
        return self.emit(x.shape, text, element)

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


def run_all(programs, module):
    """Builds without LLVM's optimizer, which would take half a minute over these loop nests."""
    lowered, ir, library = (module.with_suffix(each) for each in (".llvm", ".ll", ".so"))
    run_tool("norm-opt", module, "--norm-to-llvm=lowering=linalg", "-o", lowered)
    run_tool("mlir-translate", "--mlir-to-llvmir", lowered, "-o", ir)
    run_tool("clang", "-shared", "-fPIC", ir, "-lm", "-o", library)
    functions = ctypes.CDLL(str(library))
    for p in programs:
        inputs = []
        for value, data in p.arguments:
            inputs.append(GuardedBuffer(data.shape, STORAGE[value.element], "after"))
            inputs[-1].array[...] = encode(data, value.element)
        output = GuardedBuffer(sizes_of(p.result.shape), STORAGE[p.result.element], "after")
        functions[f"_mlir_ciface_{p.name}"](*(each.descriptor() for each in [*inputs, output]))
        yield decode(output.array, p.result.element)


def module_text(programs):
    text = "".join(p.function() for p in programs)
    resources = ", ".join(resource for p in programs for resource in p.resources)
    return text + f"{{-# dialect_resources: {{ builtin: {{ {resources} }} }} #-}}\n"
