// DEFINE: %{bufferize} = one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map},cse,canonicalize
// DEFINE: %{check} = FileCheck %s --implicit-check-not memref.copy --implicit-check-not 'memref.alloc('
// RUN: norm-opt %s --pass-pipeline='builtin.module(%{bufferize})' | %{check}
// RUN: mlir-opt --load-dialect-plugin=%plugin %s --pass-pipeline='builtin.module(%{bufferize})' | %{check}
// RUN: norm-opt %s --pass-pipeline='builtin.module(%{bufferize},buffer-results-to-out-params{hoist-static-allocs modify-public-functions},buffer-deallocation-pipeline)' \
// RUN:   | FileCheck %s --check-prefix FREED

!x = tensor<4x8xf32>
!statistic = tensor<4x1xf32>

// An argument is never overwritten.
// CHECK-LABEL: @new_results
// CHECK: %[[Y:.*]] = memref.alloc(){{.*}}memref<4x8xf32>
// CHECK: %[[VARIANCE:.*]] = memref.alloc(){{.*}}memref<4x1xf32>
// CHECK: norm.rms_norm.into %arg0 outs(%[[Y]], %[[VARIANCE]]) {activation = "relu"}
// CHECK: return %[[Y]], %[[VARIANCE]]
// FREED-LABEL: @new_results
// FREED-NEXT: norm.rms_norm.into %arg0 outs(%arg1, %arg2)
// FREED-NEXT: return
func.func @new_results(%x: !x) -> (!x, !statistic) {
  %y, %variance = norm.rms_norm %x {activation = "relu"} : (!x) -> (!x, !statistic)
  return %y, %variance : !x, !statistic
}

// CHECK-LABEL: @dead_input_is_reused
// CHECK: %[[Y:.*]] = memref.alloc(
// CHECK: norm.layer_norm.into %arg0 outs(%[[Y]])
// CHECK: norm.rms_norm.into %[[Y]] outs(%[[Y]])
func.func @dead_input_is_reused(%x: !x) -> !x {
  %a = norm.layer_norm %x : (!x) -> !x
  %b = norm.rms_norm %a : (!x) -> !x
  return %b : !x
}

// CHECK-LABEL: @live_input_is_kept
// CHECK: %[[A:.*]] = memref.alloc(
// CHECK: %[[B:.*]] = memref.alloc(
// CHECK: norm.rms_norm.into %[[A]] outs(%[[B]])
// CHECK: %[[C:.*]] = memref.alloc(
// CHECK: norm.scale_shift.into %[[A]] residual(%[[B]]) outs(%[[C]])
// FREED-LABEL: @live_input_is_kept
// FREED: norm.scale_shift.into %[[A:.*]] residual(%[[B:.*]]) outs(%arg1)
// FREED-DAG: memref.dealloc %[[A]]
// FREED-DAG: memref.dealloc %[[B]]
func.func @live_input_is_kept(%x: !x) -> !x {
  %a = norm.layer_norm %x : (!x) -> !x
  %b = norm.rms_norm %a : (!x) -> !x
  %c = norm.scale_shift %a residual(%b) : (!x, !x) -> !x
  return %c : !x
}

// CHECK-LABEL: @slice_in_place
// CHECK: %[[VIEW:.*]] = memref.subview %arg0
// CHECK: norm.layer_norm.into %[[VIEW]] outs(%[[VIEW]])
func.func @slice_in_place(%all: tensor<4x24xf32>) -> tensor<4x24xf32> {
  %head = tensor.extract_slice %all[0, 8] [4, 8] [1, 1] : tensor<4x24xf32> to !x
  %y = norm.layer_norm.into %head outs(%head) : (!x, !x) -> !x
  %new = tensor.insert_slice %y into %all[0, 8] [4, 8] [1, 1] : !x into tensor<4x24xf32>
  return %new : tensor<4x24xf32>
}

// The op would read rows that it has already overwritten.
// CHECK-LABEL: @overlapping_slices
// CHECK: %[[APART:.*]] = memref.alloc(
// CHECK: memref.copy %{{.*}}, %[[APART]]
// CHECK: norm.layer_norm.into %[[APART]]
func.func @overlapping_slices(%all: tensor<5x8xf32>) -> tensor<5x8xf32> {
  %first = tensor.extract_slice %all[0, 0] [4, 8] [1, 1] : tensor<5x8xf32> to !x
  %last = tensor.extract_slice %all[1, 0] [4, 8] [1, 1] : tensor<5x8xf32> to !x
  %y = norm.layer_norm.into %first outs(%last) : (!x, !x) -> !x
  %new = tensor.insert_slice %y into %all[1, 0] [4, 8] [1, 1] : !x into tensor<5x8xf32>
  return %new : tensor<5x8xf32>
}

// CHECK-LABEL: @gradient_reuses_the_incoming_one
// CHECK: %[[D:.*]] = memref.alloc(
// CHECK: norm.layer_norm_grad.into %arg0 grad(%arg1) outs(%[[D]])
// CHECK: norm.rms_norm_grad.into %arg0 grad(%[[D]]) outs(%[[D]])
func.func @gradient_reuses_the_incoming_one(%x: !x, %dy: !x) -> !x {
  %a = norm.layer_norm_grad %x grad(%dy) : (!x, !x) -> !x
  %b = norm.rms_norm_grad %x grad(%a) : (!x, !x) -> !x
  return %b : !x
}
