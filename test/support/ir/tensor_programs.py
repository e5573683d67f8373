"""Random programs on tensors, with destinations, slices, loops and branches.

Each comes with its meaning in NumPy, where every op makes a new array. That is the same program
with every buffer copied. NaN stands for what a tensor.empty holds.
"""

import itertools

import numpy as np

WHOLE, HALF, FLAT = "tensor<4x4xf32>", "tensor<2x4xf32>", "tensor<16xf32>"
SHAPES = {WHOLE: (4, 4), HALF: (2, 4), FLAT: (16,)}
# The last argument holds indices from 0 to 2, so that the compiler can't tell which way is taken.
CONTROLS = 4
STRAIGHT = (
    *("subtract", "accumulate", "transpose", "gather", "fill", "insert", "negate", "norm"),
    *("norm_into", "extract_slice", "insert_slice", "update_slice", "reshape", "select", "join"),
    "write_row",
    *("constant", "chain"),
)
NESTED = ("if_", "switch", "for_", "for_", "while_", "forall", "region", "blocks", "call")


def layer_norm(x):
    centred = x - x.mean(-1, keepdims=True)
    return centred / np.sqrt((centred**2).mean(-1, keepdims=True) + 1)


def updated(whole, where, part):
    result = whole.copy()
    result[where] = part
    return result


def rows(start):
    return slice(start, start + 2)


