"""Small edits to a function's text. Each changes one op, constant, map or operand on one line."""

import re

# An op may become another of its family.
_FAMILIES = (
    ("arith.addf", "arith.subf", "arith.mulf", "arith.divf", "arith.maximumf", "arith.minimumf"),
    ("math.rsqrt", "math.sqrt", "math.exp", "math.absf", "math.erf", "math.tanh", "arith.negf"),
    ("tosa.add", "tosa.sub", "tosa.maximum", "tosa.minimum"),
    ("tosa.rsqrt", "tosa.reciprocal", "tosa.sigmoid", "tosa.erf", "tosa.tanh", "tosa.abs"),
    ("tosa.reduce_sum", "tosa.reduce_max", "tosa.reduce_product"),
    ("cmpf ugt", "cmpf ult", "cmpf ogt", "cmpf une"),
)


def _replaced(line, match, text, group=0):
    return line[: match.start(group)] + text + line[match.end(group) :]


def _ops(line, _):
    for family in _FAMILIES:
        for old in family:
            if match := re.search(rf"\b{re.escape(old)}\b", line):
                yield from (_replaced(line, match, new) for new in family if new != old)


def _constants(line, _):
    if "const" not in line:
        return
    if match := re.search(r"-?\d+\.\d+(e[-+]?\d+)?", line, re.IGNORECASE):
        old = float(match[0])
        # An exponent of 2.01, a count of n - 1, a sum that starts from 1, another epsilon.
        for new in {old * 1.005, old - 1, old + 1, old * 10, -old, 0.0} - {old}:
            yield _replaced(line, match, f"{new:.9e}")


def _maps(line, _):
    for match in re.finditer(r"affine_map<\([^)]*\) -> \(([^)]+)\)>", line):
        old = match[1].split(", ")
        # A 0 in an elementwise op's output map would leave elements undefined.
        is_output = line[match.end()] == "]" and '"reduction"' not in line
        for i in range(len(old)):
            edits = [{i: old[j], j: old[i]} for j in range(i)] + ([] if is_output else [{i: "0"}])
            for edit in edits:
                new = [edit.get(position, each) for position, each in enumerate(old)]
                if new != old:
                    yield _replaced(line, match, ", ".join(new), group=1)


def _operands(line, earlier_lines):
    """Swaps the two operands of a scalar op, or reads an earlier tensor of the same type."""
    if match := re.search(r"= arith\.(?:subf|divf|mulf) ((%\w+), (%\w+))", line):
        first, second = match[2], match[3]
        for pair in {(second, first), (first, first), (second, second)} - {(first, second)}:
            yield _replaced(line, match, ", ".join(pair), group=1)
    elif match := re.search(r"(?: ins\(|= tosa\.\w+ )(?:%\w+, )?(%\w+)", line):
        types = _tensor_types("".join(earlier_lines))
        for name, each in types.items():
            if name != match[1] and each == types.get(match[1]):
                yield _replaced(line, match, name, group=1)


def _tensor_types(text):
    """Leaves out tensor.empty, whose elements are undefined."""
    definitions = (
        r"(%arg\d+): (tensor<\w+>)",
        r"(%\w+) = linalg\..* outs\(%\w+ : (tensor<\w+>)",
        r"(%\w+) = tosa\..* -> (tensor<\w+>)",
    )
    return {name: each for pattern in definitions for name, each in re.findall(pattern, text)}


def mutants(function, draw, count):
    """Gives up to `count` edited copies of each kind. Some may not verify."""
    lines = function.splitlines(keepends=True)
    chosen = []
    for kind in (_ops, _constants, _maps, _operands):
        edits = sorted((i, new) for i, line in enumerate(lines) for new in kind(line, lines[:i]))
        chosen += draw.sample(edits, min(count, len(edits)))
    return ["".join([*lines[:i], new, *lines[i + 1 :]]) for i, new in chosen]
