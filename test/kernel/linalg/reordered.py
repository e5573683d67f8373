# RUN: %python %s --paths linalg
"""Upstream's transforms accept every reduction of the linalg lowering, and keep its accuracy."""

import tempfile
from pathlib import Path

import numpy as np

from support.cases.case import Case
from support.cases.hard_data import layer_norms
from support.running import harness
from support.running.runners import CompiledRunner, run_tool

ANY = "!transform.any_op"
# Each acts on %op, a reduction along loop 1.
TRANSFORMS = {
    "tiled": f"""
        %r:3 = transform.structured.tile_using_for %op tile_sizes [2, 100] interchange = [1, 0]
            : ({ANY}) -> ({ANY}, {ANY}, {ANY})""",
    "partial": f"""
        %r:4 = transform.structured.tile_reduction_using_for %op by tile_sizes = [0, 7]
            : ({ANY}) -> ({ANY}, {ANY}, {ANY}, {ANY})""",
    "split": f"""
        %r:4 = transform.structured.split_reduction %op {{split_factor = 4}}
            : ({ANY}) -> ({ANY}, {ANY}, {ANY}, {ANY})""",
    "vectorized": f"""
        %r:3 = transform.structured.tile_using_for %op tile_sizes [1, 8]
            : ({ANY}) -> ({ANY}, {ANY}, {ANY})
        transform.structured.vectorize %r#0 : {ANY}""",
}
SCRIPT = """
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %combiners = transform.structured.match ops{["arith.maximumf", "arith.addi"]} in %root
        : (!transform.any_op) -> !transform.any_op
    %reductions = transform.get_parent_op %combiners : (!transform.any_op) -> !transform.any_op
    transform.foreach %reductions : !transform.any_op {
    ^bb0(%op: !transform.any_op):
      TRANSFORM
    }
    %functions = transform.structured.match ops{["func.func"]} in %root
        : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %functions {
      transform.apply_patterns.vector.lower_multi_reduction
      transform.apply_patterns.vector.transfer_permutation_patterns
    } : !transform.any_op
    transform.yield
  }
}
"""


class TransformedRunner:
    """Gives a case's results if they are the same to the bit after every transform."""

    def __init__(self, source, _path, folder, _options):
        folder = Path(tempfile.mkdtemp(dir=folder))
        lowered, script = folder / "lowered.mlir", folder / "script.mlir"
        lowered.write_text(source)
        run_tool("norm-opt", lowered, "--convert-norm-to-linalg", "--cse", "-o", lowered)
        text = lowered.read_text()
        assert text.count('"reduction"') == text.count("maximumf") + text.count("addi") > 0
        self._plain, self._others = CompiledRunner(lowered, []), {}
        for name, transform in TRANSFORMS.items():
            script.write_text(SCRIPT.replace("TRANSFORM", transform))
            module = folder / f"{name}.mlir"
            preload = f"--transform-preload-library=transform-library-paths={script}"
            run_tool("mlir-opt", lowered, preload, "--transform-interpreter", "-o", module)
            self._others[name] = CompiledRunner(module, [])

    def run(self, function, case):
        results = self._plain.run(function, case)
        for name, runner in self._others.items():
            for plain, other in zip(results, runner.run(function, case), strict=True):
                np.testing.assert_array_equal(other, plain, f"{case.name}, {name}")
        return results


def cases():
    rng = np.random.default_rng(0)
    yield from layer_norms(rng, {"rows": ((3, 70000), [1])})
    yield Case("rms", "rms_norm", rng.normal(3, 1, (3, 768)), statistics=True)


harness.load = TransformedRunner
harness.main(__doc__, cases)
