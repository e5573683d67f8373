# RUN: %python %s --count %{cases 3}
"""Bufferization changes no value and writes to no input, whatever the control flow."""

import numpy as np

from support.ir.tensor_programs import SHAPES, Program
from support.running import trials
from support.running.compiled_functions import UnoptimizedRunner
from support.running.guarded_buffer import GuardedBuffer
from support.running.runners import RunError

# Most are short, so that a fault is easy to read.
LENGTHS = (3, 3, 4, 4, 6, 6, 9, 14)
CALLS = 4


def read_only(array):
    buffer = GuardedBuffer(array.shape, np.float32 if array.dtype.kind == "f" else np.int64)
    buffer.array[...] = array
    buffer.make_read_only()
    return buffer


def check(runner, program):
    for _ in range(CALLS):
        inputs = program.draw_inputs()
        results = [GuardedBuffer(SHAPES[type_], np.float32) for type_ in program.result_types]
        try:
            runner.call(program.label, [*map(read_only, inputs), *results])
        except RunError as error:
            return [f"@{program.label} with controls {inputs[-1]}: {error}"]
        for number, (result, right) in enumerate(
            zip(results, program.evaluate(inputs), strict=True)
        ):
            is_defined = ~np.isnan(right)
            if not np.allclose(result.array[is_defined], right[is_defined], rtol=1e-3, atol=1e-3):
                return [f"@{program.label} with controls {inputs[-1]}: result {number} is wrong"]
    return []


def trial(seed, index, module):
    random = np.random.default_rng([seed, index])
    programs = [Program(random, f"f{i}", length) for i, length in enumerate(LENGTHS)]
    module.write_text("".join(program.text for program in programs))
    runner = UnoptimizedRunner(module, "lowering=linalg" if index % 3 == 2 else "")
    return [problem for program in programs for problem in check(runner, program)]


if __name__ == "__main__":
    trials.main(__doc__, trial)
