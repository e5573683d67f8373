// RUN: norm-opt %s --split-input-file --convert-norm-to-affine='threads=4 cpu=x86-64-v3 target=x86_64-linux-gnu' \
// RUN:   | FileCheck %s
// RUN: norm-opt %s --split-input-file --convert-norm-to-affine | FileCheck %s --check-prefix=SERIAL
// RUN: norm-opt %s --split-input-file --norm-to-llvm=threads=0 | FileCheck %s --check-prefix=OPENMP

// SERIAL-NOT: scf.parallel

// CHECK-LABEL: @small
// CHECK-NOT: scf.parallel
// OPENMP-LABEL: @small
// OPENMP-NOT: omp
func.func @small(%x: tensor<8x768xf32>) -> tensor<8x768xf32> {
  %y = norm.layer_norm %x : (tensor<8x768xf32>) -> tensor<8x768xf32>
  return %y : tensor<8x768xf32>
}

// -----

// CHECK-LABEL: @many_rows
// CHECK: func.func private
// CHECK-NOT: memref.alloc()
// CHECK: scf.parallel ({{.*}}) = (%c0) to (%c4)
// CHECK-NEXT: call @{{.*}}_worker
// OPENMP-LABEL: @many_rows
// OPENMP: llvm.call @omp_get_max_threads
// OPENMP: omp.parallel
func.func @many_rows(%x: tensor<512x768xf32>) -> tensor<512x768xf32> {
  %y = norm.layer_norm %x : (tensor<512x768xf32>) -> tensor<512x768xf32>
  return %y : tensor<512x768xf32>
}

// -----

// The scratch is three values for each of four parts, and there are two rounds.
// CHECK-LABEL: @one_row
// CHECK: func.func private
// CHECK: memref.alloc() {{.*}} memref<12xf32>
// CHECK: affine.for %{{.*}} = 0 to 2
// CHECK: scf.parallel
func.func @one_row(%x: tensor<1000000xf32>) -> tensor<1000000xf32> {
  %y = norm.layer_norm %x : (tensor<1000000xf32>) -> tensor<1000000xf32>
  return %y : tensor<1000000xf32>
}
