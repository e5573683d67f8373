# REQUIRES: full
# RUN: %python %s
"""The norm cases that ship in the onnx package give its stored results, and the f64 ones."""

from pathlib import Path

import numpy as np
import onnx

from support.onnx import onnx_models, onnx_reference
from support.onnx.onnx_reference import Value
from support.running.runners import RunError

DATA = Path(onnx.__file__).parent / "backend" / "test" / "data"
PREFIXES = ("batchnorm", "instancenorm", "group_norm", "layer_norm", "rms_norm", "mvn")


def tensors(case, role):
    return [Value.of(onnx.load_tensor(p)) for p in sorted(case.glob(f"test_data_set_0/{role}_*"))]


def problems(case):
    model, inputs = onnx.load(case / "model.onnx"), tensors(case, "input")
    try:
        results = onnx_models.run(case / "model.onnx", inputs, len(model.graph.output))
    except RunError as error:
        yield str(error)
        return
    given = onnx_reference.initializers(model)
    given |= zip([i.name for i in model.graph.input if i.name not in given], inputs, strict=True)
    exact = onnx_reference.evaluate(model.graph.node, onnx_reference.default_opset(model), given)
    outputs = zip(model.graph.output, results, tensors(case, "output"), strict=True)
    for output, actual, stored in outputs:
        name = f"{case.name}: {output.name}"
        yield onnx_models.mismatch(name, actual, exact[output.name])
        # These are the tolerances of ONNX's own test runner.
        if not np.allclose(actual, stored.values, rtol=1e-3, atol=1e-7):
            yield f"{name} is up to {np.abs(actual - stored.values).max()} from the stored result"


nodes = [case for prefix in PREFIXES for case in sorted(DATA.glob(f"node/test_{prefix}*"))]
nodes = [case for case in nodes if "_expanded" not in case.name]
opset_6 = sorted(DATA.glob("pytorch-converted/test_BatchNorm*"))
assert (len(nodes), len(opset_6)) == (47, 5), (nodes, opset_6)
cases = [*nodes, *opset_6, DATA / "pytorch-operator" / "test_operator_symbolic_override"]
onnx_models.finish(len(cases), [p for case in cases for p in problems(case) if p])
