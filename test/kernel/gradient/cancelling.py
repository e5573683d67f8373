# RUN: %python %s %{fewer} --paths simd --flags='--threads 2'
# RUN: %python %s --paths linalg --every 4
"""Long sums whose terms repeat and cancel, so that nothing is left but their rounding errors."""

import numpy as np

from support.cases.case import Case, Tensor
from support.cases.gradient_cases import gradient_case
from support.running import harness


def regions(shape, first, second, share):
    """Two values, each in a flat region of every channel of axis 1."""
    place = np.linspace(0, 1, shape[-1])
    return np.broadcast_to(np.where(place < share, first, second), shape)


def planes(rng, length):
    """Gives pairs of an input and a gradient."""
    shape = (2, 2, length // 2)
    flat, noise = regions(shape, 1.9, 0.1, 0.34), rng.standard_normal(shape)
    yield "flat", flat, 0.7
    yield "after a ReLU", np.maximum(noise, 0), 1.3 + rng.standard_normal(shape) / 2
    yield "flat gradient", flat[..., ::-1], regions(shape, 1.1, -1.1 * 0.3 / 0.7, 0.3)
    yield "two gradients", flat, np.where(noise < 0.5244, -0.45, 1.05)


def by_channel(rng, length):
    for kind in ("batch", "instance", "group"):
        more = {"num_groups": 1} if kind == "group" else {}
        for label, x, grad in planes(rng, length):
            yield gradient_case(rng, kind, x, grad=grad, label=label, **more)
            x, grad = (np.broadcast_to(each, x.shape).transpose(0, 2, 1) for each in (x, grad))
            last = f"{kind}, channels last"
            yield gradient_case(rng, last, x, "f16", grad=grad, label=label, **more)
    # A ReLU that is open everywhere, and other operands whose gradients are sums.
    x = next(planes(rng, length))[1]
    for label, more in {
        "relu": {"activation": "relu", "bias": [3, 3]},
        "skip": {"skip": [0, 0], "wrt": ["skip"]},
        "gate": {"gate": [1, 1], "bias": [0, 0], "wrt": ["gate"]},
    }.items():
        yield gradient_case(rng, "batch", x, grad=0.7, label=label, **more)
    yield gradient_case(rng, "instance", x, "f64", grad=0.7)


def among_noise(rng, length):
    """One channel of many has the pattern, and only a look at each sum finds it."""
    shape = (4, 18, length // 4)
    x = regions(shape, 1.9, 0.1, 0.34)
    noise = rng.standard_normal(shape)
    channel = (np.arange(18) == 17)[:, None]
    sample = (np.arange(4) == 2)[:, None, None]
    for label, grad in {
        "one channel": np.where(channel, 0.7, noise),
        "one plane": 1.3 * (channel & sample),
        "masked": 1.3 * (channel & (noise > 0.5)),
        "small mean": noise + 0.4 * channel,
    }.items():
        yield gradient_case(rng, "batch", x, grad=grad, label=label)
        x_last, grad_last = (each.transpose(0, 2, 1) for each in (x, grad))
        yield gradient_case(rng, "batch, channels last", x_last, grad=grad_last, label=label)


def short_sums(rng):
    """Among many channels, the errors of some come near the worst case."""
    levels = rng.uniform(-2, 2, (2, 2000, 1))
    for length in (128, 256):
        x = regions((1, 2000, length), *levels, rng.random((2000, 1)))
        grad = rng.uniform(0.5, 1.5, (2000, 1))
        yield gradient_case(rng, "instance", x, grad=grad, dynamic=[2], wrt=["scale"])


def repeated_rows(rng, length):
    """The rows' shares are such that the first column's terms cancel."""
    rows = np.float32([[1.7, 0.2, -0.4, 0.3, 0.6], [-0.9, 1.3, 0.1, 0.8, 0.5]]).astype(float)
    first, second = (rows[:, 0] - rows.mean(1)) / np.sqrt(rows.var(1) + 1e-5)
    x = rows[(np.linspace(0, 1, length) > second / (second - first)).astype(int)]
    yield gradient_case(rng, "layer", x, grad=1.1, dynamic=[0], label="repeated rows")


def outlier(length):
    """Its h is the root of the length, and multiplies the error of a mean."""
    x = np.full(length, 0.3)
    x[length // 3] = 1e4
    yield Case("outlier", "layer_norm", x, grad=Tensor(np.full(length, 0.7)), literal=[0])


parser = harness.argument_parser(__doc__)
parser.add_argument("--length", type=int, default=1 << 16, help="of each sum")
parser.add_argument("--outlier", action="store_true", help="run just that case")
options = parser.parse_args()
rng, length = np.random.default_rng(0), options.length
cases = [*outlier(length)]
if not options.outlier:
    cases += [*by_channel(rng, length), *among_noise(rng, length // 4), *repeated_rows(rng, length)]
    cases += short_sums(rng)
if "webgpu" in options.paths:
    cases = [case for case in cases if case.arithmetic == "f32"]
harness.check(cases, options)
