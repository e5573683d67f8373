// RUN: norm-opt %s --convert-norm-to-affine='dense-arguments target=x86_64-linux-gnu cpu=x86-64-v3' \
// RUN:   | %python %S/Inputs/fast_path.py \
// RUN:   | FileCheck %s --implicit-check-not math.exp --implicit-check-not math.erf

// What only the speed would show: a lost pipeline, a useless prefetch, or a call of libm.

// Only the first row is summed on its own, and one that follows the slow path.
// CHECK: affine.for %[[ROW:.*]] = 0 to 2048 iter_args(%[[IS_SUMMED:.*]] = %false)
// CHECK-NEXT: %[[THIS_X:.*]] = arith.muli %[[ROW]], %c1024
// CHECK: %[[IS_FRESH:.*]] = arith.cmpi eq, %[[IS_SUMMED]], %false
// CHECK-NEXT: scf.if %[[IS_FRESH]] {

// CHECK: math.sqrt
// CHECK: %[[FOLLOWING:.*]] = arith.addi %[[ROW]], %c1
// CHECK: %[[NEXT_ROW:.*]] = arith.select %{{.*}}, %[[FOLLOWING]], %[[ROW]]
// CHECK-NEXT: arith.muli %[[NEXT_ROW]], %c1024

// The loop that writes a row sums the next, and prefetches both 2 KiB ahead. The long formula
// of the activation gets four vectors as one.
// CHECK: affine.for %[[I:[^ ]*]] = 0 to 1024 step 32 iter_args(%[[SUM:[^ ]*]] =
// CHECK: %[[AHEAD:.*]] = arith.addi %[[NEXT:.*]], %c512
// CHECK-NEXT: %[[AT:.*]] = arith.addi %[[AHEAD]], %[[I]]
// CHECK-NEXT: memref.prefetch %arg0[%[[AT]]], read
// CHECK: %[[AHEAD:.*]] = arith.addi %{{.*}}, %c512
// CHECK-NEXT: %[[AT:.*]] = arith.addi %[[AHEAD]], %[[I]]
// CHECK-NEXT: memref.prefetch %arg1[%[[AT]]], write
// CHECK: %[[AT:.*]] = arith.addi %[[NEXT]], %[[I]]
// CHECK-NEXT: %[[X:.*]] = vector.load %arg0[%[[AT]]]{{.*}} vector<32xf32>
// CHECK-NEXT: %[[PIECE:.*]] = vector.shuffle %[[X]], %[[X]] [0, 1, 2, 3, 4, 5, 6, 7]
// CHECK-NEXT: vector.fma %[[PIECE]], %[[PIECE]], %[[SUM]]
// CHECK-COUNT-3: vector.fma
// CHECK-NEXT: %[[AT:.*]] = arith.addi %[[THIS_X]], %[[I]]
// CHECK-NEXT: vector.load %arg0[%[[AT]]]
// CHECK: vector.store %{{.*}}, %arg1[
// CHECK: scf.yield %true
func.func @rows(%x: tensor<2048x1024xf32>) -> tensor<2048x1024xf32> {
  %y = norm.rms_norm %x {activation = "gelu"} : (tensor<2048x1024xf32>) -> tensor<2048x1024xf32>
  return %y : tensor<2048x1024xf32>
}
