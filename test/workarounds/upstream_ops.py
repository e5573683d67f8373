# RUN: %python %s
"""Programs that upstream's usual passes get wrong or leave unlowered."""

import tempfile
from pathlib import Path

import numpy as np

from support.running.runners import run_tool

MODULE = """
!x = tensor<2x2xf32>
!any = tensor<?x2xf32>

func.func @twice(%x: !x) -> (!x, !x) {
  %y = norm.scale_shift %x residual(%x) : (!x, !x) -> !x
  return %y, %y : !x, !x
}

// Canonicalization merges the two ops.
func.func @duplicates(%x: !any) -> (!any, !any) {
  %y = norm.scale_shift %x residual(%x) : (!any, !any) -> !any
  %z = norm.scale_shift %x residual(%x) : (!any, !any) -> !any
  return %y, %z : !any, !any
}

func.func @two_returns(%x: !x) -> !x {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %first = tensor.extract %x[%c0, %c0] : !x
  %is_negative = arith.cmpf olt, %first, %zero : f32
  %y = norm.scale_shift %x residual(%x) : (!x, !x) -> !x
  cf.cond_br %is_negative, ^plain, ^transposed
^plain:
  return %y : !x
^transposed:
  %empty = tensor.empty() : !x
  %z = linalg.transpose ins(%y : !x) outs(%empty : !x) permutation = [1, 0]
  return %z : !x
}

// Canonicalization makes the branch a select, of tensors that differ in size.
func.func @last_of_either(%x: !any) -> tensor<2xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %first = tensor.extract %x[%c0, %c0] : !any
  %is_negative = arith.cmpf olt, %first, %zero : f32
  %y = norm.scale_shift %x residual(%x) : (!any, !any) -> !any
  %longer = tensor.concat dim(0) %y, %x : (!any, !any) -> !any
  %either = scf.if %is_negative -> !any {
    scf.yield %y : !any
  } else {
    scf.yield %longer : !any
  }
  %rows = tensor.dim %either, %c0 : !any
  %last = arith.subi %rows, %c1 : index
  %row = tensor.extract_slice %either[%last, 0] [1, 2] [1, 1] : !any to tensor<2xf32>
  return %row : tensor<2xf32>
}

func.func @reshaped(%x: !any) -> tensor<?x1xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : !any
  %count = arith.addi %rows, %rows : index
  %shape = tensor.from_elements %count, %c1 : tensor<2xindex>
  %y = tensor.reshape %x(%shape) : (!any, tensor<2xindex>) -> tensor<?x1xf32>
  return %y : tensor<?x1xf32>
}

func.func @integer_power(%x: !x) -> tensor<2x2xi32> {
  %whole = arith.fptosi %x : !x to tensor<2x2xi32>
  %power = math.ipowi %whole, %whole : tensor<2x2xi32>
  return %power : tensor<2x2xi32>
}

// One axis becomes two dynamic ones, in a buffer with an offset and a stride.
!cube = tensor<?x2x?xf32>
func.func @expanded(%x: tensor<?x?xf32>) -> (!cube, !cube) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %length = tensor.dim %x, %c0 : tensor<?x?xf32>
  %inner = tensor.dim %x, %c1 : tensor<?x?xf32>
  %outer = arith.divui %length, %c6 : index
  %column = tensor.extract_slice %x[0, 1] [%length, 1] [1, 1] : tensor<?x?xf32> to tensor<?xf32>
  %cube = tensor.expand_shape %column [[0, 1, 2]] output_shape [%outer, 2, %inner]
      : tensor<?xf32> into !cube
  %y = norm.scale_shift %cube residual(%cube) : (!cube, !cube) -> !cube
  return %cube, %y : !cube, !cube
}
"""

x = np.array([[1, 2], [3, 4]], np.float32)
table = np.arange(72, dtype=np.float32).reshape(24, 3)
cube = table[:, 1].reshape(4, 2, 3)
CASES = [
    ("twice", x, [2 * x, 2 * x]),
    ("duplicates", x, [2 * x, 2 * x]),
    ("two_returns", x, [2 * x.T]),
    ("two_returns", -x, [-2 * x]),
    ("last_of_either", x, [x[-1]]),
    ("last_of_either", -x, [-2 * x[-1]]),
    ("reshaped", x, [x.reshape(4, 1)]),
    ("integer_power", x, [x**x]),
    ("expanded", table, [cube, 2 * cube]),
]

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    (folder / "f.mlir").write_text(MODULE)
    for function, argument, expected in CASES:
        np.save(folder / "x.npy", argument)
        outputs = [folder / f"y{i}.npy" for i in range(len(expected))]
        flags = [f"--function={function}", f"--input={folder / 'x.npy'}"]
        run_tool("norm-run", folder / "f.mlir", *flags, *(f"--output={y}" for y in outputs))
        for output, array in zip(outputs, expected, strict=True):
            np.testing.assert_array_equal(np.load(output), array, err_msg=function)
