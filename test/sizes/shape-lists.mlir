// The shape that tensor.reshape takes may be a constant, or pass through i32.
!t = tensor<?x?xf32>
// CHECK: result 0: 2x3xf32

// RUN: norm-run %s --function constant --shape 6 | FileCheck %s
// RUN: not norm-run %s --function constant --shape 7 2>&1 | FileCheck %s --check-prefix=COUNT
// COUNT: a reshape must keep the number of elements
func.func @constant(%x: tensor<?xf32>) -> !t {
  %shape = arith.constant dense<[2, 3]> : tensor<2xindex>
  %y = tensor.reshape %x(%shape) : (tensor<?xf32>, tensor<2xindex>) -> !t
  return %y : !t
}

// RUN: norm-run %s --function narrow --shape 3x2 | FileCheck %s
func.func @narrow(%x: !t) -> !t {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %rows = tensor.dim %x, %zero : !t
  %columns = tensor.dim %x, %one : !t
  %old = tensor.from_elements %rows, %columns : tensor<2xindex>
  %first = tensor.extract %old[%one] : tensor<2xindex>
  %new = tensor.from_elements %first, %rows : tensor<2xindex>
  %shape = arith.index_cast %new : tensor<2xindex> to tensor<2xi32>
  %y = tensor.reshape %x(%shape) : (!t, tensor<2xi32>) -> !t
  return %y : !t
}
