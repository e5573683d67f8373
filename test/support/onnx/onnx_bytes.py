"""Writes ONNX's protobuf directly, so that tests need no package and can write invalid files."""

import struct

import numpy as np

FLOAT, FLOAT16 = 1, 10


def varint(number):
    number &= (1 << 64) - 1
    encoded = bytearray()
    while number > 127:
        encoded.append(number & 127 | 128)
        number >>= 7
    return bytes([*encoded, number])


def field(number, value):
    """A list repeats the field, and None leaves it out."""
    if value is None:
        return b""
    if isinstance(value, list | tuple):
        return b"".join(field(number, item) for item in value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def tensor(name, shape, element=FLOAT, raw=None, **external):
    entries = [field(1, key) + field(2, str(value)) for key, value in external.items()]
    data = field(13, entries) + field(14, 1) if external else field(9, raw)
    return field(1, shape) + field(2, element) + field(8, name) + data


def floats(name, values):
    array = np.asarray(values, np.float32)
    return tensor(name, array.shape, raw=array.tobytes())


def tensor_type(shape, element=FLOAT):
    """A size is a number or a symbol, and a shape of None is not recorded."""
    sizes = [field(2 if isinstance(size, str) else 1, size) for size in shape or []]
    return field(1, field(1, element) + field(2, None if shape is None else field(1, sizes)))


def value(name, shape=None, element=FLOAT):
    return field(1, name) + field(2, tensor_type(shape, element))


# The number of each kind of attribute, and that of the field that holds it.
_KINDS = {"f": (1, 2), "i": (2, 3), "s": (3, 4), "t": (4, 5), "g": (5, 6), "floats": (6, 7)}
_KINDS |= {"ints": (7, 8), "strings": (8, 9), "tp": (13, 14)}


def attribute(name, kind, content):
    type_number, field_number = _KINDS[kind]
    return field(1, name) + field(20, type_number) + field(field_number, content)


def reference(name, kind, parameter):
    """In a function, an attribute whose value the call gives."""
    return attribute(name, kind, None) + field(21, parameter)


def node(op, inputs, outputs, *attributes, name=None, domain=None):
    names = field(1, inputs) + field(2, outputs) + field(3, name)
    return names + field(4, op) + field(5, attributes) + field(7, domain)


def graph(nodes=(), inputs=(), outputs=(), initializers=(), values=()):
    records = field(11, inputs) + field(12, outputs) + field(13, values)
    return field(1, nodes) + field(5, initializers) + records


def _imports(opsets):
    return [field(1, domain) + field(2, version) for domain, version in opsets]


def function(name, inputs, outputs, nodes, defaults=(), overload=None):
    """Of the domain "mine"."""
    body = field(1, name) + field(4, inputs) + field(5, outputs) + field(7, nodes)
    body += field(9, _imports([("", 17), ("mine", 1)])) + field(10, "mine")
    return body + field(11, defaults) + field(13, overload)


def model(body, opsets=(("", 17),), functions=()):
    return field(1, 8) + field(7, body) + field(8, _imports(opsets)) + field(25, functions)