class Block:
    """Draws ops, and keeps their text beside the steps that evaluate them."""

    def __init__(self, program, tensors, empties, indices, depth):
        self.program, self.random, self.depth = program, program.random, depth
        self.tensors, self.empties, self.indices = [*tensors], [*empties], [*indices]
        self.lines, self.steps = [], []

    def inner(self, tensors=(), indices=()):
        tensors, indices = [*self.tensors, *tensors], [*self.indices, *indices]
        return Block(self.program, tensors, self.empties, indices, self.depth + 1)

    def run(self, values):
        for step in self.steps:
            step(values)

    def text(self):
        return "\n".join(self.lines)

    def type(self, name):
        return self.program.types[name]

    def choose(self, options):
        return options[self.random.integers(len(options))]

    def pick(self, type_=None):
        """Prefers recent values, which makes chains and repeats."""
        found = [name for name in self.tensors if type_ in (None, self.type(name))]
        return self.choose(found[-2:] if self.random.random() < 0.55 else found)

    def destination(self, type_, *read):
        empties = [name for name in self.empties if self.type(name) == type_]
        return self.choose([self.choose(empties), self.pick(type_), self.choose(read or empties)])

    def emit_all(self, types, text, evaluate):
        names = [self.program.name(type_) for type_ in types]
        self.lines.append(f"{', '.join(names)} = {text}")
        self.steps.append(lambda v: v.update(zip(names, evaluate(v), strict=True)))
        self.tensors += [name for name in names if self.type(name) in SHAPES]
        return names

    def emit(self, type_, text, evaluate):
        return self.emit_all([type_], text, lambda v: [evaluate(v)])[0]

    def draw(self, count):
        for _ in range(count):
            nests = self.depth < 3 and self.random.random() < self.program.nesting
            getattr(self, self.choose(NESTED if nests else STRAIGHT))()

    def finish(self, types, terminator="scf.yield", first=()):
        """Draws a few ops and the terminator, and gives the function that runs the block."""
        self.draw(self.program.body_length())
        names = [self.pick(type_) for type_ in types]
        given = [*first, *names]
        self.lines.append(f"{terminator} {', '.join(given)} : {', '.join(map(self.type, given))}")
        return lambda v: self.run(v) or [v[name] for name in names]

    def result_types(self):
        return [self.choose([WHOLE, WHOLE, HALF]) for _ in range(self.random.integers(1, 4))]

    def condition(self):
        i, j = self.choose(self.indices), self.choose(self.indices)
        return self.emit("i1", f"arith.cmpi ule, {i}, {j} : index", lambda v: v[i] <= v[j])

    def element(self):
        a, i = self.pick(WHOLE), self.choose(self.indices)
        return self.emit(
            "f32", f"tensor.extract {a}[{i}, {i}] : {WHOLE}", lambda v: v[a][v[i], v[i]]
        )

    # Ops without regions of their own to draw.

    def constant(self):
        type_ = self.choose([WHOLE, HALF])
        array = np.float64(self.random.integers(-4, 5, SHAPES[type_]))
        self.emit(type_, f"arith.constant dense<{array.tolist()}> : {type_}", lambda _: array)

    def subtract(self, a=None, b=None, out=None):
        t = self.type(a := a or self.pick())
        b = b or self.pick(t)
        out = out or self.destination(t, a, b)
        text = f"linalg.sub ins({a}, {b} : {t}, {t}) outs({out} : {t}) -> {t}"
        return self.emit(t, text, lambda v: v[a] - v[b])

    def generic(self, a, a_map, out, body, evaluate):
        maps = ", ".join(f"affine_map<(i, j) -> ({each})>" for each in (a_map, "i, j"))
        text = f"""linalg.generic {{indexing_maps = [{maps}],
            iterator_types = ["parallel", "parallel"]}} ins({a} : {WHOLE}) outs({out} : {WHOLE}) {{
          ^bb0(%in: f32, %out: f32):
            {body}
            linalg.yield %r : f32
          }} -> {WHOLE}"""
        self.emit(WHOLE, text, evaluate)

    def accumulate(self):
        a, b = self.pick(WHOLE), self.pick(WHOLE)
        self.generic(a, "i, j", b, "%r = arith.subf %out, %in : f32", lambda v: v[b] - v[a])

    def transpose(self):
        a = self.pick(WHOLE)
        out = self.destination(WHOLE, a)
        self.generic(a, "j, i", out, "%r = arith.negf %in : f32", lambda v: -v[a].T)

    def write_row(self):
        """It reads nothing of its destination, but must keep the other rows."""
        a, out = self.pick(FLAT), self.pick(WHOLE)
        if self.choose([False, True]):
            read = f"vector.transfer_read {a}[%c0], {self.element()} : {FLAT}, vector<4xf32>"
            row = self.emit("vector<4xf32>", read, lambda v: v[a][:4])
            text = f"vector.transfer_write {row}, {out}[%c0, %c0] : vector<4xf32>, {WHOLE}"
        else:
            cut = f"tensor.extract_slice {a}[0] [4] [1] : {FLAT} to tensor<4xf32>"
            row = self.emit("tensor<4xf32>", cut, lambda v: v[a][:4])
            text = f"""linalg.generic {{iterator_types = ["parallel"],
                indexing_maps = [affine_map<(j) -> (j)>, affine_map<(j) -> (0, j)>]}}
                ins({row} : tensor<4xf32>) outs({out} : {WHOLE}) {{
              ^bb0(%in: f32, %out: f32):
                linalg.yield %in : f32
              }} -> {WHOLE}"""
        self.emit(WHOLE, text, lambda v: updated(v[out], 0, v[row]))

    def gather(self):
        a, b, i = self.pick(WHOLE), self.pick(WHOLE), self.choose(self.indices)
        body = f"""%j = linalg.index 1 : index
            %e = tensor.extract {b}[{i}, %j] : {WHOLE}
            %r = arith.subf %in, %e : f32"""
        self.generic(a, "i, j", self.destination(WHOLE, a, b), body, lambda v: v[a] - v[b][v[i]])

    def fill(self):
        t, s = self.choose([WHOLE, HALF]), self.element()
        text = f"linalg.fill ins({s} : f32) outs({self.destination(t)} : {t}) -> {t}"
        self.emit(t, text, lambda v: np.full(SHAPES[t], v[s]))

    def insert(self):
        s, a, i = self.element(), self.pick(WHOLE), self.choose(self.indices)
        text = f"tensor.insert {s} into {a}[{i}, %c3] : {WHOLE}"
        self.emit(WHOLE, text, lambda v: updated(v[a], (v[i], 3), v[s]))

    def negate(self, a=None):
        t = self.type(a := a or self.pick())
        self.emit(t, f"arith.negf {a} : {t}", lambda v: -v[a])

    def norm(self):
        t = self.type(a := self.pick())
        text = f"norm.layer_norm {a} {{epsilon = 1.0}} : ({t}) -> {t}"
        self.emit(t, text, lambda v: layer_norm(v[a]))

    def norm_into(self, a=None):
        t = self.type(a := a or self.pick())
        b = self.pick(t)
        text = f"""norm.layer_norm.into {a} skip({b}) outs({self.destination(t, a, a, b)})
            {{epsilon = 1.0}} : ({t}, {t}, {t}) -> {t}"""
        return self.emit(t, text, lambda v: layer_norm(v[a] + v[b]))

    def extract_slice(self, a=None, i=None):
        a, i = a or self.pick(WHOLE), i or self.choose(self.indices)
        text = f"tensor.extract_slice {a}[{i}, 0] [2, 4] [1, 1] : {WHOLE} to {HALF}"
        return self.emit(HALF, text, lambda v: v[a][rows(v[i])])

    def insert_slice(self, a=None, i=None):
        a, i, part = a or self.pick(WHOLE), i or self.choose(self.indices), self.pick(HALF)
        text = f"tensor.insert_slice {part} into {a}[{i}, 0] [2, 4] [1, 1] : {HALF} into {WHOLE}"
        self.emit(WHOLE, text, lambda v: updated(v[a], rows(v[i]), v[part]))

    def update_slice(self):
        a, i = self.pick(WHOLE), self.choose(self.indices)
        self.norm_into(self.extract_slice(a, i))
        self.draw(self.choose([0, 0, 1, 2]))
        self.insert_slice(a, i)

    def chain(self):
        """Is now and then long enough for the pipeline to cut it, or to part the uses of `s`."""
        a, s = self.pick(WHOLE), self.pick(WHOLE)
        for _ in range(self.choose([2, 2, 2, 22, 46, 70])):
            a = self.subtract(a, s, a)
            if self.random.random() < 0.95:
                self.tensors.pop()
        self.tensors.append(a)

    def reshape(self):
        a = self.pick(self.choose([WHOLE, FLAT]))
        if self.type(a) == WHOLE:
            text = f"tensor.collapse_shape {a} [[0, 1]] : {WHOLE} into {FLAT}"
            self.emit(FLAT, text, lambda v: v[a].reshape(16))
        else:
            text = f"tensor.expand_shape {a} [[0, 1]] output_shape [4, 4] : {FLAT} into {WHOLE}"
            self.emit(WHOLE, text, lambda v: v[a].reshape(4, 4))

    def select(self):
        t = self.type(a := self.pick())
        b, c = self.pick(t), self.condition()
        self.emit(t, f"arith.select {c}, {a}, {b} : {t}", lambda v: v[a] if v[c] else v[b])

    def join(self):
        a, b = self.pick(HALF), self.pick(HALF)
        text = f"tensor.concat dim(0) {a}, {b} : ({HALF}, {HALF}) -> {WHOLE}"
        self.emit(WHOLE, text, lambda v: np.concatenate([v[a], v[b]]))

    # Control flow.

    def if_(self):
        types, c, arms = self.result_types(), self.condition(), [self.inner(), self.inner()]
        then, other = (arm.finish(types) for arm in arms)
        text = f"scf.if {c} -> ({', '.join(types)}) "
        text += " else ".join(f"{{\n{arm.text()}\n}}" for arm in arms)
        self.emit_all(types, text, lambda v: then(v) if v[c] else other(v))

    def switch(self):
        types, i = self.result_types(), self.choose(self.indices)
        cases = self.random.permutation(4)[: self.random.integers(4)].tolist()
        arms = {label: self.inner() for label in [*(f"case {case}" for case in cases), "default"]}
        runs = {label: arm.finish(types) for label, arm in arms.items()}
        text = f"scf.index_switch {i} -> {', '.join(types)}\n"
        text += "\n".join(f"{label} {{\n{arm.text()}\n}}" for label, arm in arms.items())
        self.emit_all(types, text, lambda v: runs.get(f"case {v[i]}", runs["default"])(v))

    def carried(self, types):
        """Gives a loop's names for what it carries, and what they start as."""
        names = [self.program.name(type_) for type_ in types]
        starts = [self.choose([self.pick(t), self.pick(t), self.destination(t)]) for t in types]
        return names, starts, ", ".join(map("{} = {}".format, names, starts))

    def for_(self):
        types, i = self.result_types(), self.program.name("index")
        end = self.choose(["%c2", "%c3", self.choose(self.indices)])
        names, starts, arguments = self.carried(types)
        body = self.inner(names, [i])
        turn = body.finish(types)

        def evaluate(v):
            state = [v[start] for start in starts]
            for index in range(v[end]):
                state = turn(v | dict(zip([i, *names], [index, *state], strict=True)))
            return state

        text = f"scf.for {i} = %c0 to {end} step %c1 iter_args({arguments}) -> ({', '.join(types)})"
        self.emit_all(types, f"{text} {{\n{body.text()}\n}}", evaluate)

    def while_(self):
        types, later_types, end = (
            self.result_types(),
            self.result_types(),
            self.choose(self.indices),
        )
        names, starts, arguments = self.carried(types)
        later = [self.program.name(type_) for type_ in later_types]
        i, j = self.program.name("index"), self.program.name("index")
        before, after = self.inner(names, [i]), self.inner(later, [j])
        goes_on = before.emit("i1", f"arith.cmpi ult, {i}, {end} : index", lambda _: None)
        following = after.emit("index", f"arith.addi {j}, %c1 : index", lambda _: None)
        test = before.finish(later_types, f"scf.condition({goes_on})", [i])
        turn = after.finish(types, first=[following])

        def evaluate(v):
            state = [v[start] for start in starts]
            for index in itertools.count():
                state = test(v | dict(zip([i, *names], [index, *state], strict=True)))
                if index >= v[end]:
                    return [index, *state]
                state = turn(v | dict(zip([j, *later], [index, *state], strict=True)))

        declared = self.program.declare([j, *later])
        text = f"""scf.while ({i} = %c0, {arguments})
            : (index, {", ".join(types)}) -> (index, {", ".join(later_types)}) {{
            {before.text()}\n}} do {{\n^bb0({declared}):\n{after.text()}\n}}"""
        self.emit_all(["index", *later_types], text, evaluate)

    def forall(self):
        types = [WHOLE] * self.choose([1, 2])
        shared, starts, arguments = self.carried(types)
        i = self.program.name("index")
        body = self.inner(indices=[i])
        for tensor in shared:
            body.extract_slice(tensor, i)
        body.draw(self.program.body_length())
        parts = [body.pick(HALF) for _ in shared]

        def evaluate(v):
            given = {name: v[start] for name, start in zip(shared, starts, strict=True)}
            turns = [v | given | {i: index} for index in (0, 2)]
            for turn in turns:
                body.run(turn)
            return [np.concatenate([turn[part] for turn in turns]) for part in parts]

        inserts = "".join(
            f"""tensor.parallel_insert_slice {part} into {tensor}[{i}, 0] [2, 4] [1, 1]
                : {HALF} into {WHOLE}\n"""
            for part, tensor in zip(parts, shared, strict=True)
        )
        text = f"""scf.forall ({i}) = (0) to (4) step (2) shared_outs({arguments})
              -> ({", ".join(types)}) {{
            {body.text()}
            scf.forall.in_parallel {{ {inserts} }}\n}}"""
        self.emit_all(types, text, evaluate)

    def region(self):
        types, body = self.result_types(), self.inner()
        evaluate = body.finish(types)
        text = f"scf.execute_region -> ({', '.join(types)}) no_inline {{\n{body.text()}\n}}"
        self.emit_all(types, text, evaluate)

    def label(self):
        return self.program.name("block").replace("%", "^")

    def blocks(self):
        """Jumps between the function's own blocks. The first arm may go on into the second."""
        if self.depth:
            return
        types, arms = self.result_types(), [self.inner(), self.inner()]
        c, goes_on = self.condition(), self.condition()
        first, second, last = self.label(), self.label(), self.label()
        then = arms[0].finish(types, f"cf.cond_br {goes_on}, {second}, {last}(")
        other = arms[1].finish(types, f"cf.br {last}(")
        names = self.emit_all(types, "", lambda v: (then if v[c] and not v[goes_on] else other)(v))
        self.lines[-1] = f"""cf.cond_br {c}, {first}, {second}
            {first}:\n{arms[0].text()})\n{second}:\n{arms[1].text()})
            {last}({self.program.declare(names)}):"""

    def call(self):
        types, given = self.result_types(), [self.pick(type_) for type_ in (WHOLE, *SHAPES)]
        callee = Function(self.program, types, self.depth + 1)
        name = self.program.name("function").replace("%", f"@{self.program.label}_")
        self.program.callees.append(callee.text(f"private {name}", "attributes {no_inline}"))
        text = f"func.call {name}({', '.join(given)}, %controls) : {callee.type}"
        self.emit_all(types, text, lambda v: callee([v[each] for each in [*given, "%controls"]]))


