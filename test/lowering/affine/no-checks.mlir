// RUN: norm-opt %s --convert-norm-to-affine=threads=2 --norm-check-bounds \
// RUN:   | FileCheck %s --implicit-check-not cf.assert

// The call checks a kernel's sizes. Its loops need no checks, whichever function they are in.

// CHECK-DAG: func.func private @norm_kernel{{.*}}_precise
// CHECK-DAG: func.func private @norm_kernel{{.*}}_worker
!x = tensor<4096x768xf32>
!scale = tensor<768xf32>
func.func @gradient(%scale: !scale) -> !scale {
  %x = arith.constant dense<1.0> : !x
  %d = norm.layer_norm_grad %x scale(%scale) grad(%x) {wrt = ["scale"]} : (!x, !scale, !x) -> !scale
  return %d : !scale
}
