"""The norms as functions of NumPy arrays."""

import functools
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._layer import (
    BIAS,
    GATE,
    GRAD,
    MEAN,
    QUANT_SCALE,
    SCALE,
    SKIP,
    VARIANCE,
    ZERO_POINT,
    Fused,
    Layer,
    Planned,
    Shape,
    full_strides,
    fuse,
    gates_input,
    plan_layer,
    strides_of,
)

Array = NDArray[Any]
Results = Array | tuple[Array, ...]


class Options(Fused[ArrayLike, DTypeLike], total=False):
    """`out` takes y. With `threads=0`, a kernel may use every CPU."""

    out: Array | None
    threads: int


class _Type(NamedTuple):
    dtype: np.dtype[Any]
    shape: Shape
    strides: Shape
    is_aligned: bool

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def has(self, strides: Shape) -> bool:
        own = strides_of(self.shape, self.strides)
        fits = own == tuple(stride * self.dtype.itemsize for stride in strides) or 0 in self.shape
        return fits and self.is_aligned and self.dtype.isnative


def _allocator(dtype: np.dtype[Any], shape: Shape, strides: Shape) -> Any:
    order = sorted(range(len(shape)), key=lambda axis: -strides[axis])
    if strides_of(shape, strides) == tuple(sorted(strides_of(shape, strides), reverse=True)):
        return functools.partial(np.empty, shape, dtype)
    sizes, back = [shape[axis] for axis in order], np.argsort(order).tolist()
    return lambda: np.empty(sizes, dtype).transpose(back)


class _Plan(NamedTuple):
    planned: Planned
    kernel: _native.Function
    # For the operands that must be copied, and for the results.
    copies: dict[int, Any]
    allocators: list[Any]


def _along_axes(layer: Layer, x: _Type, t: _Type | None) -> _Type | None:
    """A weight in the shape of the normalized axes lies along them, wherever they are."""
    if not t or layer.has_channels or not all(-x.ndim <= axis < x.ndim for axis in layer.axis):
        return t
    axes = sorted(axis % x.ndim for axis in layer.axis)
    if t.shape != tuple(x.shape[axis] for axis in axes) or not axes:
        return t
    return t._replace(shape=tuple(x.shape[i] if i in axes else 1 for i in range(axes[0], x.ndim)))


@functools.lru_cache(maxsize=4096)
def _plan(fields: tuple[Any, ...], threads: int, *given: Any) -> _Plan:
    layer = Layer(*fields)
    types = [each and _Type(*each) for each in given] + [None] * (GRAD - len(given))
    x, declared = types[0], [t and t._replace(dtype=t.dtype.newbyteorder("=")) for t in types]
    for role in (SCALE, BIAS):
        declared[role] = _along_axes(layer, x, declared[role])
    terms = x, types[SKIP], types[GATE] if gates_input(layer, types) else None
    dtypes = {t.dtype.newbyteorder("=") for t in terms if t}
    # Two half types promote to float32.
    widest = max([*dtypes, *[np.dtype("f4")] * (len(dtypes) > 1)], key=lambda each: each.itemsize)
    planned = plan_layer(layer, declared, x.strides, widest)
    copies = {
        role: _allocator(declared[role].dtype, t.shape, full_strides(t.shape, strides))
        for role, strides in planned.strides.items()
        if not (t := types[role]).has(strides)
    }
    allocators = [_allocator(np.dtype(name), *rest) for name, *rest in planned.results]
    return _Plan(planned, planned.load(threads, False), copies, allocators)


def _type_of(array: Array) -> tuple[Any, ...]:
    return array.dtype, array.shape, array.strides, array.flags.aligned


def _takes_output(out: Array, plan: _Plan, operands: list[Array]) -> bool:
    name, shape, strides = plan.planned.results[0]
    if out.dtype.name != name or out.shape != shape:
        raise ValueError(f"out must be {name} of shape {shape}, not {out.dtype} of {out.shape}")
    fits = _Type(*_type_of(out)).has(strides_of(shape, strides))
    return fits and not any(np.may_share_memory(out, each) for each in operands)


