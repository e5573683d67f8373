// RUN: norm-opt %s -o %t.mlir
// RUN: FileCheck %s --implicit-check-not SegmentSizes < %t.mlir
// RUN: norm-opt %t.mlir | diff %t.mlir -
// RUN: norm-opt %s --mlir-print-op-generic -o %t.generic.mlir
// RUN: FileCheck %s --check-prefix GENERIC < %t.generic.mlir
// RUN: norm-opt %t.generic.mlir | diff %t.mlir -
// RUN: norm-opt %s --emit-bytecode -o %t.mlirbc
// RUN: head -c 2 %t.mlirbc | grep ML
// RUN: norm-opt %t.mlirbc | diff %t.mlir -

!x = tensor<2x4x8xf32>
!row = tensor<8xf32>
!channel = tensor<4xf32>

// CHECK-LABEL: @defaults
// CHECK-NEXT: norm.layer_norm %arg0 : (tensor<2x4x8xf32>) -> tensor<2x4x8xf32>
// CHECK-NEXT: norm.rms_norm %arg0 : (
// CHECK-NEXT: norm.instance_norm %arg0 : (
// CHECK-NEXT: norm.group_norm %arg0 {num_groups = 2 : i64} : (
// CHECK-NEXT: norm.batch_norm %arg0 mean(%arg1) variance(%arg2) : (
// CHECK-NEXT: norm.scale_shift %arg0 : (
func.func @defaults(%x: !x, %mean: !channel, %variance: !channel) {
  %0 = norm.layer_norm %x : (!x) -> !x
  %1 = norm.rms_norm %x : (!x) -> !x
  %2 = norm.instance_norm %x : (!x) -> !x
  %3 = norm.group_norm %x {num_groups = 2} : (!x) -> !x
  %4 = norm.batch_norm %x mean(%mean) variance(%variance) : (!x, !channel, !channel) -> !x
  %5 = norm.scale_shift %x : (!x) -> !x
  return
}

// CHECK-LABEL: @operands
// CHECK-NEXT: %arg0 scale(%arg1) bias(%arg2) mean(%arg3) variance(%arg4) residual(%arg5) skip(%arg6) :
// CHECK-NEXT: %arg0 bias(%arg2) skip(%arg6) :
// GENERIC-LABEL: sym_name = "operands"
// GENERIC: "norm.layer_norm"({{.*}}operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 1, 1, 0, 0, 0>
// GENERIC: "norm.rms_norm"({{.*}}operandSegmentSizes = array<i32: 1, 0, 1, 0, 1, 0, 0, 0>
func.func @operands(%x: !x, %g: !row, %b: !row, %m: !row, %v: !row, %r: !x, %s: !x) {
  %0 = norm.layer_norm %x scale(%g) bias(%b) mean(%m) variance(%v) residual(%r) skip(%s)
      : (!x, !row, !row, !row, !row, !x, !x) -> !x
  %1 = norm.rms_norm %x bias(%b) skip(%s) : (!x, !row, !x) -> !x
  return
}

// CHECK-LABEL: @results
// CHECK-NEXT: %{{.*}}:4 = norm.layer_norm %arg0 skip(%arg0) {return_sum = true}
// CHECK-NEXT: %{{.*}}:2 = norm.rms_norm %arg0 skip(%arg0) :
// CHECK-NEXT: %{{.*}}:2 = norm.rms_norm %arg0 skip(%arg0) {return_sum = true}
// CHECK-NEXT: %{{.*}}:3 = norm.batch_norm {{.*}} {momentum = 7.500000e-01 : f32, training = true, unbiased = true}
// GENERIC-LABEL: sym_name = "results"
// GENERIC: "norm.layer_norm"({{.*}}resultSegmentSizes = array<i32: 1, 1, 1, 1, 0>
// GENERIC: "norm.rms_norm"({{.*}}resultSegmentSizes = array<i32: 1, 1, 0, 0>
// GENERIC: "norm.rms_norm"({{.*}}resultSegmentSizes = array<i32: 1, 0, 1, 0>
// GENERIC: "norm.batch_norm"({{.*}}resultSegmentSizes = array<i32: 1, 1, 1, 0, 0>
func.func @results(%x: !x, %old: !channel) {
  %0:4 = norm.layer_norm %x skip(%x) {return_sum = true}
      : (!x, !x) -> (!x, tensor<2x4x1xf32>, tensor<2x4x1xf64>, !x)
  %1:2 = norm.rms_norm %x skip(%x) : (!x, !x) -> (!x, tensor<2x4x1xf32>)
  %2:2 = norm.rms_norm %x skip(%x) {return_sum = true} : (!x, !x) -> (!x, !x)
  %3:3 = norm.batch_norm %x mean(%old) variance(%old)
      {training = true, momentum = 0.75 : f32, unbiased = true}
      : (!x, !channel, !channel) -> (!x, !channel, !channel)
  return
}

// Attributes stay as they were written.
// CHECK-LABEL: @attributes
// CHECK-NEXT: {activation = "gelu_tanh", axes = array<i64: -1, 0>, subtract_mean = false}
// CHECK-NEXT: {axes = array<i64>, epsilon = 0.000000e+00 : f16}
// CHECK-NEXT: {channel_axis = -1 : si8, num_groups = 4 : index}
// CHECK-NEXT: {channel_axis = 0 : i64, training = true}
// CHECK-NEXT: {model.layer = "head"}
func.func @attributes(%x: !x) {
  %0 = norm.layer_norm %x {axes = array<i64: -1, 0>, subtract_mean = false, activation = "gelu_tanh"}
      : (!x) -> !x
  %1 = norm.rms_norm %x {axes = array<i64>, epsilon = 0.0 : f16} : (!x) -> !x
  %2 = norm.group_norm %x {num_groups = 4 : index, channel_axis = -1 : si8} : (!x) -> !x
  %3 = norm.batch_norm %x {training = true, channel_axis = 0} : (!x) -> !x
  %4 = norm.scale_shift %x {model.layer = "head"} : (!x) -> !x
  return
}

// CHECK-LABEL: @types
// CHECK-NEXT: (tensor<?x?x0xbf16>, tensor<f64>, tensor<?xf16>) -> tensor<?x?x0xbf16>
// CHECK-NEXT: (tensor<*xf16>, tensor<?xf16>) -> (tensor<*xf16>, tensor<*xf32>, tensor<*xf32>)
// CHECK-NEXT: (tensor<?xf16>, tensor<*xf16>) -> tensor<?xf16>
func.func @types(%x: tensor<?x?x0xbf16>, %one: tensor<f64>, %b: tensor<?xf16>, %u: tensor<*xf16>) {
  %0 = norm.group_norm %x scale(%one) bias(%b) {num_groups = 3}
      : (tensor<?x?x0xbf16>, tensor<f64>, tensor<?xf16>) -> tensor<?x?x0xbf16>
  %1:3 = norm.layer_norm %u bias(%b) {axes = array<i64: 5, -1>}
      : (tensor<*xf16>, tensor<?xf16>) -> (tensor<*xf16>, tensor<*xf32>, tensor<*xf32>)
  %2 = norm.rms_norm %b scale(%u) : (tensor<?xf16>, tensor<*xf16>) -> tensor<?xf16>
  return
}
