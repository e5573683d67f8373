"""The back end "norm" of torch.compile: our op takes each norm, and Inductor the rest."""

import ast
import functools
import operator
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch._inductor.compile_fx import compile_fx
from torch._subclasses import FakeTensor
from torch.fx import GraphModule, Node, map_arg

from .._layer import GRAD, MEAN, SKIP, VARIANCE, Layer, gates_input, name_of
from .._native import Error
from ._fallback import views_of
from ._mlir import AVERAGES, SUMS
from ._plan import Plan, in_order, updates_running, why_not
from ._run import copy_running, plan_call, plans, run, without_modes
from ._tracer import CASTS, OPS, PERMUTES, RESHAPES, RUNNING, Formula, Tracer, Unknown, name_of_op

# ---- The op, which Inductor may give any layout ----


@functools.cache
def _read(text: str) -> Layer:
    layer = Layer(*ast.literal_eval(text))
    return layer._replace(dtype=layer.dtype and getattr(torch, layer.dtype))


def _plan_text(text: str, tensors: Any) -> Plan | str:
    return plan_call(_read(text), tensors)


def _call(layer: Layer, operands: Any) -> list[Tensor]:
    text = repr(tuple(layer._replace(dtype=layer.dtype and name_of(layer.dtype))))
    return torch.ops.norm_mlir.layer(text, list(operands))  # type: ignore[no-any-return]


def _in_layout(results: list[Tensor], shape: torch.Size) -> list[Tensor]:
    """As `_on_fakes` has promised."""
    if len(results) == 1 and results[0].shape == shape:
        return results
    return [t if t.shape == shape else t.contiguous() for t in results]


def _on_cpu(text: str, operands: list[Any]) -> list[Tensor]:
    results = run(plans, _plan_text, text, tuple(operands), True)
    if isinstance(results, str):
        raise Error(f"error: a compiled norm can't run, as {results}")
    return _in_layout(results, operands[0].shape)


def _directly(text: str, operands: list[Any]) -> Any:
    """The dispatcher takes longer than a small kernel. Only fakes and modes have need of it."""
    results = run(plans, _plan_text, text, tuple(operands))
    if isinstance(results, str):
        return _through_dispatcher(text, operands)
    return _in_layout(results, operands[0].shape)


def _on_fakes(text: str, operands: list[Any]) -> list[Tensor]:
    layer, x = _read(text), operands[0]
    if layer.wrt:
        like = [operands[role] for role in layer.wrt]
        return [
            torch.empty_like(x, dtype=t.dtype) if t.shape == x.shape else t.new_empty(t.shape)
            for t in like
        ]
    running = operands[MEAN : VARIANCE + 1] if layer.returns_running else []
    sums = [torch.empty_like(x)] if layer.return_sum else []
    return [torch.empty_like(x, dtype=layer.dtype), *[t.new_empty(t.shape) for t in running], *sums]


_LIBRARY = torch.library.Library("norm_mlir", "DEF")
_LIBRARY.define("layer(str text, Tensor?[] operands) -> Tensor[]", tags=[torch.Tag.flexible_layout])
_LIBRARY.impl("layer", _on_cpu, "CPU")
torch.library.register_fake("norm_mlir::layer", _on_fakes, lib=_LIBRARY)
# Inductor's code calls the overload, which calls its `_op`.
_OP = torch.ops.norm_mlir.layer.default
_through_dispatcher, _OP._op = _OP._op, _directly


class _Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, layer: Layer, *operands: Any) -> tuple[Tensor, ...]:
        results, ctx.layer = _call(layer, operands), layer
        # The old running values are about to be overwritten, and no gradient needs them.
        unsaved = (MEAN, VARIANCE) if layer.returns_running else ()
        ctx.save_for_backward(*(None if role in unsaved else t for role, t in enumerate(operands)))
        ctx.mark_non_differentiable(*results[1 : 1 + len(unsaved)])
        return tuple(results)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        wrt = tuple(role for role, is_needed in enumerate(ctx.needs_input_grad[1:]) if is_needed)
        layer = ctx.layer._replace(wrt=wrt, momentum=0.0, returns_running=False)
        found = _call(layer, (*ctx.saved_tensors, grads[0], *grads[-1:] * layer.return_sum))
        return None, *map(dict(zip(wrt, found, strict=True)).get, range(GRAD))


