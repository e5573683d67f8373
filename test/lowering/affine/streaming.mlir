// RUN: norm-opt %s --split-input-file --convert-norm-to-affine='cpu=x86-64-v3 target=x86_64-linux-gnu' \
// RUN:   | FileCheck %s
// RUN: norm-opt %s --split-input-file --convert-norm-to-affine=target=aarch64-linux-gnu \
// RUN:   | FileCheck %s --check-prefix=NEVER
// RUN: norm-opt %s --split-input-file --convert-norm-to-affine='cpu=cascadelake target=x86_64-linux-gnu' \
// RUN:   | FileCheck %s --check-prefix=NEVER
// RUN: norm-opt %s --split-input-file --convert-norm-to-affine='cpu=znver5 target=x86_64-linux-gnu' \
// RUN:   | FileCheck %s --check-prefix=SOONER

// NEVER-NOT: {{sfence|nontemporal}}
// SOONER-LABEL: @within_the_cache
// SOONER: nontemporal = true

// CHECK-LABEL: @past_the_cache
// CHECK: memref.prefetch
// CHECK: vector.store {{.*}}nontemporal = true
// CHECK: "sfence"
func.func @past_the_cache(%x: tensor<4096x4096xf32>) -> tensor<4096x4096xf32> {
  %y = norm.rms_norm %x : (tensor<4096x4096xf32>) -> tensor<4096x4096xf32>
  return %y : tensor<4096x4096xf32>
}

// -----

// The next op will want this output in the cache.
// CHECK-LABEL: @within_the_cache
// CHECK-NOT: nontemporal
func.func @within_the_cache(%x: tensor<512x4096xf32>) -> tensor<512x4096xf32> {
  %y = norm.rms_norm %x : (tensor<512x4096xf32>) -> tensor<512x4096xf32>
  return %y : tensor<512x4096xf32>
}

// -----

// CHECK-LABEL: @unaligned_rows
// CHECK-NOT: nontemporal
func.func @unaligned_rows(%x: tensor<4096x4095xf32>) -> tensor<4096x4095xf32> {
  %y = norm.rms_norm %x : (tensor<4096x4095xf32>) -> tensor<4096x4095xf32>
  return %y : tensor<4096x4095xf32>
}
