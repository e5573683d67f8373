// Every tool that can't read torch-mlir's own dialect says how to get rid of it.
// RUN: split-file %s %t
// RUN: not norm-opt %t/custom.mlir 2>&1 | FileCheck %s
// RUN: not norm-opt < %t/generic.mlir 2>&1 | FileCheck %s
// RUN: not norm-run %t/custom.mlir 2>&1 | FileCheck %s
// RUN: not norm-compile %t/generic.mlir -o %t/out.o 2>&1 | FileCheck %s
// CHECK: has tm_tensor ops, {{.*}} --tm-tensor-to-loops` first (docs/pytorch.md#tm_tensor-ops)

// RUN: norm-opt %t/generic.mlir --allow-unregistered-dialect -o %t/kept.mlir 2>&1 | count 0
// RUN: not norm-opt %t/other.mlir 2>&1 | FileCheck %s --check-prefix OTHER
// OTHER-NOT: torch-mlir

// torch-mlir's loops fill a buffer after its to_tensor, which is not `restrict`.
// RUN: norm-opt %t/loops.mlir --norm-optimize | norm-run - | FileCheck %s --check-prefix LOOPS
// LOOPS: [2, 6, 12]

//--- custom.mlir
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tm_tensor.sort dimension(0) outs(%x : tensor<3xf32>) {
  ^bb0(%a: f32, %b: f32):
    %less = arith.cmpf ole, %a, %b : f32
    tm_tensor.yield %less : i1
  } -> tensor<3xf32>
  return %y : tensor<3xf32>
}

//--- generic.mlir
func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = "tm_tensor.sort"(%x) : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

//--- other.mlir
"my_tensor.sort"() : () -> ()

//--- loops.mlir
func.func @main() -> tensor<3xf32> {
  %x = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %two = arith.constant dense<2.0> : tensor<3xf32>
  %zero = arith.constant 0.0 : f32
  %terms = bufferization.to_buffer %x : tensor<3xf32> to memref<3xf32>
  %sums = memref.alloc() : memref<3xf32>
  %scanned = bufferization.to_tensor %sums : memref<3xf32> to tensor<3xf32>
  %total = affine.for %i = 0 to 3 iter_args(%before = %zero) -> f32 {
    %term = memref.load %terms[%i] : memref<3xf32>
    %sum = arith.addf %before, %term : f32
    memref.store %sum, %sums[%i] : memref<3xf32>
    affine.yield %sum : f32
  }
  %y = norm.scale_shift %scanned scale(%two) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}
