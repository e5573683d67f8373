# RUN: %python %s %{fewer} --paths linalg --transform tiled
# RUN: %python %s %{fewer} --paths linalg --transform vectorized
# RUN: %python %s %{fewer} --paths linalg --transform fused --without layer
"""Upstream's transforms accept the reductions of the linalg lowering, and keep its accuracy."""

import tempfile
from pathlib import Path

import numpy as np

from support.cases.case import Case
from support.cases.gradient_cases import gradient_case
from support.cases.hard_data import layer_norms
from support.running import harness
from support.running.runners import CompiledRunner, run_tool

ANY = "!transform.any_op"
# Each acts on the reductions with lanes, or on the op that gives the first result.
TRANSFORMS = {
    "tiled": f"""
        %r:3 = transform.structured.tile_using_for %sums tile_sizes [2, 10] interchange = [1, 0]
            : ({ANY}) -> ({ANY}, {ANY}, {ANY})""",
    "vectorized": f"""
        %r:3 = transform.structured.tile_using_for %sums tile_sizes [1, 8]
            : ({ANY}) -> ({ANY}, {ANY}, {ANY})
        transform.structured.vectorize %r#0 : {ANY}""",
    "fused": f"""
        %r:2 = transform.structured.fuse %last tile_sizes [1] : ({ANY}) -> ({ANY}, {ANY})""",
}
SCRIPT = """
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %sums = transform.structured.match attributes {iterator_types = [
        #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>,
        #linalg.iterator_type<parallel>]} in %root : (!transform.any_op) -> !transform.any_op
    %returns = transform.structured.match ops{["func.return"]} in %root
        : (!transform.any_op) -> !transform.any_op
    %last = transform.get_producer_of_operand %returns[0] : (!transform.any_op) -> !transform.any_op
    TRANSFORM
    %functions = transform.structured.match ops{["func.func"]} in %root
        : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %functions {
      transform.apply_patterns.vector.transfer_permutation_patterns
    } : !transform.any_op
    transform.yield
  }
}
"""


def load(source, _path, folder, options):
    folder = Path(tempfile.mkdtemp(dir=folder))
    lowered, script, module = (folder / f"{name}.mlir" for name in ("lowered", "script", "module"))
    lowered.write_text(source)
    run_tool("norm-opt", lowered, "--convert-norm-to-linalg", "--cse", "-o", lowered)
    script.write_text(SCRIPT.replace("TRANSFORM", TRANSFORMS[options.transform]))
    passes = [
        f"--transform-preload-library=transform-library-paths={script}",
        "--transform-interpreter",
        "--lower-vector-multi-reduction",
    ]
    run_tool("mlir-opt", lowered, *passes, "-o", module)
    assert "scf.for" in module.read_text()
    return CompiledRunner(module, [])


def cases():
    rng = np.random.default_rng(0)
    yield from layer_norms(rng, {"rows": ((3, 1024), [1]), "long rows": ((3, 70000), [1])})
    yield Case("rms", "rms_norm", rng.normal(3, 1, (3, 768)), statistics=True)
    yield gradient_case(rng, "layer", rng.normal(1e4, 1, (4, 768)), grad=1.1)


parser = harness.argument_parser(__doc__)
parser.add_argument("--transform", choices=TRANSFORMS, required=True)
harness.load = load
harness.check(cases(), parser.parse_args())