class Function:
    def __init__(self, program, types, depth=0, length=0):
        self._arguments = [*(program.name(type_) for type_ in (WHOLE, *SHAPES)), "%controls"]
        self._declared = program.declare(self._arguments)
        self._results = f"({', '.join(types)})"
        self.type = f"({', '.join(map(program.types.get, self._arguments))}) -> {self._results}"
        body = self._body = Block(program, self._arguments[:-1], [], [], depth)
        for number in range(4):
            body.lines.append(f"%c{number} = arith.constant {number} : index")
            text = f"tensor.extract %controls[%c{number}] : {program.types['%controls']}"
            body.indices.append(body.emit("index", text, lambda v, n=number: v["%controls"][n]))
        body.indices += ["%c0", "%c2"]
        for type_, shape in SHAPES.items():
            body.emit(type_, f"tensor.empty() : {type_}", lambda _, s=shape: np.full(s, np.nan))
            body.empties.append(body.tensors.pop())
        # The arguments may not be written, and these may.
        for name in self._arguments[1:3]:
            body.negate(name)
        body.draw(length)
        self._run = body.finish(types, "func.return")

    def text(self, name, attributes=""):
        header = f"func.func {name}({self._declared}) -> {self._results} {attributes}"
        return f"{header} {{\n{self._body.text()}\n}}\n"

    def __call__(self, inputs):
        values = {f"%c{number}": number for number in range(4)}
        return self._run(values | dict(zip(self._arguments, inputs, strict=True)))


class Program:
    """A public function called `label`, of about `length` ops, and the functions that it calls."""

    def __init__(self, random, label, length):
        self.random, self.label = random, label
        self.types, self.callees = {"%controls": f"tensor<{CONTROLS}xindex>"}, []
        self.nesting = random.choice([0.1, 0.25, 0.35])
        self.result_types = [WHOLE] * random.integers(2, 7) + [HALF, HALF, FLAT]
        self.evaluate = Function(self, self.result_types, length=length)
        self.text = self.evaluate.text(f"@{label}") + "".join(self.callees)

    def name(self, type_):
        name = f"%v{len(self.types)}"
        self.types[name] = type_
        return name

    def declare(self, names):
        return ", ".join(f"{name}: {self.types[name]}" for name in names)

    def body_length(self):
        return self.random.integers(4)

    def draw_inputs(self):
        tensors = [self.random.integers(-9, 10, SHAPES[type_]) for type_ in (WHOLE, *SHAPES)]
        return [*map(np.float64, tensors), self.random.integers(3, size=CONTROLS)]