def _normalize(formula: Formula, has_skip: bool, *tensors: Tensor) -> tuple[Tensor, Tensor]:
    """Gives y and the sum. A skip is the last of the tensors."""
    layer = formula.layer
    operands: list[Any] = [each and each.of(tensors) for each in formula.origins]
    shape = operands[0].shape
    if layer.order:
        operands[0] = in_order(operands[0], layer.order)
    operands = views_of(layer, operands)
    operands[SKIP] = tensors[-1] if has_skip else operands[SKIP]
    own = layer._replace(shapes=(), order=(), returns_running=updates_running(layer, operands))
    results = list(_Differentiable.apply(own, *operands))
    if own.returns_running:
        results = copy_running(operands, results)
    return results[0].reshape(shape), results[-1]


# ---- Finding the norms ----


def _example(node: Any) -> Any:
    return node.meta.get("example_value") if isinstance(node, Node) else None


def _op_of(node: Node) -> tuple[str, bool]:
    """Its name, if it gives a plain float tensor on the CPU, and whether it works in place."""
    is_call = node.op in ("call_function", "call_method")
    if not is_call or not hasattr(_function_of(node), "__name__"):
        return "", False
    (name, is_in_place), value = name_of_op(_function_of(node)), _example(node)
    is_plain = type(value) is FakeTensor and value.is_cpu and value.is_floating_point()
    # Without a tensor for a result, it may switch a mode or write to its argument.
    has_effect = is_in_place or node.kwargs.get("inplace") or "out" in node.kwargs
    return name if is_plain else "", (bool(has_effect) and is_plain) or value is None


def _function_of(node: Node) -> Any:
    return getattr(Tensor, node.target, None) if isinstance(node.target, str) else node.target


def _ops_after(start: Node) -> set[Node]:
    """The nearest that may be part of a norm."""
    later: set[Node] = set()
    pending = [start]
    while pending and len(later) < 32:
        users = [n for n in pending.pop(0).users if n not in later and _op_of(n)[0] in OPS]
        later.update(users)
        pending += users
    return later


def _regions(anchor: Node) -> Iterator[tuple[Node, list[Node]]]:
    """Each is a tensor and ops that follow from it, of which only the last has other users. The
    largest come first."""
    starts = anchor.all_input_nodes[:1]
    steps = *CASTS, *RESHAPES, *PERMUTES, "pow", "square", "mul"
    while len(starts) < 5 and _op_of(starts[-1])[0] in steps:
        if len(starts[-1].all_input_nodes) != 1:
            break
        starts += starts[-1].all_input_nodes
    for start in reversed(starts):
        later = sorted(_ops_after(start), reverse=True)
        for end in later:
            region = {end}
            for node in later:
                if not region.isdisjoint(node.users):
                    region.add(node)
            is_closed = all(region.issuperset(node.users) for node in region - {end})
            if anchor in region and is_closed and _is_undisturbed(region, min(region), end):
                yield start, sorted(region)


def _is_undisturbed(region: set[Node], node: Node, end: Node) -> bool:
    """Whether its ops may all wait until its end."""
    while node is not end and (node in region or not _op_of(node)[1]):
        node = node.next
    return node is end


def _hint(size: Any) -> Any:
    return size.node.hint if isinstance(size, torch.SymInt) else size


