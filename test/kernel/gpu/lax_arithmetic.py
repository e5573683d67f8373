# REQUIRES: full
# RUN: %python %s
# RUN: %python %s --reassociate 0
# RUN: %python %s --reassociate 1
"""The bound holds on a driver that flushes subnormals, reassociates and mishandles overflow."""

import numpy as np

from support.cases import extreme_data
from support.cases.case import Case, Tensor
from support.cases.extreme_data import among_ordinary, huge_fibers, tiny_fibers
from support.running import harness, lax_driver

# Each has its fibers along the other axis, and the last two are split.
LAYOUTS = {
    "rows": ((4, 768), 1),
    "columns": ((77, 4), 0),
    "long rows": ((4, 9001), 1),
    "long columns": ((9001, 4), 0),
}


def activations():
    magnitudes = np.concatenate([np.linspace(0, 100, 401), np.geomspace(1e-30, 3e38, 200)])
    for activation in ("silu", "gelu", "gelu_tanh", "sigmoid", "hardswish"):
        yield Case(activation, "scale_shift", [*magnitudes, *-magnitudes], activation=activation)


def far_means(rng):
    for layout, (shape, axis) in LAYOUTS.items():
        means, deviations = (
            np.expand_dims(v, axis) for v in ([0, 1e4, -1e6, 1.1e12], [1, 1, 1, 0])
        )
        x = means + deviations * rng.standard_normal(shape)
        yield Case(f"far {layout}", "layer_norm", x, axes=[axis], statistics=True)
    x, skip = rng.normal(1e6, 1, (3, 64)), rng.standard_normal((3, 64))
    yield Case("far sum", "layer_norm", x, skip=skip)
    yield Case("far given mean", "layer_norm", x, skip=skip, mean=[1e6], variance=[2])


def tiny_epsilons():
    x = np.outer([0, 1e-15, 1], [1, -1, 2, 0])
    yield Case("tiny epsilon", "layer_norm", x, epsilon=1e-40)
    given = {"mean": [0], "variance": [[0], [0], [1]]}
    yield Case("tiny epsilon, given", "layer_norm", x, **given, epsilon=1e-40)
    yield Case("tiny epsilon, f16", "rms_norm", Tensor(x, "f16"), epsilon=1e-60)


def extremes(rng):
    """A huge row returns no variance here, since a driver may give any value for an infinity."""
    for layout, (shape, axis) in LAYOUTS.items():
        wide = [n if each == axis else 32 for each, n in enumerate(shape)]
        x = next(among_ordinary(rng, wide, [axis], "f32", (huge_fibers, tiny_fibers)))
        epsilon = 1e-60 if axis else 1e-5
        yield Case(f"huge {layout}", "layer_norm", x, axes=[axis], epsilon=epsilon)
    yield from extreme_data.written_out()
    yield from extreme_data.running_variance()
    yield from extreme_data.with_given_statistics(rng, "f32")


parser = harness.argument_parser(__doc__)
parser.add_argument("--reassociate", type=int, choices=(0, 1))
parser.set_defaults(paths=["webgpu"])
options = parser.parse_args()
harness.load = lax_driver.loader(options.reassociate)
generator = np.random.default_rng(0)
cases = [*activations(), *far_means(generator), *tiny_epsilons(), *extremes(generator)]
harness.check(cases, options)
