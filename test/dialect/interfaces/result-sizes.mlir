// RUN: norm-opt %s --resolve-ranked-shaped-type-result-dims --cse | FileCheck %s \
// RUN:   --implicit-check-not norm.

!x = tensor<?x?xf32>
!statistic = tensor<?x1xf32>

// CHECK-LABEL: @statistic
// CHECK: %[[C0:.*]] = arith.constant 0
// CHECK: %[[ROWS:.*]] = tensor.dim %arg0, %[[C0]]
// CHECK: return %[[ROWS]]
func.func @statistic(%x: !x) -> index {
  %c0 = arith.constant 0 : index
  %y, %variance = norm.rms_norm %x : (!x) -> (!x, !statistic)
  %rows = tensor.dim %variance, %c0 : !statistic
  return %rows : index
}

// CHECK-LABEL: @running_value
// CHECK: %[[CHANNELS:.*]] = tensor.dim %arg2
// CHECK: return %[[CHANNELS]]
func.func @running_value(%x: !x, %m: tensor<?xf32>, %v: tensor<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %r:3 = norm.batch_norm %x mean(%m) variance(%v) {training = true}
      : (!x, tensor<?xf32>, tensor<?xf32>) -> (!x, tensor<?xf32>, tensor<?xf32>)
  %channels = tensor.dim %r#2, %c0 : tensor<?xf32>
  return %channels : index
}

// CHECK-LABEL: @destination
// CHECK: %[[COLUMNS:.*]] = tensor.dim %arg1
// CHECK: return %[[COLUMNS]]
func.func @destination(%x: !x, %out: !x) -> index {
  %c1 = arith.constant 1 : index
  %y = norm.layer_norm.into %x outs(%out) : (!x, !x) -> !x
  %columns = tensor.dim %y, %c1 : !x
  return %columns : index
}
