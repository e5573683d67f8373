# REQUIRES: full
# RUN: %python %s
"""The norm classes of four libraries: nearly all are replaced, and keep values and gradients."""

import contextlib
import copy
import importlib
import inspect
import itertools
import re
import types
import warnings
from collections import Counter
from pathlib import Path

import torch
from norm_mlir.torch import patch
from torch import nn

from support.frameworks.torch_checks import assert_same, randomize

warnings.simplefilter("ignore")
WIDTH = 32
# Their formulas are none of our ops.
OTHERS = re.compile("ResponseNorm|EvoNorm|SimpleNorm|Masked|TimestepNorm|NoNorm|Normalize$")
# These fold a video's frames into the batch, by transposes around reshapes that don't fuse.
PER_FRAME = {"MiniMaxH3VideoGroupNorm", "MiniMaxH3ImageGroupNorm", "PImageOSSGroupNorm"}
CONFIG = types.SimpleNamespace(
    **dict.fromkeys(["hidden_size", "d_model", "embedding_dim", "num_channels"], WIDTH),
    num_groups=4,
    hidden_act="relu",
    eps=1e-3,
    **dict.fromkeys(["layer_norm_eps", "rms_norm_eps", "norm_eps", "layer_norm_epsilon"], 1e-3),
)
# Each is also tried, where a class has such a parameter.
VARIANTS = [{"data_format": "channels_first"}, {"bias": True}, {"channel_first": False}]


def norm_classes(library):
    root = Path(importlib.import_module(library).__file__).parent
    for path in sorted(root.rglob("*.py")):
        names = re.findall(r"(?m)^class (\w*(?:Norm|_norm)\w*)\(", path.read_text())
        if names and not path.name.startswith(("modular_", "convert_")):
            name = ".".join([library, *path.relative_to(root).with_suffix("").parts])
            # Some need packages that are not installed.
            with contextlib.suppress(Exception):
                module = importlib.import_module(name)
                yield from (c for n in names if issubclass(c := getattr(module, n), nn.Module))


def argument_for(name):
    if "config" in name:
        return CONFIG
    return 1e-3 if "eps" in name else 4 if re.search("group|head|split", name) else WIDTH


def instances(cls):
    _, *parameters = inspect.signature(cls.__init__).parameters.values()
    named = [p for p in parameters if p.kind < p.VAR_POSITIONAL]
    needed = [argument_for(p.name) for p in named if p.default is p.empty]
    variants = [each for each in VARIANTS if set(each) <= {p.name for p in parameters}]
    for options in ({}, *variants):
        for arguments in (needed, [WIDTH], [4, WIDTH], [(4, WIDTH)]):
            with contextlib.suppress(Exception):
                yield cls(*arguments, **options)
                break


def is_leaf(layer):
    """One that holds a linear layer or another norm is a block, and its own norms are replaced."""
    return not any(c.state_dict() or "Norm" in type(c).__name__ for c in layer.children())


def fitting_inputs(layer):
    """One list for each number of arguments that it takes."""
    shapes = (4, 7, WIDTH), (4, WIDTH, 5, 6), (4, WIDTH, 7), (4, WIDTH, 3, 5, 6), (4, 7, 4, WIDTH)
    for count in (1, 2):
        for shape in shapes:
            inputs = [torch.randn(shape) * 2 + 1 for _ in range(count)]
            with contextlib.suppress(Exception):
                if copy.deepcopy(layer)(*(x.clone() for x in inputs)).shape == shape:
                    yield inputs
                    break


def step(layer, inputs):
    leaves = [x.clone().requires_grad_() for x in inputs]
    layer.zero_grad()
    y = layer(*(x * 1 for x in leaves))
    y.backward(inputs[0].cos())
    gradients = [t.grad.contiguous() for t in (*leaves, *layer.parameters()) if t.grad is not None]
    return [y, *gradients, *layer.buffers()]


def why_left(layer, inputs):
    twin = copy.deepcopy(layer)
    report = patch(twin)
    for trains in (True, False):
        pairs = zip(*(step(each.train(trains), inputs) for each in (twin, layer)), strict=True)
        for actual, expected in pairs:
            assert_same(actual, expected)
    if not report.replaced:
        return report.left.get("", "NOT REPORTED")
    return "; ".join(report.calls()[""].reasons)


torch.manual_seed(0)
totals, left = Counter(), set()
for library in ("torchvision", "timm", "diffusers", "transformers"):
    counts = Counter()
    for cls in norm_classes(library):
        pairs = [(m, x) for m in instances(cls) if is_leaf(m) for x in fitting_inputs(randomize(m))]
        reasons = set(filter(None, itertools.starmap(why_left, pairs)))
        is_ours = pairs and not OTHERS.search(cls.__name__)
        kind = "others" if not is_ours else "left" if reasons else "replaced"
        counts[kind] += 1
        if kind == "left":
            left.add(cls.__name__)
            print(f"  {cls.__name__}: {' / '.join(reasons)}")
    print(library, dict(counts))
    assert counts["replaced"]
    totals += counts
assert left == PER_FRAME and totals["replaced"] >= 0.95 * (totals["replaced"] + totals["left"])
