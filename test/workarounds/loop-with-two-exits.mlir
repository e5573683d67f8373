// Lifting these jumps to scf ops leaves poison for the tensors that one exit doesn't define.
// RUN: norm-run %s | FileCheck %s

!t = tensor<2xf32>

// CHECK: result 0: 2xf32 = [-8, -16]
func.func @main() -> !t {
  %x = arith.constant dense<[1.0, 2.0]> : !t
  %c0 = arith.constant 0 : index
  %limit = arith.constant 5.0 : f32
  cf.br ^head(%x : !t)
^head(%t: !t):
  %first = tensor.extract %t[%c0] : !t
  %is_equal = arith.cmpf oeq, %first, %limit : f32
  cf.cond_br %is_equal, ^early, ^next
^next:
  %twice = arith.addf %t, %t : !t
  %new = tensor.extract %twice[%c0] : !t
  %is_large = arith.cmpf ogt, %new, %limit : f32
  cf.cond_br %is_large, ^late, ^head(%twice : !t)
^early:
  %square = arith.mulf %t, %t : !t
  return %square : !t
^late:
  %negated = arith.negf %twice : !t
  return %negated : !t
}
