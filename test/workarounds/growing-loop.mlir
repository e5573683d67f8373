// A tensor that a loop carries starts with a static size, and does not keep it.
// RUN: norm-run %s | FileCheck %s

!t = tensor<?xf32>

func.func private @repeated(%one: tensor<1xf32>) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %start = tensor.cast %one : tensor<1xf32> to !t
  %all = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %start) -> !t {
    %twice = tensor.concat dim(0) %t, %t : (!t, !t) -> !t
    scf.yield %twice : !t
  }
  return %all : !t
}

// CHECK: result 0: f32 = [24]
func.func @main() -> tensor<f32> {
  %three = arith.constant dense<3.0> : tensor<1xf32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %all = call @repeated(%three) : (tensor<1xf32>) -> !t
  %sum = linalg.reduce { arith.addf } ins(%all : !t) outs(%zero : tensor<f32>) dimensions = [0]
  return %sum : tensor<f32>
}
