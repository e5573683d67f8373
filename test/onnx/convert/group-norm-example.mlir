// onnx-mlir's older output has per-group parameters under the plain name.
// DEFINE: %{convert} = norm-opt %s --allow-unregistered-dialect --convert-onnx-to-norm
// RUN: %{convert} | FileCheck %s
// RUN: %{convert} --norm-decompose -o %t.mlir
// RUN: FileCheck %s --check-prefix DECOMPOSED --implicit-check-not group_norm < %t.mlir
// RUN: norm-run %t.mlir --check

// The tools that run a program convert it unasked.
// RUN: norm-run %s --check
// RUN: norm-run %s --check --lowering linalg
// RUN: norm-compile %s -o %t.o
// RUN: llvm-nm %t.o | FileCheck %s --check-prefix SYMBOLS

// RUN: mlir-opt %s --allow-unregistered-dialect --load-dialect-plugin=%plugin \
// RUN:   --load-pass-plugin=%plugin --pass-pipeline='builtin.module(convert-onnx-to-norm)' \
// RUN:   | FileCheck %s

// CHECK: %[[Y:.*]] = norm.group_norm %arg0 scale(%arg1) bias(%arg2)
// CHECK-SAME: {epsilon = 0.00999999977{{.*}}, num_groups = 2 : i64}
// CHECK-NEXT: return %[[Y]]

// DECOMPOSED: norm.layer_norm {{.*}} -> tensor<3x2x2x6x8x16xf32>

// SYMBOLS: T _mlir_ciface_main
func.func @main(%x: tensor<3x4x6x8x16xf32>, %scale: tensor<2xf32>, %bias: tensor<2xf32>) -> tensor<3x4x6x8x16xf32> {
  %0 = "onnx.GroupNormalization"(%x, %scale, %bias) {epsilon = 0.00999999977 : f32, num_groups = 2 : si64} : (tensor<3x4x6x8x16xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<3x4x6x8x16xf32>
  return %0 : tensor<3x4x6x8x16xf32>
}
