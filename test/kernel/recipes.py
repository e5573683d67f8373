# RUN: %python %s %{fewer} linalg simd threads
"""The back ends know no norm: they run the recipes of Inputs/recipes.h, against f64."""

import argparse
import itertools
import math
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from support.cases.element_types import round_to

# The type of x, a variant of the regression, and each dimension: '?' if it is dynamic, its size,
# and 'k' if it is kept.
CASES = [
    ("f32", "c", "300k 77"),  # pipelined rows
    ("f32", "lw", "9k 5"),  # short rows
    ("bf16", "cw", "40k 150"),  # interleaved lanes, with results of another type
    ("f32", "cl", "2k 40000"),  # split among threads and workgroups
    ("f32", "c", "2k 1500 20k"),  # columns, with joined stripes
    ("f32", "w", "3000 13k 3"),  # columns with members
    ("f32", "cl", "?7k ?43"),
    ("f32", "c", "?7k ?3"),  # a scalar remainder
]
FLAGS = {
    "linalg": [],
    "simd": [],
    "threads": ["--threads=3"],
    "gpu": ["--device=webgpu"],
    "small-gpu": ["--device=webgpu"],
}


def with_main(module, inputs, results, dynamic_sizes):
    """Adds a function on flat tensors that calls the kernel."""
    declared = re.findall(r"memref<[^>]*>|index", re.search(r"@kernel\((.*?)\)", module)[1])
    arrays = [*inputs, *results]
    types = [
        re.sub(r"memref<[^x]*", f"<{a.size}", t) for a, t in zip(arrays, declared, strict=False)
    ]
    read, written = range(len(inputs)), range(len(inputs), len(arrays))
    lines = []
    for i, each in enumerate(types):
        source = f"bufferization.to_buffer %t{i} read_only : tensor{each} to" if i in read else ""
        lines.append(f"%m{i} = {source or 'memref.alloc() :'} memref{each}")
        lines.append(f"%a{i} = memref.cast %m{i} : memref{each} to {declared[i]}")
    for i, n in enumerate(dynamic_sizes, len(arrays)):
        lines.append(f"%a{i} = arith.constant {n} : index")
    arguments = ", ".join(f"%a{i}" for i in range(len(declared)))
    lines.append(f"call @kernel({arguments}) : ({', '.join(declared)}) -> ()")
    for i in written:
        lines.append(
            f"%t{i} = bufferization.to_tensor %m{i} restrict : memref{types[i]} to tensor{types[i]}"
        )
    parameters = ", ".join(f"%t{i}: tensor{types[i]}" for i in read)
    returned = ", ".join(f"tensor{types[i]}" for i in written)
    body = "\n".join([*lines, f"return {', '.join(f'%t{i}' for i in written)} : {returned}"])
    main = f"func.func @main({parameters}) -> ({returned}) {{\n{body}\n}}\n"
    return module.rstrip().removesuffix("}") + main + "}\n"


class Trial:
    """One grid on one back end."""

    def __init__(self, back_end, element, dims, folder):
        self.back_end, self.element, self.dims, self.folder = back_end, element, dims, folder
        self.shape = [int(dim.strip("?k")) for dim in dims]
        self.axes = tuple(axis for axis, dim in enumerate(dims) if "k" not in dim)
        self.fibers = [1 if axis in self.axes else n for axis, n in enumerate(self.shape)]
        self.last_axis = [1] * (len(dims) - 1) + self.shape[-1:]
        self.first_fiber = tuple(slice(None) if "k" not in dim else 0 for dim in dims)
        self.rng = np.random.default_rng(math.prod(self.shape))

    def noise(self):
        return self.rng.standard_normal(self.shape)

    def mean(self, values):
        return values.mean(self.axes, keepdims=True)

    def max(self, values):
        return values.max(self.axes, keepdims=True)

    def run(self, recipe, variant, inputs, expected):
        """Gives the results in the shapes of the expected ones."""
        module = subprocess.check_output(
            ["print-recipe", recipe, self.back_end, self.element, variant, *self.dims], text=True
        )
        if self.back_end != "linalg":
            sizes = [n for n, dim in zip(self.shape, self.dims, strict=True) if "?" in dim]
            module = with_main(module, inputs, expected, sizes)
            inputs = [array.ravel() for array in inputs]
        command = ["norm-run", "-", *FLAGS[self.back_end]]
        for i, array in enumerate(inputs):
            np.save(self.folder / f"input{i}.npy", array.astype(np.float32))
            command += ["--input", self.folder / f"input{i}.npy"]
        outputs = [self.folder / f"output{i}.npy" for i in range(len(expected))]
        command += [word for output in outputs for word in ("--output", output)]
        subprocess.run(command, input=module, text=True, check=True)
        return [np.load(o).reshape(e.shape) for o, e in zip(outputs, expected, strict=True)]


def check_regression(t, variant):
    noise = t.noise()
    x = round_to(noise + (50 if "c" in variant and t.element == "f32" else 1), t.element)
    x[t.first_fiber] *= 2.0**120  # so that its squares overflow
    y = round_to(noise / 2 + t.noise() + 2, "f32")
    weight = round_to(t.rng.uniform(1, 2, t.last_axis if "w" in variant else t.fibers), "f32")
    level = round_to(t.rng.uniform(1, 2, t.fibers), "f32")
    inputs = [x, y, weight, level]

    y = y - level**2 if "l" in variant else y
    if "c" in variant:
        x, y = x - t.mean(x), y - t.mean(y)
    slope = t.mean(x * y) / (t.mean(x * x) + 1)
    residual = y - slope * x
    expected = residual * np.sqrt(t.mean(residual**2) + 1) * weight, slope
    for got, right in zip(t.run("regression", variant, inputs, expected), expected, strict=True):
        np.testing.assert_allclose(got, right, rtol=1e-5, atol=1e-5)


def check_softmax(t, variant):
    # With no maximum taken off, the first fiber would overflow and the others underflow.
    x = round_to(2 * t.noise() - 120, t.element)
    x[t.first_fiber] *= -1
    powers = np.exp(x - t.max(x))
    expected = powers / powers.sum(t.axes, keepdims=True), t.max(x)
    y, maximum = t.run("softmax", "p" if "l" in variant else "-", [x], expected)
    np.testing.assert_array_equal(maximum, t.max(x))
    np.testing.assert_allclose(y, expected[0], rtol=1e-5)


def check_int8_norm(t, _variant):
    x = round_to(t.noise() + 5, t.element)
    x[t.first_fiber] *= 2.0**120
    weight = round_to(t.rng.uniform(-2, 2, t.last_axis), "f32")
    centered = x - t.mean(x)
    v = centered / np.sqrt(t.mean(centered**2)) * weight
    scale = t.max(np.abs(v)) / 127
    steps, found = t.run("int8_norm", "-", [x, weight], (v, scale))
    assert steps.dtype == np.int8
    np.testing.assert_allclose(found, scale, rtol=1e-5)
    np.testing.assert_allclose(steps, v / scale, rtol=0, atol=0.5 + 127e-5)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("back_ends", nargs="+", choices=FLAGS)
parser.add_argument("--every", type=int, default=1, metavar="N", help="run each Nth trial")
options = parser.parse_args()
checks = check_regression, check_softmax, check_int8_norm
trials = [*itertools.product(options.back_ends, CASES, checks)]
with tempfile.TemporaryDirectory() as temporary:
    for name, (type_, letters, grid), check in trials[:: options.every]:
        print(name, type_, grid, check.__name__, flush=True)
        check(Trial(name, type_, grid.split(), Path(temporary)), letters)
