"""Rewrites and runs whole programs, for tests that compare them before and after."""

import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from support.oracles.bounds import describe_mismatch
from support.running.runners import run_tool

SAMPLES = Path(__file__).parents[2] / "transforms" / "raise" / "samples"
# Times 1 + |y|. A spelled-out norm rounds after every step: in f16, allow four such roundings.
BOUND = {
    np.dtype(np.float64): 1e-12,
    np.dtype(np.float32): 1e-5,
    np.dtype(np.float16): 4 * 2.0**-11,
}

_REDUCTION = re.compile(r'"reduction"|linalg\.reduce|tosa\.reduce_')


def stock_mlir_opt(plugin, source, destination, pipeline):
    """Writes bytecode, and gives the result as text without its weights."""
    command = ["mlir-opt", f"--load-dialect-plugin={plugin}", f"--load-pass-plugin={plugin}"]
    passes = f"--pass-pipeline=builtin.module({pipeline})"
    run_tool(*command, source, passes, "--emit-bytecode", "-o", destination)
    elide = ["--mlir-elide-elementsattrs-if-larger=8", "--mlir-elide-resource-strings-if-larger=8"]
    return subprocess.check_output([*command, destination, *elide], text=True)


def norm_ops(text):
    """Gives the lines that hold a norm op."""
    return re.findall(r"= (norm\.\w+ .*)", text)


def count_norm_ops(text):
    return Counter(line.split()[0].removeprefix("norm.") for line in norm_ops(text))


def count_reductions(text):
    return sum(bool(_REDUCTION.search(line)) for line in text.splitlines())


def signature(text):
    """Gives the first function's arguments and its results, as (shape, dtype). A `?` is 3."""
    line = re.search(r"func\.func .*", text)[0]
    return [
        [
            (tuple(map(int, sizes.replace("?", "3").split("x")[:-1])), np.dtype(f"float{bits}"))
            for sizes, bits in re.findall(r"tensor<([\d?x]*)f(\d+)>", side)
        ]
        for side in line.split("->")
    ]


def random_inputs(text, deviation):
    """Epsilon shows only at a small deviation. Vectors are positive, as a variance must be."""
    draw = np.random.default_rng(0)
    return [
        (
            draw.uniform(0.5, 1.5, shape)
            if len(shape) == 1
            else draw.normal(deviation / 2, deviation, shape)
        ).astype(dtype)
        for shape, dtype in signature(text)[0]
    ]


def run(module, inputs):
    """Gives the only result of the module's function."""
    return run_all(module, inputs, 1)[0]


def run_all(module, inputs, result_count, *flags):
    with tempfile.TemporaryDirectory() as folder:
        flags = list(flags)
        for index, array in enumerate(inputs):
            flags += ["--input", Path(folder, f"input{index}.npy")]
            np.save(flags[-1], array)
        results = [Path(folder, f"result{index}.npy") for index in range(result_count)]
        flags += [flag for path in results for flag in ("--output", path)]
        run_tool("norm-run", module, *flags)
        return [np.load(path) for path in results]


def mismatch(name, actual, expected, relative_bound=None):
    """Gives None where the two agree, in their NaNs and infinities too."""
    if actual.dtype != expected.dtype:
        return f"{name} is {actual.dtype}, expected {expected.dtype}"
    bound = relative_bound or BOUND[expected.dtype]
    actual, expected = actual.astype(np.float64), expected.astype(np.float64)
    return describe_mismatch(name, actual, expected, bound * (1 + np.abs(expected)))


def first_mismatch(actual, expected, relative_bound=None):
    """For all the results of a function."""
    pairs = enumerate(zip(actual, expected, strict=True))
    found = (mismatch(f"result {index}", *pair, relative_bound) for index, pair in pairs)
    return next(filter(None, found), None)
