// RUN: norm-opt %s --convert-norm-to-affine=dense-arguments -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: grep 'func.func private' %t.mlir | grep -v _worker | count 4

!x = tensor<16x100xf32>

// CHECK-LABEL: func.func @first
// CHECK: call @[[KERNEL:[^(]+]](
// CHECK: call @[[KERNEL]](
func.func @first(%x: !x) -> !x {
  %0 = norm.layer_norm %x : (!x) -> !x
  %1 = norm.layer_norm %0 : (!x) -> !x
  return %1 : !x
}

// CHECK-LABEL: func.func @same_in_other_words
// CHECK: call @[[KERNEL]](
func.func @same_in_other_words(%x: !x) -> !x {
  %y = norm.layer_norm %x {axes = array<i64: 1>, subtract_mean = true} : (!x) -> !x
  return %y : !x
}

// CHECK-LABEL: func.func @different
// CHECK-NOT: call @[[KERNEL]](
// CHECK: return
func.func @different(%x: !x) -> !x {
  %0 = norm.layer_norm %x {activation = "relu"} : (!x) -> !x
  %1 = norm.rms_norm %0 : (!x) -> !x
  return %1 : !x
}

// The first op's size is a constant, though its type doesn't say so. The kernel must serve both.
// CHECK-LABEL: func.func @constant_dynamic_size
// CHECK: call @[[DYNAMIC:[^(]+]]({{.*}} : (memref<?xf32>, memref<?xf32>, index)
// CHECK: call @[[DYNAMIC]](
func.func @constant_dynamic_size(%x: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %five = arith.constant 5 : index
  %empty = tensor.empty(%five) : tensor<?xf32>
  %0 = norm.rms_norm %empty : (tensor<?xf32>) -> tensor<?xf32>
  %1 = norm.rms_norm %x : (tensor<?xf32>) -> tensor<?xf32>
  return %0, %1 : tensor<?xf32>, tensor<?xf32>
}
