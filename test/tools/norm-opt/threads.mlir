// Nested passes are cloned, with their options, and run on several threads.
// DEFINE: %{pipeline} = builtin.module(func.func(norm-decompose{keep=rms_norm},canonicalize))
// RUN: norm-opt %s --pass-pipeline='%{pipeline}' -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: norm-opt %s --pass-pipeline='%{pipeline}' --mlir-disable-threading | diff %t.mlir -

// RUN: norm-opt %s --pass-pipeline='%{pipeline}' --dump-pass-pipeline 2>&1 \
// RUN:   | FileCheck %s --check-prefix PIPELINE
// PIPELINE: norm-decompose{keep=rms_norm}

!x = tensor<2x4x8xf32>

// CHECK-LABEL: @first
// CHECK: norm.layer_norm
// CHECK: norm.rms_norm
func.func @first(%x: !x) -> !x {
  %0 = norm.group_norm %x {num_groups = 2} : (!x) -> !x
  %1 = norm.rms_norm %0 : (!x) -> !x
  return %1 : !x
}

// CHECK-LABEL: @second
// CHECK: norm.rms_norm
// CHECK: norm.layer_norm
func.func @second(%x: !x) -> !x {
  %0 = norm.rms_norm %x : (!x) -> !x
  %1 = norm.instance_norm %0 : (!x) -> !x
  return %1 : !x
}
