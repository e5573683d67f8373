"""ONNX's operator definitions in NumPy and f64. It shares nothing with the product.

Neither ONNX Runtime nor ONNX's own evaluator is right for every opset, so neither is the judge.
A result is rounded to its type only where the op's meaning is that rounding.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from support.cases.element_types import LARGEST, arithmetic_type, round_to

DATA_TYPES = {
    "f16": TensorProto.FLOAT16,
    "bf16": TensorProto.BFLOAT16,
    "f32": TensorProto.FLOAT,
    "f64": TensorProto.DOUBLE,
    "i32": TensorProto.INT32,
    "i64": TensorProto.INT64,
}
ELEMENTS = {code: element for element, code in DATA_TYPES.items()}
# Float attributes are f32, and so are their defaults.
EPSILON, SKIP_EPSILON, MOMENTUM = (float(np.float32(v)) for v in (1e-5, 1e-12, 0.9))


@dataclass
class Value:
    values: np.ndarray  # f64, whatever the element
    element: str

    @staticmethod
    def of(tensor):
        return Value(numpy_helper.to_array(tensor).astype(np.float64), ELEMENTS[tensor.data_type])

    def rounded(self):
        return Value(round_to(self.values, self.element), self.element)

    def stored(self):
        return self.values.astype(helper.tensor_dtype_to_np_dtype(DATA_TYPES[self.element]))

    def integers(self):
        return tuple(int(v) for v in self.values)


def _moments(x, axes):
    estimate = x.mean(axes, keepdims=True)
    correction = (x - estimate).mean(axes, keepdims=True)
    centered = x - estimate - correction
    return centered, estimate + correction, (centered**2).mean(axes, keepdims=True)


def _from_axis_1(parameter, x):
    values = parameter.values
    return values.reshape(values.shape + (1,) * (x.ndim - 1 - values.ndim))


def _trailing_axes(x, attributes):
    return tuple(range(attributes.get("axis", -1) % x.ndim, x.ndim))


def _is_training(attributes):
    if attributes["opset"] < 7:
        return not attributes.get("is_test", 0)
    if attributes["opset"] < 14:
        return attributes["outputs"] > 1
    return bool(attributes.get("training_mode", 0))


def _batch(attributes, x, scale, bias, mean, variance):
    # Rank 1 is a batch of one channel.
    data = x.values[:, None] if x.values.ndim == 1 else x.values
    statistics = []
    if _is_training(attributes):
        axes = (0, *range(2, data.ndim)) if attributes.get("spatial", 1) else (0,)
        centered, batch_mean, used_variance = _moments(data, axes)
        momentum = attributes.get("momentum", MOMENTUM)
        saved = [s.reshape(mean.values.shape) for s in (batch_mean, used_variance)]
        for old, new in zip((mean, variance), saved, strict=True):
            statistics.append(Value(momentum * old.values + (1 - momentum) * new, old.element))
        statistics += [Value(s, x.element) for s in saved]
    else:
        centered, used_variance = data - _from_axis_1(mean, data), _from_axis_1(variance, data)
    y = centered / np.sqrt(used_variance + attributes.get("epsilon", EPSILON))
    y = y * _from_axis_1(scale, data) + _from_axis_1(bias, data)
    return [Value(y.reshape(x.values.shape), x.element), *statistics]


def _in_groups(attributes, data, groups, scale, bias):
    centered, _, variance = _moments(data.reshape(len(data), groups, -1), (2,))
    y = (centered / np.sqrt(variance + attributes.get("epsilon", EPSILON))).reshape(data.shape)
    return y * _from_axis_1(scale, data) + _from_axis_1(bias, data)


def _instance(attributes, x, scale, bias):
    return [Value(_in_groups(attributes, x.values, x.values.shape[1], scale, bias), x.element)]


def _group(attributes, x, scale, bias):
    groups = attributes["num_groups"]
    if attributes["opset"] < 21:
        members = x.values.shape[1] // groups
        scale, bias = (Value(p.values.repeat(members), p.element) for p in (scale, bias))
    return [Value(_in_groups(attributes, x.values, groups, scale, bias), x.element)]


def _runtime_group(attributes, x, scale, bias):
    channel = -1 if attributes.get("channels_last", 1) else 1
    y = _in_groups(attributes, np.moveaxis(x.values, channel, 1), attributes["groups"], scale, bias)
    if attributes["activation"]:
        y = y / (1 + np.exp(-y))
    return [Value(np.moveaxis(y, 1, channel), x.element)]


def _skip_group(attributes, x, scale, beta, skip, bias=None):
    def channels_last(values):
        return values if attributes.get("channels_last", 1) else np.moveaxis(values, 1, -1)

    added = skip.values[:, None, None] if skip.values.ndim == 2 else channels_last(skip.values)
    total = channels_last(x.values) + added + (bias.values if bias else 0)
    total = round_to(total, arithmetic_type(x.element))
    total = total if attributes.get("channels_last", 1) else np.moveaxis(total, -1, 1)
    total = Value(total, x.element)
    return [*_runtime_group(attributes, total, scale, beta), total.rounded()]


def _layer(attributes, x, scale, bias=None):
    centered, mean, variance = _moments(x.values, _trailing_axes(x.values, attributes))
    inverse = 1 / np.sqrt(variance + attributes.get("epsilon", EPSILON))
    y = centered * inverse * scale.values + (bias.values if bias else 0)
    stash = ELEMENTS[attributes.get("stash_type", TensorProto.FLOAT)]
    return [Value(y, x.element), Value(mean, stash), Value(inverse, stash)]


def _rms(attributes, x, scale):
    squares = (x.values**2).mean(_trailing_axes(x.values, attributes), keepdims=True)
    inverse = 1 / np.sqrt(squares + attributes.get("epsilon", EPSILON))
    stash = ELEMENTS[attributes.get("stash_type", TensorProto.FLOAT)]
    return [Value(x.values * inverse * scale.values, scale.element), Value(inverse, stash)]


def _skip_sum(x, skip, bias):
    total = x.values + skip.values + (bias.values if bias else 0)
    return Value(round_to(total, arithmetic_type(x.element)), x.element)


def _skip_layer(attributes, x, skip, scale, beta=None, bias=None):
    total = _skip_sum(x, skip, bias)
    return [*_layer({"epsilon": SKIP_EPSILON} | attributes, total, scale, beta), total.rounded()]


def _skip_rms(attributes, x, skip, scale, bias=None):
    total = _skip_sum(x, skip, bias)
    y, inverse = _rms({"epsilon": SKIP_EPSILON} | attributes, total, scale)
    return [y, Value(np.zeros_like(inverse.values), "f32"), inverse, total.rounded()]


def _mean_variance(attributes, x):
    centered, _, variance = _moments(x.values, tuple(attributes.get("axes", (0, 2, 3))))
    return [Value(centered / (np.sqrt(variance) + attributes.get("epsilon", 1e-9)), x.element)]


def _reduction(function):
    def evaluate(attributes, x, axes=None):
        axes = axes.integers() if axes else tuple(attributes.get("axes", ()))
        axes = axes if attributes.get("noop_with_empty_axes") else axes or None
        result = function(x.values, axes, keepdims=bool(attributes.get("keepdims", 1)))
        return [Value(np.asarray(result), x.element)]

    return evaluate


def _sum_of_squares(x, axes, keepdims):
    return np.sum(x**2, axes, keepdims=keepdims)


def _reshape(attributes, x, shape):
    keeps = not attributes.get("allowzero")
    sizes = [x.shape[i] if n == 0 and keeps else int(n) for i, n in enumerate(shape)]
    return x.reshape(sizes)


def _axes(attributes, axes):
    return attributes.get("axes") and tuple(attributes["axes"]) if axes is None else _integers(axes)


def _integers(array):
    return tuple(map(int, array))


def _gelu(attributes, x):
    if attributes.get("approximate") == b"tanh":
        return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
    return x / 2 * (1 + _erf(x / np.sqrt(2)))


def _on_arrays(function, element=None):
    """The function takes the attributes and plain arrays."""

    def evaluate(attributes, *operands):
        result = function(attributes, *(operand and operand.values for operand in operands))
        return [Value(np.asarray(result, np.float64), element or operands[0].element)]

    return evaluate


def _divide(attributes, x, y):
    (quotient,) = _elementwise(np.divide)(attributes, x, y)
    return [Value(np.trunc(quotient.values), "i64") if x.element == "i64" else quotient]


def _sigmoid(x):
    return np.exp(-np.logaddexp(0, -x))


_erf = np.vectorize(math.erf, otypes=[np.float64])


def _cast(attributes, x):
    to = attributes["to"]
    element = ELEMENTS[TensorProto.DataType.Value(to.decode()) if isinstance(to, bytes) else to]
    return [Value(round_to(x.values, element), element)]


def _constant(attributes):
    if "value" in attributes:
        return [Value.of(attributes["value"])]
    (name,) = (name for name in attributes if name.startswith("value_"))
    return [Value(np.array(attributes[name], np.float64), "f32" if "float" in name else "i64")]


def _constant_of_shape(attributes, shape):
    fill = Value.of(attributes["value"]) if "value" in attributes else Value(np.zeros(1), "f32")
    return [Value(np.full(shape.integers(), fill.values.item()), fill.element)]


def _elementwise(function):
    def evaluate(attributes, *operands):
        arrays = [operand.values for operand in operands]
        if "axis" in attributes:  # before opset 7, where the second operand starts
            missing = arrays[0].ndim - attributes["axis"] - arrays[1].ndim
            arrays[1] = arrays[1].reshape(arrays[1].shape + (1,) * missing)
        return [Value(np.asarray(function(*arrays)), operands[0].element)]

    return evaluate


def _clip(attributes, x, least=None, most=None):
    limit = LARGEST[x.element]
    if 6 <= attributes["opset"] < 11:
        limit = min(limit, LARGEST["f32"])
    least = least.values if least else attributes.get("min", -limit)
    most = most.values if most else attributes.get("max", limit)
    return [Value(np.minimum(np.maximum(x.values, least), most), x.element)]


_OPS = {
    "BatchNormalization": _batch,
    "InstanceNormalization": _instance,
    "GroupNormalization": _group,
    "LayerNormalization": _layer,
    "RMSNormalization": _rms,
    "MeanVarianceNormalization": _mean_variance,
    "SimplifiedLayerNormalization": _rms,
    "SkipLayerNormalization": _skip_layer,
    "SkipSimplifiedLayerNormalization": _skip_rms,
    "GroupNorm": _runtime_group,
    "SkipGroupNorm": _skip_group,
    "ReduceMean": _reduction(np.mean),
    "ReduceSum": _reduction(np.sum),
    "ReduceSumSquare": _reduction(_sum_of_squares),
    "ReduceL2": _reduction(lambda *given, **more: np.sqrt(_sum_of_squares(*given, **more))),
    "GlobalAveragePool": _on_arrays(lambda _, x: x.mean(tuple(range(2, x.ndim)), keepdims=True)),
    "Reshape": _on_arrays(_reshape),
    "Flatten": _on_arrays(lambda a, x: x.reshape(math.prod(x.shape[: a.get("axis", 1)]), -1)),
    "Unsqueeze": _on_arrays(lambda a, x, axes=None: np.expand_dims(x, _axes(a, axes))),
    "Squeeze": _on_arrays(lambda a, x, axes=None: np.squeeze(x, _axes(a, axes))),
    "Transpose": _on_arrays(lambda a, x: x.transpose(a.get("perm"))),
    "Expand": _on_arrays(lambda _, x, shape: x * np.ones(_integers(shape))),
    "Shape": _on_arrays(lambda a, x: x.shape[a.get("start") : a.get("end")], "i64"),
    "Gather": _on_arrays(lambda _, x, indices: x[np.int64(indices)]),
    "Slice": _on_arrays(lambda _, x, starts, ends: x[int(starts[0]) : int(ends[0])]),
    "Concat": _on_arrays(lambda _, *parts: np.concatenate(parts)),
    "Gelu": _on_arrays(_gelu),
    "Swish": _on_arrays(lambda a, x: x * _sigmoid(a.get("alpha", 1) * x)),
    "CastLike": lambda _, x, model: [Value(round_to(x.values, model.element), model.element)],
    "Cast": _cast,
    "Constant": _constant,
    "ConstantOfShape": _constant_of_shape,
    "Identity": _elementwise(lambda x: x),
    "Add": _elementwise(np.add),
    "Sub": _elementwise(np.subtract),
    "Mul": _elementwise(np.multiply),
    "Div": _divide,
    "Pow": _elementwise(np.power),
    "Sum": _elementwise(lambda *terms: functools.reduce(np.add, terms)),
    "Sqrt": _elementwise(np.sqrt),
    "Reciprocal": _elementwise(np.reciprocal),
    "Relu": _elementwise(lambda x: np.where(x < 0, 0.0, x)),
    "Sigmoid": _elementwise(_sigmoid),
    "Max": _elementwise(lambda *terms: functools.reduce(np.maximum, terms)),
    "Min": _elementwise(lambda *terms: functools.reduce(np.minimum, terms)),
    "Clip": _clip,
    "HardSigmoid": _on_arrays(
        lambda a, x: np.clip(a.get("alpha", np.float32(0.2)) * x + a.get("beta", 0.5), 0, 1)
    ),
    "HardSwish": _elementwise(lambda x: x * np.clip(x / 6 + 0.5, 0, 1)),
    "LeakyRelu": _on_arrays(lambda a, x: np.where(x < 0, a.get("alpha", np.float32(0.01)) * x, x)),
    "Neg": _elementwise(np.negative),
    "Erf": _elementwise(_erf),
    "Tanh": _elementwise(np.tanh),
}


def evaluate(nodes, opset, given):
    """Gives every value by name: those in `given`, and the nodes' outputs."""
    known = dict(given)
    for node in nodes:
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        attributes |= {"opset": opset, "outputs": sum(map(bool, node.output))}
        results = _OPS[node.op_type](attributes, *(known[n] if n else None for n in node.input))
        known |= {name: results[index] for index, name in enumerate(node.output) if name}
    return known


def default_opset(model):
    return next(each.version for each in model.opset_import if each.domain in ("", "ai.onnx"))


def initializers(model):
    return {tensor.name: Value.of(tensor) for tensor in model.graph.initializer}
