// RUN: norm-translate --mlir-to-wgsl %s -o %t.wgsl --manifest %t.json
// RUN: %python -m json.tool %t.json > /dev/null
// RUN: FileCheck %s < %t.json
// The pass's own output translates too.
// RUN: norm-opt %s --convert-norm-to-gpu | norm-translate --mlir-to-wgsl - -o %t.wgsl --manifest - \
// RUN:   | FileCheck %s

// CHECK: "version": 1
// CHECK: "name": "\"\\\u000a\u003c\ufffdé"
// CHECK: {"type": "f16", "shape": [null, 2, 3]}
// CHECK: "results"
// CHECK-NEXT: {"type": "f16", "buffer": 0, "shapeSteps": [{{[0-9]+}}, {{[0-9]+}}]},
// CHECK-NEXT: {"type": "f16", "buffer": 1,
// CHECK: ["size", 0, 0]
// CHECK: "checks"
// CHECK-NEXT: "message": "a cast or reshape gives an axis a static size that it doesn't have"
// CHECK: {"kind": "constant", "type": "f16", "bytesStep": {{[0-9]+}}, "data": "ADwAQA=="}
// CHECK: "dispatches": []
func.func @"\22\\\0A<\FFé"(%x: tensor<?x2x3xf16>) -> (tensor<5x6xf16>, tensor<2xf16>) {
  %unread = arith.constant dense<7> : tensor<i64>
  %constant = arith.constant dense<[1.0, 2.0]> : tensor<2xf16>
  %rows = tensor.collapse_shape %x [[0], [1, 2]] : tensor<?x2x3xf16> into tensor<?x6xf16>
  %five = tensor.cast %rows : tensor<?x6xf16> to tensor<5x6xf16>
  return %five, %constant : tensor<5x6xf16>, tensor<2xf16>
}

// Both norms share a kernel, and what passes between them is scratch.
// CHECK-LABEL: "name": "chain"
// CHECK: "kind": "argument"
// CHECK-NEXT: "kind": "scratch"
// CHECK-NEXT: "kind": "result"
// CHECK: "entryPoint": "[[KERNEL:[a-z0-9_]+]]"
// CHECK: "bindings": [{"buffer": 0, "access": "read"}, {"buffer": 1, "access": "write"}]
// CHECK: "entryPoint": "[[KERNEL]]"
// CHECK: "bindings": [{"buffer": 1, "access": "read"}, {"buffer": 2, "access": "write"}]
func.func @chain(%x: tensor<8x64xf32>) -> tensor<8x64xf32> {
  %once = norm.layer_norm %x : (tensor<8x64xf32>) -> tensor<8x64xf32>
  %twice = norm.layer_norm %once : (tensor<8x64xf32>) -> tensor<8x64xf32>
  return %twice : tensor<8x64xf32>
}

// A block that can't be reached plays no part.
// CHECK-LABEL: "name": "unreachable"
// CHECK: "buffer": 0, "shapeSteps"
func.func @unreachable(%x: tensor<?xf32>, %other: tensor<?xf32>) -> tensor<?xf32> {
  return %x : tensor<?xf32>
^unreachable:
  return %other : tensor<?xf32>
}
