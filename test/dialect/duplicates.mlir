// RUN: norm-opt %s --canonicalize | FileCheck %s

!x = tensor<4x4xf32>
!row = tensor<4xf32>
!statistic = tensor<4x1xf32>

// CHECK-LABEL: @equal
// CHECK-NEXT: %[[Y:.*]] = norm.group_norm
// CHECK-NEXT: return %[[Y]], %[[Y]], %[[Y]] :
func.func @equal(%x: !x, %g: !row) -> (!x, !x, !x) {
  %0 = norm.group_norm %x scale(%g) {num_groups = 2} : (!x, !row) -> !x
  %1 = norm.group_norm %x scale(%g) {num_groups = 2} : (!x, !row) -> !x
  %2 = norm.group_norm %x scale(%g) {num_groups = 2} : (!x, !row) -> !x
  return %0, %1, %2 : !x, !x, !x
}

// CHECK-LABEL: @every_result
// CHECK-NEXT: %[[R:.*]]:3 = norm.layer_norm
// CHECK-NEXT: return %[[R]]#0, %[[R]]#1, %[[R]]#2, %[[R]]#0 :
func.func @every_result(%x: !x) -> (!x, !statistic, !statistic, !x) {
  %0:3 = norm.layer_norm %x : (!x) -> (!x, !statistic, !statistic)
  %1:3 = norm.layer_norm %x : (!x) -> (!x, !statistic, !statistic)
  return %0#0, %0#1, %1#2, %1#0 : !x, !statistic, !statistic, !x
}

// CHECK-LABEL: @chains
// CHECK-NEXT: norm.rms_norm
// CHECK-NEXT: %[[Y:.*]] = norm.layer_norm
// CHECK-NEXT: return %[[Y]], %[[Y]] :
func.func @chains(%x: !x) -> (!x, !x) {
  %0 = norm.rms_norm %x : (!x) -> !x
  %1 = norm.layer_norm %0 : (!x) -> !x
  %2 = norm.rms_norm %x : (!x) -> !x
  %3 = norm.layer_norm %2 : (!x) -> !x
  return %1, %3 : !x, !x
}

// CHECK-LABEL: @same_in_other_words
// CHECK-NEXT: %[[Y:.*]] = norm.layer_norm
// CHECK-NEXT: return %[[Y]], %[[Y]] :
func.func @same_in_other_words(%x: !x) -> (!x, !x) {
  %0 = norm.layer_norm %x : (!x) -> !x
  %1 = norm.layer_norm %x {axes = array<i64: 1>, epsilon = 1.0e-5} : (!x) -> !x
  return %0, %1 : !x, !x
}

// CHECK-LABEL: @other_op
// CHECK-NEXT: norm.layer_norm
// CHECK-NEXT: norm.rms_norm
func.func @other_op(%x: !x) -> (!x, !x) {
  %0 = norm.layer_norm %x : (!x) -> !x
  %1 = norm.rms_norm %x : (!x) -> !x
  return %0, %1 : !x, !x
}

// CHECK-LABEL: @other_attribute
// CHECK-COUNT-5: norm.rms_norm
func.func @other_attribute(%x: !x) -> (!x, !x, !x, !x, !x) {
  %0 = norm.rms_norm %x : (!x) -> !x
  %1 = norm.rms_norm %x {epsilon = 1.0e-6} : (!x) -> !x
  %2 = norm.rms_norm %x {axes = array<i64: 0>} : (!x) -> !x
  %3 = norm.rms_norm %x {activation = "relu"} : (!x) -> !x
  %4 = norm.rms_norm %x {model.layer = "head"} : (!x) -> !x
  return %0, %1, %2, %3, %4 : !x, !x, !x, !x, !x
}

// CHECK-LABEL: @other_operand_or_role
// CHECK-NEXT: scale(%arg1)
// CHECK-NEXT: scale(%arg2)
// CHECK-NEXT: bias(%arg1)
func.func @other_operand_or_role(%x: !x, %a: !row, %b: !row) -> (!x, !x, !x) {
  %0 = norm.layer_norm %x scale(%a) : (!x, !row) -> !x
  %1 = norm.layer_norm %x scale(%b) : (!x, !row) -> !x
  %2 = norm.layer_norm %x bias(%a) : (!x, !row) -> !x
  return %0, %1, %2 : !x, !x, !x
}

// CHECK-LABEL: @other_result_type
// CHECK-NEXT: norm.rms_norm {{.*}}tensor<4x1xf32>
// CHECK-NEXT: norm.rms_norm {{.*}}tensor<4x1xf64>
func.func @other_result_type(%x: !x) -> (!statistic, tensor<4x1xf64>) {
  %0:2 = norm.rms_norm %x : (!x) -> (!x, !statistic)
  %1:2 = norm.rms_norm %x : (!x) -> (!x, tensor<4x1xf64>)
  return %0#1, %1#1 : !statistic, tensor<4x1xf64>
}

// CHECK-LABEL: @neither_dominates
// CHECK: scf.if
// CHECK-NEXT: norm.layer_norm
// CHECK: else
// CHECK: norm.layer_norm
func.func @neither_dominates(%x: !x, %condition: i1) -> (!x, !x) {
  %0 = scf.if %condition -> !x {
    %y = norm.layer_norm %x : (!x) -> !x
    scf.yield %y : !x
  } else {
    scf.yield %x : !x
  }
  %1 = norm.layer_norm %x : (!x) -> !x
  return %0, %1 : !x, !x
}
