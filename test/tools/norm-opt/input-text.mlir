// RUN: norm-opt %s -o %t.expected

// Standard input, with and without its name.
// RUN: norm-opt < %s | diff %t.expected -
// RUN: norm-opt - < %s | diff %t.expected -

// A byte-order mark and CRLF line ends, as Windows editors write them.
// RUN: printf '\357\273\277' > %t.bom.mlir && cat %s >> %t.bom.mlir
// RUN: norm-opt %t.bom.mlir | diff %t.expected -
// RUN: sed 's/$/\r/' %s > %t.crlf.mlir
// RUN: norm-opt %t.crlf.mlir | diff %t.expected -
// RUN: sed 's/$/\r/' %t.bom.mlir | norm-opt | diff %t.expected -

// An error still points at its line and column.
// RUN: sed 's/epsilon/epsilom/; s/$/\r/' %t.bom.mlir | not norm-opt 2>&1 | FileCheck %s

func.func @layer(%x: tensor<4xf32>) -> tensor<4xf32> {
  // CHECK: <stdin>:[[# @LINE + 1]]:8: error: 'norm.layer_norm' op has unknown attribute
  %y = norm.layer_norm %x {epsilon = 0.5}
      : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