def _trace(start: Node, region: list[Node], leaves: list[Node]) -> Formula | None:
    tracer, values = Tracer(_example(start).dtype), {}
    is_symbolic = False
    try:
        for index, leaf in enumerate(leaves):
            if type(fake := _example(leaf)) is not FakeTensor or not fake.is_cpu:
                return None
            sizes, strides = ([*map(_hint, each)] for each in (fake.shape, fake.stride()))
            varies = not all(type(size) is int for size in fake.shape)
            real = torch.empty_strided(sizes, strides, dtype=fake.dtype)
            values[leaf] = tracer.stand_in(real, index, varies or leaf is start)
            is_symbolic |= varies
        with tracer:
            for node in region:
                args, kwargs = map_arg((node.args, node.kwargs), values.__getitem__)
                values[node] = _function_of(node)(*args, **kwargs)
        formula = tracer.formula(values[region[-1]])
    except (Unknown, Exception):
        return None
    if isinstance(formula, str) or (formula.is_sized and is_symbolic):
        return None
    if values[region[-1]].dtype != _example(region[-1]).dtype:
        return None
    operands = [each and each.of([values[leaf] for leaf in leaves]) for each in formula.origins]
    if any(values[leaf].numel() == 0 for leaf in leaves):
        return None
    return None if why_not(formula.layer, views_of(formula.layer, operands)) else formula


def _addends(formula: Formula, leaves: list[Node], region: list[Node]) -> list[Node]:
    """Those of an add before the op, if it can become its skip. The full one is first."""
    origins: Any = (*formula.origins, *[None] * GRAD)
    add = leaves[origins[0].position]
    if add.target not in (operator.add, torch.add) or add.kwargs or len(add.all_input_nodes) != 2:
        return []
    layer, first = formula.layer, origins[0]
    if origins[SKIP] or gates_input(layer, origins) or layer.shapes or first.is_computed:
        return []
    is_needed_sooner = any(user not in region and user < region[-1] for user in add.users)
    is_other_operand = any(each and each.position == first.position for each in origins[1:])
    if is_needed_sooner or is_other_operand or not _is_undisturbed(set(region), add, region[-1]):
        return []
    total, parts = _example(add), add.all_input_nodes
    if not all(
        type(t := _example(part)) is FakeTensor and t.dtype == total.dtype for part in parts
    ):
        return []
    for x, skip in (parts, parts[::-1]):
        if [*map(str, _example(x).shape)] == [*map(str, total.shape)]:
            return [x, skip]
    return []


def _replace(formula: Any, leaves: list[Node], region: list[Node]) -> None:
    graph, end, position = region[-1].graph, region[-1], formula.origins[0].position
    add, addends = leaves[position], _addends(formula, leaves, region)
    returns_sum = bool(addends) and not set(add.users) <= set(region)
    if addends:
        leaves[position] = addends[0]
        formula = formula._replace(layer=formula.layer._replace(return_sum=returns_sum))

    def norm(*tensors: Tensor) -> tuple[Tensor, Tensor]:
        return _normalize(formula, bool(addends), *tensors)

    with graph.inserting_before(end):
        call = graph.call_function(norm, (*leaves, *addends[1:]))
        for index, old in enumerate([end, add][: 1 + returns_sum]):
            new = graph.call_function(operator.getitem, (call, index))
            new.meta = old.meta
            old.replace_all_uses_with(new, lambda user: user not in region)
    for node in [*reversed(region), add][: len(region) + bool(addends)]:
        graph.erase_node(node)


def compile_graph(module: GraphModule, inputs: list[Any], **options: Any) -> Any:
    """Takes Inductor's `mode` and `options`."""
    with without_modes(), torch.no_grad():
        for anchor in list(module.graph.nodes):
            if anchor._erased or _op_of(anchor)[0] not in (*AVERAGES, *SUMS, *RUNNING):
                continue
            for start, region in _regions(anchor):
                read = dict.fromkeys(n for node in region for n in node.all_input_nodes)
                leaves = [node for node in read if node not in region]
                if formula := _trace(start, region, leaves):
                    _replace(formula, leaves, region)
                    break
    module.recompile()
    patches = torch._inductor.list_mode_options(options.get("mode", "default"))
    return compile_fx(module, inputs, config_patches=patches | (options.get("options") or {}))
