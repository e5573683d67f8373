"""Runs GPU kernels as the least helpful driver would that WGSL's rules for floats allow.

A software adapter rounds as IEEE 754 says, in the order that is written. So these functions write
the liberties into the kernels' IR, before it is translated.
"""

import itertools
import re
import tempfile
from pathlib import Path

from support.running.runners import NormRunRunner, run_tool

_ARITHMETIC = re.compile(
    r"\s*(%\w+) = (?:arith|math|vector)\.(addf|subf|mulf|divf|fma|exp|sqrt|absf|negf) "
    r"(%[^ ]+(?: %[^ ]+)*)(?: fastmath<\w+>)? : (.*)"
)
_DIALECTS = {"exp": "math", "sqrt": "math", "absf": "math"}
# The op that joins a term to a sum or a factor to a product, and the one that takes it away.
_FAMILIES = {name: pair for pair in (("addf", "subf"), ("mulf", "divf")) for name in pair}


class _Rewriter:
    def __init__(self, side):
        self._side, self._names = side, (f"%lax{i}" for i in itertools.count())
        self._definitions, self.lines = {}, []

    def _line(self, text):
        name = next(self._names)
        self.lines.append(f"{name} = {text}")
        return name

    def _constant(self, text, type_):
        return self._line(
            f"arith.constant {f'dense<{text}>' if 'vector' in type_ else text} : {type_}"
        )

    def _degraded(self, value, type_, is_result):
        """Flushes a subnormal. An infinity or a NaN that an op gives may become anything."""
        integers = type_.replace("f32", "i32")
        bits = self._line(f"arith.bitcast {value} : {type_} to {integers}")
        ones = self._constant("0x7f800000", integers)
        exponent = self._line(f"arith.andi {bits}, {ones} : {integers}")
        cases = [(self._constant("0", integers), "0.0"), (ones, "12.5")]
        for pattern, replacement in cases[: 1 + is_result]:
            matches = self._line(f"arith.cmpi eq, {exponent}, {pattern} : {integers}")
            condition = f"{type_.replace('f32', 'i1')}, " if "vector" in type_ else ""
            other = self._constant(replacement, type_)
            value = self._line(f"arith.select {matches}, {other}, {value} : {condition}{type_}")
        return value

    def _emit(self, op, operands, type_):
        operands = ", ".join(self._degraded(each, type_, False) for each in operands)
        result = self._line(f"{_DIALECTS.get(op, 'arith')}.{op} {operands} : {type_}")
        return self._degraded(result, type_, True)

    def _widened(self, value, own_type, type_):
        if own_type == type_:
            return value
        return self._line(f"vector.broadcast {value} : {own_type} to {type_}")

    def _reassociated(self, op, operands, type_):
        """With a op1 b as an operand, joins the other operand to a or to b first."""
        join, part = _FAMILIES[op]

        def combined(x, y):
            """Each is a value, and whether it is taken away."""
            x, y = (y, x) if x[1] and not y[1] else (x, y)
            return self._emit(join if x[1] == y[1] else part, [x[0], y[0]], type_), x[1]

        for position in (0, 1):
            inner_op, inner, inner_type = self._definitions.get(operands[position], (None,) * 3)
            if inner_op not in (join, part):
                continue
            is_negated = position == 1 and op == part
            a, b = (self._widened(each, inner_type, type_) for each in inner)
            terms = [(a, is_negated), (b, is_negated != (inner_op == part))]
            other = operands[1 - position], position == 0 and op == part
            return combined(combined(terms[self._side], other), terms[1 - self._side])[0]
        return self._emit(op, operands, type_)

    def _evaluate(self, op, operands, type_):
        if op == "fma":
            operands = [self._evaluate("mulf", operands[:2], type_), operands[2]]
            op = "addf"
        is_free = op in _FAMILIES and self._side is not None
        result = (self._reassociated if is_free else self._emit)(op, operands, type_)
        self._definitions[result] = op, operands, type_
        return result

    def rewrite(self, line):
        if defined := re.match(r"\s*(%\w+)", line):
            self._definitions.pop(defined[1], None)
        cast = re.match(r"\s*(%\w+) = vector.broadcast (%\w+)", line)
        if cast and cast[2] in self._definitions:
            self._definitions[cast[1]] = self._definitions[cast[2]]
        match = _ARITHMETIC.fullmatch(line)
        if not match:
            self.lines.append(line)
            return
        name, op, operands, type_ = match.groups()
        result = self._evaluate(op, operands.split(", "), type_)
        self.lines.append(f"{name} = arith.bitcast {result} : {type_} to {type_}")
        self._definitions[name] = self._definitions[result]


def loader(side):
    """Stands in for harness.load. `side` is None to keep the order, and else 0 or 1."""

    def load(source, _path, folder, _options):
        module = Path(tempfile.mkdtemp(dir=folder)) / "module.mlir"
        module.write_text(source)
        run_tool("norm-opt", module, "--convert-norm-to-gpu", "-o", module)
        rewriter = _Rewriter(side)
        for line in module.read_text().splitlines():
            rewriter.rewrite(line)
        module.write_text("\n".join(rewriter.lines))
        return NormRunRunner(module, ["--device", "webgpu"])

    return load
