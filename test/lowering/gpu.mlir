// RUN: norm-opt %s --split-input-file --convert-norm-to-gpu --verify-diagnostics | FileCheck %s

// One dispatch, with 256 short rows in a workgroup and no need for workgroup memory.
// CHECK-LABEL: @short_rows
// CHECK: gpu.launch_func {{.*}}@normalize_vec4 blocks in (%c257, %c1, %c1)
// CHECK-NOT: gpu.launch_func
// CHECK-NOT: gpu.barrier
func.func @short_rows(%x: tensor<65537x4xf32>) -> tensor<65537x4xf32> {
  %y = norm.layer_norm %x : (tensor<65537x4xf32>) -> tensor<65537x4xf32>
  return %y : tensor<65537x4xf32>
}

// -----

// CHECK-LABEL: @past_one_grid_dimension
// CHECK: gpu.launch_func {{.*}} blocks in (%c35000, %c2, %c1)
// CHECK: gpu.func @normalize_vec4({{.*}}) workgroup(
// CHECK: vector.load {{.*}} vector<4xf16>
// CHECK: gpu.barrier
func.func @past_one_grid_dimension(%x: tensor<70000x4096xf16>) -> tensor<70000x4096xf16> {
  %y = norm.rms_norm %x : (tensor<70000x4096xf16>) -> tensor<70000x4096xf16>
  return %y : tensor<70000x4096xf16>
}

// -----

// CHECK-LABEL: @one_long_row
// CHECK: func.func private
// CHECK: memref.alloc()
// CHECK: gpu.launch_func {{.*}}@measure blocks
// CHECK: gpu.launch_func {{.*}}@apply blocks
// CHECK: gpu.launch_func {{.*}}@report blocks
func.func @one_long_row(%x: tensor<1000001xf32>) -> (tensor<1000001xf32>, tensor<1xf32>) {
  %y, %v = norm.rms_norm %x : (tensor<1000001xf32>) -> (tensor<1000001xf32>, tensor<1xf32>)
  return %y, %v : tensor<1000001xf32>, tensor<1xf32>
}

// -----

// CHECK-LABEL: @dynamic_channels_last
// CHECK: scf.if
// CHECK: gpu.launch_func {{.*}}@map_vec4 blocks
// CHECK: } else {
// CHECK: gpu.launch_func {{.*}}@map blocks
func.func @dynamic_channels_last(%x: tensor<?x?xf32>, %m: tensor<?xf32>) -> tensor<?x?xf32> {
  %y = norm.batch_norm %x mean(%m) variance(%m)
      : (tensor<?x?xf32>, tensor<?xf32>, tensor<?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// -----

func.func @f64_parameter(%x: tensor<4x4xf32>, %g: tensor<4xf64>) -> tensor<4x4xf32> {
  // expected-error @below {{WebGPU has no f64}}
  %y = norm.layer_norm %x scale(%g) : (tensor<4x4xf32>, tensor<4xf64>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// -----

// CHECK-LABEL: @empty_rows
// CHECK-NOT: gpu.launch_func
func.func @empty_rows(%x: tensor<?x0xf32>) -> tensor<?x0xf32> {
  %y = norm.layer_norm %x : (tensor<?x0xf32>) -> tensor<?x0xf32>
  return %y : tensor<?x0xf32>
}

// -----

// The read of an operand stays with its call, where --cse can't move it before a write.
// CHECK-LABEL: @read_stays_with_call
// CHECK: scf.execute_region no_inline
// CHECK-NEXT: bufferization.to_buffer
// CHECK-NOT: }
// CHECK: func.call
func.func @read_stays_with_call(%x: tensor<8xf32>) -> tensor<8xf32> {
  %y = norm.rms_norm %x : (tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

// A software adapter hides a missing barrier. Every write of workgroup memory has one between it and
// the reads of other invocations, on either side.
// CHECK-LABEL: @barriers
// CHECK: gpu.func @normalize_vec4({{.*}}) workgroup(%[[SUMS:[^ ]*]] :
// CHECK: memref.store %{{.*}}, %[[SUMS]][
// CHECK-NEXT: gpu.barrier
// CHECK: scf.if
// CHECK: memref.store %{{.*}}, %[[SUMS]][
// CHECK-NEXT: }
// CHECK-NEXT: gpu.barrier
// CHECK: memref.load %[[SUMS]][
// CHECK-NEXT: gpu.barrier
// CHECK: memref.store %{{.*}}, %[[SUMS]][
func.func @barriers(%x: tensor<8x1024xf32>) -> tensor<8x1024xf32> {
  %y = norm.layer_norm %x : (tensor<8x1024xf32>) -> tensor<8x1024xf32>
  return %y : tensor<8x1024xf32>
}

// -----

// WebGPU may ignore a store past the end, or turn it into one within the buffer.
// CHECK-LABEL: @past_the_end
// CHECK: gpu.func @map(
// CHECK: %[[IN_RANGE:.*]] = arith.cmpi ult, %{{.*}}, %c301
// CHECK-NEXT: scf.if %[[IN_RANGE]] {
// CHECK-NOT: }
// CHECK: memref.store
func.func @past_the_end(%x: tensor<301xf32>) -> tensor<301xf32> {
  %y = norm.scale_shift %x {activation = "relu"} : (tensor<301xf32>) -> tensor<301xf32>
  return %y : tensor<301xf32>
}
