# RUN: %python %s
"""Each example of docs/ops.md gives the results that its comments state."""

import ast
import re
import tempfile
from pathlib import Path

import numpy as np

from support.cases.element_types import STORAGE
from support.running.runners import run_tool

PAGE = Path(__file__).parents[2] / "docs" / "ops.md"


def values_in(text):
    return [np.float32(ast.literal_eval(v)) for v in re.findall(r"^// %\w+ = (.*)", text, re.M)]


def check(example, folder):
    before, after = example.split("func.func")
    (folder / "example.mlir").write_text(example)
    flags = []
    elements = re.findall(r"%\w+: tensor<[\dx]*(\w+)>", after)
    for index, (values, element) in enumerate(zip(values_in(before), elements, strict=True)):
        np.save(folder / f"in{index}.npy", values.astype(STORAGE[element]))
        flags += ["--input", folder / f"in{index}.npy"]
    results = {folder / f"out{index}.npy": v for index, v in enumerate(values_in(after))}
    assert results, example
    for path in results:
        flags += ["--output", path]
    for lowering in ("simd", "linalg"):
        run_tool("norm-run", folder / "example.mlir", "--lowering", lowering, *flags)
        for path, stated in results.items():
            np.testing.assert_allclose(np.load(path), stated, 1e-5, 1e-5, err_msg=example)


examples = re.findall(r"```mlir\n(.*?)```", PAGE.read_text(), re.S)
for op in re.findall(r"^## `(norm\.\w+)`", PAGE.read_text(), re.M):
    assert any(f"= {op} " in example for example in examples), f"{op} has no example"
assert examples
for example in examples:
    with tempfile.TemporaryDirectory() as folder:
        check(example, Path(folder))
