// It has stock mlir-opt's translations and targets.
// RUN: norm-opt %s --gpu-module-to-binary=format=isa -o %t
// RUN: FileCheck %s < %t
// RUN: mlir-opt %s --gpu-module-to-binary=format=isa | FileCheck %s

// CHECK: gpu.binary @kernels
// CHECK-SAME: .target sm_80
// CHECK-SAME: .visible .entry store_thread_id
// CHECK-SAME: %tid.x
module attributes {gpu.container_module} {
  gpu.module @kernels [#nvvm.target<chip = "sm_80">] {
    llvm.func @store_thread_id(%out: !llvm.ptr) attributes {gpu.kernel, nvvm.kernel} {
      %id = nvvm.read.ptx.sreg.tid.x : i32
      llvm.store %id, %out : i32, !llvm.ptr
      llvm.return
    }
  }
}