def _normalize(layer: tuple[Any, ...], given: tuple[Any, ...], options: Any) -> Results:
    out, threads = options.pop("out", None), options.pop("threads", 1)
    if options:
        dtype = options.get("dtype")
        dtype = options["dtype"] = dtype if dtype is None else np.dtype(dtype)
        layer, all_of = fuse(layer, given, options)
        if type(zero := all_of[ZERO_POINT]) in (int, float) and dtype is not None:
            all_of[ZERO_POINT] = np.asarray(zero).astype(dtype)
            if all_of[ZERO_POINT] != zero:
                raise ValueError(f"zero_point must be a value of {dtype}, not {zero}")
        if type(all_of[QUANT_SCALE]) is int:
            all_of[QUANT_SCALE] = float(all_of[QUANT_SCALE])
        given = tuple(all_of)
    arrays: list[Any] = [each if each is None else np.asarray(each) for each in given]
    plan = _plan(layer, threads, *[each if each is None else _type_of(each) for each in arrays])
    for role, allocate in plan.copies.items():
        old, arrays[role] = arrays[role], allocate()
        arrays[role][...] = old
    operands = [each for each in arrays if each is not None]
    is_direct = out is not None and _takes_output(out, plan, operands)
    results = [out if is_direct else plan.allocators[0]()]
    results += [allocate() for allocate in plan.allocators[1:]]
    _native.run_on_arrays(plan.planned.native, plan.kernel, *operands, *results)
    if layer[0] == "batch_norm" and layer[3] and given[MEAN] is not None:
        given[MEAN][...], given[VARIANCE][...] = results.pop(1), results.pop(1)
    if out is not None and not is_direct:
        out[...], results[0] = results[0], out
    return results[0] if len(results) == 1 else tuple(results)


def layer_norm(
    x: ArrayLike,
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    axis: int | tuple[int, ...] = -1,
    eps: float = 1e-5,
    **options: Unpack[Options],
) -> Results:
    """Gives (x - mean) / sqrt(variance + eps) * weight + bias, with statistics over `axis`.

    `weight` and `bias` have the shape of those axes, or else broadcast onto x. The options fuse a
    skip, a gate, an activation or a quantization. The result lies in memory as x does.
    """
    axes = axis if isinstance(axis, tuple) else (axis,)
    return _normalize(("layer_norm", (), eps, True, 0.0, axes), (x, weight, bias), options)


def rms_norm(
    x: ArrayLike,
    weight: ArrayLike | None = None,
    axis: int | tuple[int, ...] = -1,
    eps: float = 1e-5,
    **options: Unpack[Options],
) -> Results:
    """Gives x / sqrt(mean(x ** 2) + eps) * weight, and is otherwise as layer_norm."""
    axes = axis if isinstance(axis, tuple) else (axis,)
    return _normalize(("rms_norm", (), eps, True, 0.0, axes), (x, weight), options)


def group_norm(
    x: ArrayLike,
    num_groups: int,
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    eps: float = 1e-5,
    channel_axis: int = 1,
    **options: Unpack[Options],
) -> Results:
    """A layer_norm of each sample's groups of channels. A weight or bias of rank 1 runs along the
    channels."""
    layer = "group_norm", num_groups, eps, True, 0.0, channel_axis
    return _normalize(layer, (x, weight, bias), options)


def instance_norm(
    x: ArrayLike,
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    eps: float = 1e-5,
    channel_axis: int = 1,
    **options: Unpack[Options],
) -> Results:
    """A group_norm with a group for each channel."""
    return _normalize(
        ("instance_norm", 0, eps, True, 0.0, channel_axis), (x, weight, bias), options
    )


def batch_norm(
    x: ArrayLike,
    running_mean: Array | None = None,
    running_var: Array | None = None,
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
    channel_axis: int = 1,
    **options: Unpack[Options],
) -> Results:
    """Normalizes each channel by the running values. With `training`, it takes the statistics of x
    instead, and updates any running values in place as PyTorch does."""
    layer = "batch_norm", 0, eps, training, momentum, channel_axis
    return _normalize(
        layer, (x, weight, bias, None, None, None, running_mean, running_var), options
    )
