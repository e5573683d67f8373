// RUN: norm-opt %s --norm-to-llvm=threads=2 | FileCheck %s

// The program's own parallel loop goes to OpenMP too. Its body holds a call and a loop.
// CHECK-LABEL: llvm.func @sum_of_first_elements
// CHECK: omp.loop_nest
// CHECK: llvm.cond_br
// CHECK: llvm.call @norm_kernel
func.func @sum_of_first_elements(%x: tensor<4x8xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0.0 : f32
  %total = scf.parallel (%i) = (%c0) to (%c8) step (%c1) init (%zero) -> f32 {
    %column = tensor.extract_slice %x[0, %i] [4, 1] [1, 1] : tensor<4x8xf32> to tensor<4xf32>
    %doubled = arith.addf %column, %column : tensor<4xf32>
    %y = norm.layer_norm %doubled : (tensor<4xf32>) -> tensor<4xf32>
    %first = tensor.extract %y[%c0] : tensor<4xf32>
    scf.reduce(%first : f32) {
    ^bb0(%a: f32, %b: f32):
      %sum = arith.addf %a, %b : f32
      scf.reduce.return %sum : f32
    }
  }
  return %total : f32
}
