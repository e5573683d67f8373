// RUN: norm-opt %s | norm-opt | FileCheck %s
// RUN: norm-opt %s --mlir-print-op-generic | norm-opt | FileCheck %s
// RUN: norm-opt %s --emit-bytecode | norm-opt | FileCheck %s
// RUN: norm-opt %s --canonicalize | FileCheck %s --check-prefix CANONICAL
// RUN: norm-opt %s --norm-decompose | FileCheck %s --check-prefix DECOMPOSED \
// RUN:   --implicit-check-not linalg. --implicit-check-not "= norm.rms_norm" --implicit-check-not "= norm.group_norm" \
// RUN:   --implicit-check-not "= norm.instance_norm" --implicit-check-not "= norm.batch_norm"

!x = tensor<?x4x6xf32>
!c = tensor<4xf32>
!g = tensor<2xbf16>

// CHECK-LABEL: @each_op
// CHECK-NEXT: norm.layer_norm_grad %arg0 skip(%arg0) grad(%arg1) sum_grad(%arg1) {wrt = ["skip"]}
// CHECK-NEXT: norm.rms_norm_grad %arg0 grad(%arg1) :
// CHECK-NEXT: norm.instance_norm_grad %arg0 gate(%arg2) grad(%arg1) {gate_activation = "silu", wrt = ["gate"]}
// CHECK-NEXT: :3 = norm.group_norm_grad %arg0 scale(%arg3) bias(%arg2) grad(%arg1) {num_groups = 2 : i64, wrt = ["bias", "input", "scale"]}
// CHECK-NEXT: norm.batch_norm_grad %arg0 mean(%arg2) variance(%arg2) grad(%arg1) {momentum = 5.000000e-01 : f64, training = true}
// CHECK-NEXT: norm.scale_shift_grad %arg0 residual(%arg0) grad(%arg1) {activation = "relu", wrt = ["residual"]}
// DECOMPOSED-LABEL: @each_op
// DECOMPOSED: norm.layer_norm_grad %arg0 grad(%arg1) {axes = array<i64: 2>, subtract_mean = false}
// DECOMPOSED: %[[ALL:.*]]:3 = norm.layer_norm_grad {{.*}} -> (tensor<2x2x1xf32>, tensor<?x2x2x6xf32>, tensor<2x1x1xbf16>)
// DECOMPOSED: tensor.collapse_shape %[[ALL]]#1
// DECOMPOSED: norm.layer_norm_grad %arg0 grad(%arg1) {axes = array<i64: 0, 2>}
func.func @each_op(%x: !x, %dy: !x, %c: !c, %g: !g) -> (!x, !x, !c, !c, !x, !g, !x, !x) {
  %0 = norm.layer_norm_grad %x skip(%x) grad(%dy) sum_grad(%dy) {wrt = ["skip"]} : (!x, !x, !x, !x) -> !x
  %1 = norm.rms_norm_grad %x grad(%dy) : (!x, !x) -> !x
  %2 = norm.instance_norm_grad %x gate(%c) grad(%dy) {gate_activation = "silu", wrt = ["gate"]}
      : (!x, !c, !x) -> !c
  %3:3 = norm.group_norm_grad %x scale(%g) bias(%c) grad(%dy)
      {num_groups = 2, wrt = ["bias", "input", "scale"]} : (!x, !g, !c, !x) -> (!c, !x, !g)
  %4 = norm.batch_norm_grad %x mean(%c) variance(%c) grad(%dy) {training = true, momentum = 0.5}
      : (!x, !c, !c, !x) -> !x
  %5 = norm.scale_shift_grad %x residual(%x) grad(%dy) {activation = "relu", wrt = ["residual"]}
      : (!x, !x, !x) -> !x
  return %0, %1, %2, %3#0, %3#1, %3#2, %4, %5 : !x, !x, !c, !c, !x, !g, !x, !x
}

!row = tensor<6xf32>

// CANONICAL-LABEL: @unused_and_repeated
// CANONICAL-NEXT: %[[DG:.*]] = norm.layer_norm_grad {{.*}} wrt = ["scale"]}
// CANONICAL-NEXT: %[[Y:.*]] = norm.layer_norm %arg0
// CANONICAL-NEXT: return %[[DG]], %[[DG]], %[[Y]]
func.func @unused_and_repeated(%x: !x, %g: !row) -> (!row, !row, !x) {
  %a:2 = norm.layer_norm_grad %x scale(%g) grad(%x) {wrt = ["input", "scale"]}
      : (!x, !row, !x) -> (!x, !row)
  %b = norm.layer_norm_grad %x scale(%g) grad(%x) {wrt = ["scale"]} : (!x, !row, !x) -> !row
  %y = norm.layer_norm %x scale(%g) : (!x, !row) -> !x
  return %a#1, %b, %y : !row, !row, !x
}

// CHECK-LABEL: @buffers
// CHECK-NEXT: norm.layer_norm_grad.into %arg0 scale(%arg2) grad(%arg1) outs(%arg3, %arg1) {wrt = ["scale", "input"]}
func.func @buffers(%x: memref<4x6xf32>, %dy: memref<4x6xf32>, %g: memref<6xf32>, %dg: memref<6xf32>) {
  norm.layer_norm_grad.into %x scale(%g) grad(%dy) outs(%dg, %dy) {wrt = ["scale", "input"]}
      : (memref<4x6xf32>, memref<6xf32>, memref<4x6xf32>, memref<6xf32>, memref<4x6xf32>) -> ()
  return
}
