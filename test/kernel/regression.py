# RUN: %python %s linalg simd threads
"""The back ends know no norm: they run a regression of two reductions, against f64."""

import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from support.cases.element_types import round_to

# The type of x, the variant, and each dimension: '?' if it is dynamic, its size, 'k' if it is kept.
CASES = [
    ("f32", "c", "300k 77"),  # pipelined rows
    ("f32", "lw", "9k 5"),
    ("bf16", "cw", "40k 150"),  # interleaved lanes, with results of another type
    ("f32", "cl", "2k 40000"),  # split among threads and workgroups
    ("f32", "c", "2k 1500 20k"),  # columns, with joined stripes
    ("f32", "w", "3000 13k 3"),  # columns with members
    ("f32", "cl", "?7k ?43"),
]
FLAGS = {
    "linalg": [],
    "simd": [],
    "threads": ["--threads=3"],
    "gpu": ["--device=webgpu"],
    "small-gpu": ["--device=webgpu"],
}


def reference(x, y, weight, level, variant, axes):
    def mean(values):
        return values.mean(axes, keepdims=True)

    y = y - level**2 if "l" in variant else y
    if "c" in variant:
        x, y = x - mean(x), y - mean(y)
    slope = mean(x * y) / (mean(x * x) + 1)
    residual = y - slope * x
    return residual * np.sqrt(mean(residual**2) + 1) * weight, slope


def with_main(module, arrays, dynamic_sizes):
    """Adds a function on flat tensors that calls the kernel."""
    declared = re.findall(r"memref<[^>]*>|index", re.search(r"@kernel\((.*?)\)", module)[1])
    types = [
        re.sub(r"memref<[^x]*", f"<{a.size}", t) for a, t in zip(arrays, declared, strict=False)
    ]
    lines = []
    for i, each in enumerate(types):
        source = f"bufferization.to_buffer %t{i} read_only : tensor{each} to" if i < 4 else ""
        lines.append(f"%m{i} = {source or 'memref.alloc() :'} memref{each}")
        lines.append(f"%a{i} = memref.cast %m{i} : memref{each} to {declared[i]}")
    lines += [f"%a{i} = arith.constant {n} : index" for i, n in enumerate(dynamic_sizes, 6)]
    arguments = ", ".join(f"%a{i}" for i in range(len(declared)))
    lines.append(f"call @kernel({arguments}) : ({', '.join(declared)}) -> ()")
    for i in (4, 5):
        lines.append(
            f"%t{i} = bufferization.to_tensor %m{i} restrict : memref{types[i]} to tensor{types[i]}"
        )
    inputs = ", ".join(f"%t{i}: tensor{types[i]}" for i in range(4))
    results = f"tensor{types[4]}, tensor{types[5]}"
    body = "\n".join([*lines, f"return %t4, %t5 : {results}"])
    main = f"func.func @main({inputs}) -> ({results}) {{\n{body}\n}}\n"
    return module.rstrip().removesuffix("}") + main + "}\n"


def worst_error(back_end, element, variant, dims, folder):
    shape = [int(dim.strip("?k")) for dim in dims]
    axes = tuple(axis for axis, dim in enumerate(dims) if "k" not in dim)
    fibers = [1 if axis in axes else n for axis, n in enumerate(shape)]
    rng = np.random.default_rng(math.prod(shape))
    noise = rng.standard_normal((2, *shape))
    inputs = [
        round_to(noise[0] + (50 if "c" in variant and element == "f32" else 1), element),
        round_to(noise[0] / 2 + noise[1] + 2, "f32"),
        round_to(
            rng.uniform(1, 2, [1] * (len(shape) - 1) + shape[-1:] if "w" in variant else fibers),
            "f32",
        ),
        round_to(rng.uniform(1, 2, fibers), "f32"),
    ]
    # In the first fiber, the squares of x overflow.
    inputs[0][tuple(slice(None) if axis in axes else 0 for axis in range(len(shape)))] *= 2.0**120
    expected = reference(*inputs, variant, axes)

    module = subprocess.check_output(
        ["print-regression", back_end, element, variant, *dims], text=True
    )
    if back_end != "linalg":
        dynamic_sizes = [n for n, dim in zip(shape, dims, strict=True) if "?" in dim]
        module = with_main(module, [*inputs, *expected], dynamic_sizes)
        inputs = [array.ravel() for array in inputs]
    command = ["norm-run", "-", *FLAGS[back_end]]
    for i, array in enumerate(inputs):
        np.save(folder / f"input{i}.npy", array.astype(np.float32))
        command += ["--input", folder / f"input{i}.npy"]
    outputs = [folder / "residual.npy", folder / "slope.npy"]
    command += [word for output in outputs for word in ("--output", output)]
    subprocess.run(command, input=module, text=True, check=True)
    return np.max(
        [
            np.max(np.abs(np.load(output).reshape(right.shape) - right) / (1 + np.abs(right)))
            for output, right in zip(outputs, expected, strict=True)
        ]
    )


with tempfile.TemporaryDirectory() as temporary:
    for name in sys.argv[1:]:
        for type_, letters, grid in CASES:
            error = worst_error(name, type_, letters, grid.split(), Path(temporary))
            print(f"{name}, {type_} '{letters}' {grid}: error {error:.2g}", flush=True)
            assert error <= 1e-5
