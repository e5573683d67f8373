# REQUIRES: full
# RUN: %python %s
"""Every batch norm of the onnx package's ResNet-50 and DenseNet-121 is extracted, and runs."""

from pathlib import Path

import onnx

from support.onnx.onnx_extraction import Extraction

LIGHT = Path(onnx.__file__).parent / "backend" / "test" / "data" / "light"

for name, count in (("resnet50", 53), ("densenet121", 121)):
    model = onnx.shape_inference.infer_shapes(onnx.load(LIGHT / f"light_{name}.onnx"))
    extraction = Extraction(model)
    assert extraction.ops == ["batch_norm"] * count, (name, extraction.ops)

    dimensions = {info.name: info.type.tensor_type.shape.dim for info in model.graph.value_info}
    extraction.check(
        ([node], tuple(each.dim_value for each in dimensions[node.input[0]]))
        for node in model.graph.node
        if node.op_type == "BatchNormalization"
    )
