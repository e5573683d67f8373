// RUN: norm-opt %s --canonicalize | FileCheck %s

// Asking for a result's size must not keep the op alive.

!x = tensor<?x?xf32>

// CHECK-LABEL: @output
// CHECK-NEXT: %[[ONE:.*]] = arith.constant 1
// CHECK-NEXT: %[[SIZE:.*]] = tensor.dim %arg0, %[[ONE]]
// CHECK-NEXT: return %[[SIZE]]
func.func @output(%x: !x) -> index {
  %c1 = arith.constant 1 : index
  %y = norm.layer_norm %x : (!x) -> !x
  %size = tensor.dim %y, %c1 : !x
  return %size : index
}

// CHECK-LABEL: @statistic_and_sum
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant 0
// CHECK-NEXT: tensor.dim %arg0, %[[ZERO]]
// CHECK-NEXT: tensor.dim %arg0, %[[ZERO]]
// CHECK-NEXT: return
func.func @statistic_and_sum(%x: !x, %skip: !x) -> (index, index) {
  %c0 = arith.constant 0 : index
  %y, %mean_square, %sum = norm.rms_norm %x skip(%skip) {return_sum = true}
      : (!x, !x) -> (!x, tensor<?x1xf32>, !x)
  %0 = tensor.dim %mean_square, %c0 : tensor<?x1xf32>
  %1 = tensor.dim %sum, %c0 : !x
  return %0, %1 : index, index
}

// CHECK-LABEL: @running_variance
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant 0
// CHECK-NEXT: %[[SIZE:.*]] = tensor.dim %arg2, %[[ZERO]]
// CHECK-NEXT: return %[[SIZE]]
func.func @running_variance(%x: !x, %m: tensor<?xf32>, %v: tensor<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %r:3 = norm.batch_norm %x mean(%m) variance(%v) {training = true}
      : (!x, tensor<?xf32>, tensor<?xf32>) -> (!x, tensor<?xf32>, tensor<?xf32>)
  %size = tensor.dim %r#2, %c0 : tensor<?xf32>
  return %size : index
}

// A statistic's reduced axis has size 1, not the input's.
// CHECK-LABEL: @statistic_at_any_axis
// CHECK-NEXT: %[[R:.*]]:2 = norm.rms_norm
// CHECK-NEXT: tensor.dim %[[R]]#1, %arg1
func.func @statistic_at_any_axis(%x: !x, %axis: index) -> index {
  %y, %mean_square = norm.rms_norm %x : (!x) -> (!x, tensor<?x1xf32>)
  %size = tensor.dim %mean_square, %axis : tensor<?x1xf32>
  return %size : index
}
