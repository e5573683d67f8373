// A norm between a transpose and its inverse needs neither.
// RUN: norm-opt %s --norm-fuse | FileCheck %s --implicit-check-not=.transpose

!first = tensor<2x6x3x3xf32>
!last = tensor<2x3x3x6xf32>
!v = tensor<6xf32>

// CHECK-LABEL: @channels
// CHECK: %[[G:.*]] = tensor.expand_shape %arg1 {{.*}} into tensor<6x1x1xf32>
// CHECK: %[[Y:.*]] = norm.layer_norm %arg0 scale(%[[G]]) bias(%{{.*}}) {activation = "sigmoid", axes = array<i64: 1>}
// CHECK: return %[[Y]]
func.func @channels(%x: !first, %g: !v, %b: !v) -> !first {
  %empty = tensor.empty() : !last
  %t = linalg.transpose ins(%x : !first) outs(%empty : !last) permutation = [0, 2, 3, 1]
  %n = norm.layer_norm %t scale(%g) bias(%b) : (!last, !v, !v) -> !last
  %a = tosa.sigmoid %n : (!last) -> !last
  %y = linalg.transpose ins(%a : !last) outs(%x : !first) permutation = [0, 3, 1, 2]
  return %y : !first
}

// CHECK-LABEL: @transposed_residual
// CHECK: norm.rms_norm %arg0 residual(%{{.*}}) {axes = array<i64: 1>}
!rows = tensor<1x?x5xf32>
!columns = tensor<1x5x?xf32>
func.func @transposed_residual(%x: !rows, %r: !rows) -> !rows {
  %t = tosa.transpose %x {perms = array<i32: 0, 2, 1>} : (!rows) -> !columns
  %u = tosa.transpose %r {perms = array<i32: 0, 2, 1>} : (!rows) -> !columns
  %n = norm.rms_norm %t residual(%u) : (!columns, !columns) -> !columns
  %y = tosa.transpose %n {perms = array<i32: 0, 2, 1>} : (!columns) -> !rows
  return %y : !rows
}

// CHECK-LABEL: @groups
// CHECK: norm.group_norm %arg0 scale(%arg1) {channel_axis = 3 : i64, num_groups = 2 : i64}
func.func @groups(%x: !last, %g: !v) -> !last {
  %t = tosa.transpose %x {perms = array<i32: 0, 3, 1, 2>} : (!last) -> !first
  %n = norm.group_norm %t scale(%g) {num_groups = 2} : (!first, !v) -> !first
  %y = tosa.transpose %n {perms = array<i32: 0, 2, 3, 1>} : (!first) -> !last
  return %y : !last
}

// CHECK-LABEL: @running_values
// CHECK: %[[R:.*]]:3 = norm.batch_norm %arg0 mean(%arg1) variance(%arg2) {channel_axis = 3 : i64, training = true}
// CHECK: return %[[R]]#0, %[[R]]#1, %[[R]]#2
func.func @running_values(%x: !last, %m: !v, %v: !v) -> (!last, !v, !v) {
  %t = tosa.transpose %x {perms = array<i32: 0, 3, 1, 2>} : (!last) -> !first
  %n:3 = norm.batch_norm %t mean(%m) variance(%v) {training = true} : (!first, !v, !v) -> (!first, !v, !v)
  %y = tosa.transpose %n#0 {perms = array<i32: 0, 2, 3, 1>} : (!first) -> !last
  return %y, %n#1, %n#2 : !last, !v, !v
}
