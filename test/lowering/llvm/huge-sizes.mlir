// RUN: norm-opt %s --norm-expand-copies | FileCheck %s

// The count of elements would wrap around to 0, and an empty copy is expanded.
// CHECK-LABEL: @count_overflows
// CHECK-NEXT: memref.copy
!huge = memref<4294967296x4294967296xf32>
func.func @count_overflows(%a: !huge, %b: !huge) {
  memref.copy %a, %b : !huge to !huge
  return
}
