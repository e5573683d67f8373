// RUN: norm-opt %s --convert-norm-to-linalg | FileCheck %s --check-prefix LINALG
// RUN: norm-opt %s --convert-norm-to-linalg --norm-raise | FileCheck %s

// The skip is added once, and that tensor is the returned sum.
// LINALG: %[[SUM:.*]] = linalg.generic {{.*}} ins(%arg0, %arg1 :
// LINALG-NOT: %arg{{[01][, ]}}
// LINALG: return %{{.*}}, %[[SUM]] :

// Raising can't follow the guard against overflow, and leaves the ops as they are.
// CHECK-NOT: norm.rms_norm
// CHECK: math.sqrt
// CHECK-NOT: norm.rms_norm
!x = tensor<2x8xf32>
func.func @with_skip(%x: !x, %skip: !x) -> (!x, !x) {
  %y, %sum = norm.rms_norm %x skip(%skip) {return_sum = true} : (!x, !x) -> (!x, !x)
  return %y, %sum : !x, !x
}
