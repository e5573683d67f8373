// RUN: norm-opt %s --convert-norm-to-gpu | FileCheck %s --check-prefix=PLAIN --implicit-check-not=gpu.shuffle --implicit-check-not=gpu.subgroup
// RUN: norm-opt %s --convert-norm-to-gpu=target=webgpu-subgroups | FileCheck %s --check-prefix=SUBGROUPS
// RUN: norm-opt %s --convert-norm-to-gpu=target=nvidia | FileCheck %s --check-prefix=NVIDIA --implicit-check-not=memref.alloc( --implicit-check-not=arith.minui

// PLAIN: memref.alloc()
// PLAIN: arith.minui
// PLAIN: gpu.barrier

// SUBGROUPS: memref.alloc()
// SUBGROUPS: gpu.subgroup_size
// SUBGROUPS: gpu.shuffle xor

// NVIDIA-LABEL: @constant_scale
// NVIDIA: gpu.memcpy %[[COPY:[^,]*]], %{{.*}} : memref<8xf32>, memref<8xf32>
// NVIDIA: call {{.*}}%[[COPY]]
// NVIDIA-NEXT: gpu.dealloc %[[COPY]]
func.func @constant_scale(%x: tensor<2x8xf32>) -> tensor<2x8xf32> {
  %g = arith.constant dense<2.0> : tensor<8xf32>
  %y = norm.rms_norm %x scale(%g) : (tensor<2x8xf32>, tensor<8xf32>) -> tensor<2x8xf32>
  return %y : tensor<2x8xf32>
}

// The result and the scratch are device memory, and no integer op guards the order of the sums.
// NVIDIA-LABEL: @long_rows
// NVIDIA: gpu.alloc () : memref<2x1000000xf32>
// NVIDIA: func.func private @norm_kernel_2x1000000
// NVIDIA-COUNT-2: gpu.alloc
// NVIDIA-COUNT-2: gpu.dealloc
// NVIDIA: gpu.shuffle xor
func.func @long_rows(%x: tensor<2x1000000xf32>) -> tensor<2x1000000xf32> {
  %y = norm.layer_norm %x : (tensor<2x1000000xf32>) -> tensor<2x1000000xf32>
  return %y : tensor<2x1000000xf32>
}
