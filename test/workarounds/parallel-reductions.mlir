// Each thread starts from the reduction's identity, so the result is that of one thread.
// RUN: norm-run %s --threads 1 | FileCheck %s
// RUN: norm-run %s --threads 3 | FileCheck %s

// CHECK: result 0: 4xf32 = [-inf, inf, -0, 8]
func.func @main() -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %lowest = arith.constant 0xFF800000 : f32
  %highest = arith.constant 0x7F800000 : f32
  %zero = arith.constant -0.0 : f32
  %two = arith.constant 2.0 : f32
  %r:4 = scf.parallel (%i) = (%c0) to (%c2) step (%c1) init (%lowest, %highest, %zero, %two)
      -> (f32, f32, f32, f32) {
    scf.reduce(%lowest, %highest, %zero, %two : f32, f32, f32, f32) {
    ^bb0(%a: f32, %b: f32):
      %is_greater = arith.cmpf ogt, %a, %b : f32
      %maximum = arith.select %is_greater, %a, %b : f32
      scf.reduce.return %maximum : f32
    }, {
    ^bb0(%a: f32, %b: f32):
      %is_less = arith.cmpf olt, %a, %b : f32
      %minimum = arith.select %is_less, %a, %b : f32
      scf.reduce.return %minimum : f32
    }, {
    ^bb0(%a: f32, %b: f32):
      %sum = arith.addf %a, %b : f32
      scf.reduce.return %sum : f32
    }, {
    ^bb0(%a: f32, %b: f32):
      %product = arith.mulf %a, %b : f32
      scf.reduce.return %product : f32
    }
  }
  %all = tensor.from_elements %r#0, %r#1, %r#2, %r#3 : tensor<4xf32>
  return %all : tensor<4xf32>
}
