// RUN: norm-opt %s --split-input-file --convert-norm-to-gpu --verify-diagnostics | FileCheck %s
// RUN: echo | not norm-opt --convert-norm-to-gpu=target=amd 2>&1 | FileCheck %s --check-prefix=TARGET
// TARGET: error: target must be webgpu, webgpu-subgroups or nvidia, not 'amd'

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
// CHECK: gpu.func @normalize_vec8({{.*}}) workgroup(
// CHECK: vector.load {{.*}} vector<8xf16>
// CHECK: gpu.barrier
func.func @past_one_grid_dimension(%x: tensor<70000x8192xf16>) -> tensor<70000x8192xf16> {
  %y = norm.rms_norm %x : (tensor<70000x8192xf16>) -> tensor<70000x8192xf16>
  return %y : tensor<70000x8192xf16>
}

// -----

// CHECK-LABEL: @one_long_row
// CHECK: func.func private
// CHECK: memref.alloc()
// CHECK: gpu.launch_func {{.*}}@measure blocks
// CHECK: gpu.launch_func {{.*}}@measure_merge blocks
// CHECK: gpu.launch_func {{.*}}@apply blocks
func.func @one_long_row(%x: tensor<1000001xf32>) -> (tensor<1000001xf32>, tensor<1xf32>) {
  %y, %v = norm.rms_norm %x : (tensor<1000001xf32>) -> (tensor<1000001xf32>, tensor<1xf32>)
  return %y, %v : tensor<1000001xf32>, tensor<1xf32>
}

// -----

// CHECK-LABEL: @dynamic_channels_last
// CHECK: scf.if
// CHECK: gpu.launch_func {{.*}}@apply_vec4 blocks
// CHECK: } else {
// CHECK: gpu.launch_func {{.*}}@apply blocks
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
