// RUN: norm-opt %s --norm-raise | FileCheck %s

// The count is read from a tensor before the input, as canonicalization leaves it.
// CHECK-LABEL: @count_from_before_the_input
// CHECK: %[[X:.*]] = linalg.exp
// CHECK: norm.rms_norm %[[X]] {axes = array<i64: 1>
!x = tensor<?x?xf32>
!vector = tensor<?xf32>
func.func @count_from_before_the_input(%a: !x) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %a, %c0 : !x
  %columns = tensor.dim %a, %c1 : !x
  %large = tensor.empty(%rows, %columns) : !x
  %x = linalg.exp ins(%a : !x) outs(%large : !x) -> !x
  %integer = arith.index_cast %columns : index to i64
  %count = arith.sitofp %integer : i64 to f32
  %small = tensor.empty(%rows) : !vector
  %zeros = linalg.fill ins(%zero : f32) outs(%small : !vector) -> !vector
  %counts = linalg.fill ins(%count : f32) outs(%small : !vector) -> !vector
  %square = linalg.square ins(%x : !x) outs(%large : !x) -> !x
  %sum = linalg.reduce { arith.addf } ins(%square : !x) outs(%zeros : !vector) dimensions = [1]
  %mean = linalg.div ins(%sum, %counts : !vector, !vector) outs(%small : !vector) -> !vector
  %root = linalg.sqrt ins(%mean : !vector) outs(%small : !vector) -> !vector
  %wide = linalg.broadcast ins(%root : !vector) outs(%large : !x) dimensions = [1]
  %y = linalg.div ins(%x, %wide : !x, !x) outs(%large : !x) -> !x
  return %y : !x
}

// x.view(n, 2, -1), as torch-mlir writes it.
// CHECK-LABEL: @inferred_size
// CHECK: norm.rms_norm {{.*}} {axes = array<i64: 2>
!image = tensor<?x4x?xf32>
!groups = tensor<?x2x?xf32>
!sums = tensor<?x2xf32>
func.func @inferred_size(%a: !image) -> !groups {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %i0 = arith.constant 0 : i64
  %i1 = arith.constant 1 : i64
  %i2 = arith.constant 2 : i64
  %i4 = arith.constant 4 : i64
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %a, %c0 : !image
  %width = tensor.dim %a, %c2 : !image
  %n = arith.index_cast %rows : index to i64
  %w = arith.index_cast %width : index to i64
  %is_inferred = arith.cmpi slt, %n, %i0 : i64
  %given = arith.select %is_inferred, %i1, %n : i64
  %known = arith.muli %given, %i2 : i64
  %planes = arith.muli %n, %i4 : i64
  %total = arith.muli %planes, %w : i64
  %rest = arith.divsi %total, %known : i64
  %first = arith.select %is_inferred, %rest, %n : i64
  %shape = tensor.from_elements %first, %i2, %rest : tensor<3xi64>
  %x = tensor.reshape %a(%shape) : (!image, tensor<3xi64>) -> !groups
  %length = arith.index_cast %rest : i64 to index
  %count = arith.sitofp %rest : i64 to f32
  %large = tensor.empty(%rows, %length) : !groups
  %small = tensor.empty(%rows) : !sums
  %zeros = linalg.fill ins(%zero : f32) outs(%small : !sums) -> !sums
  %counts = linalg.fill ins(%count : f32) outs(%small : !sums) -> !sums
  %square = linalg.square ins(%x : !groups) outs(%large : !groups) -> !groups
  %sum = linalg.reduce { arith.addf } ins(%square : !groups) outs(%zeros : !sums) dimensions = [2]
  %mean = linalg.div ins(%sum, %counts : !sums, !sums) outs(%small : !sums) -> !sums
  %root = linalg.sqrt ins(%mean : !sums) outs(%small : !sums) -> !sums
  %wide = linalg.broadcast ins(%root : !sums) outs(%large : !groups) dimensions = [2]
  %y = linalg.div ins(%x, %wide : !groups, !groups) outs(%large : !groups) -> !groups
  return %y : !groups
}

// The same after an op whose sizes are computed, as a convolution's are.
// CHECK-LABEL: @computed_sizes
// CHECK: norm.rms_norm {{.*}} {axes = array<i64: 2>
func.func @computed_sizes(%b: !image) -> !groups {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %i0 = arith.constant 0 : i64
  %i1 = arith.constant 1 : i64
  %i2 = arith.constant 2 : i64
  %i4 = arith.constant 4 : i64
  %zero = arith.constant 0.0 : f32
  %c1 = arith.constant 1 : index
  %all_rows = tensor.dim %b, %c0 : !image
  %all_columns = tensor.dim %b, %c2 : !image
  %rows = arith.subi %all_rows, %c1 : index
  %width = arith.subi %all_columns, %c1 : index
  %n = arith.index_cast %rows : index to i64
  %w = arith.index_cast %width : index to i64
  %part = tensor.extract_slice %b[0, 0, 0] [%rows, 4, %width] [1, 1, 1] : !image to !image
  %empty = tensor.empty(%rows, %width) : !image
  %a = linalg.exp ins(%part : !image) outs(%empty : !image) -> !image
  %is_inferred = arith.cmpi slt, %n, %i0 : i64
  %given = arith.select %is_inferred, %i1, %n : i64
  %known = arith.muli %given, %i2 : i64
  %planes = arith.muli %n, %i4 : i64
  %total = arith.muli %planes, %w : i64
  %rest = arith.divsi %total, %known : i64
  %first = arith.select %is_inferred, %rest, %n : i64
  %shape = tensor.from_elements %first, %i2, %rest : tensor<3xi64>
  %x = tensor.reshape %a(%shape) : (!image, tensor<3xi64>) -> !groups
  %length = arith.index_cast %rest : i64 to index
  %count = arith.sitofp %rest : i64 to f32
  %large = tensor.empty(%rows, %length) : !groups
  %small = tensor.empty(%rows) : !sums
  %zeros = linalg.fill ins(%zero : f32) outs(%small : !sums) -> !sums
  %counts = linalg.fill ins(%count : f32) outs(%small : !sums) -> !sums
  %square = linalg.square ins(%x : !groups) outs(%large : !groups) -> !groups
  %sum = linalg.reduce { arith.addf } ins(%square : !groups) outs(%zeros : !sums) dimensions = [2]
  %mean = linalg.div ins(%sum, %counts : !sums, !sums) outs(%small : !sums) -> !sums
  %root = linalg.sqrt ins(%mean : !sums) outs(%small : !sums) -> !sums
  %wide = linalg.broadcast ins(%root : !sums) outs(%large : !groups) dimensions = [2]
  %y = linalg.div ins(%x, %wide : !groups, !groups) outs(%large : !groups) -> !groups
  return %y : !groups
}

// A splat is the same wherever it is read, so neither its cast nor its reshape need be followed.
// CHECK-LABEL: @count_behind_a_cast_and_a_reshape
// CHECK: norm.rms_norm %arg0 {axes = array<i64: 2>
func.func @count_behind_a_cast_and_a_reshape(%x: tensor<?x?x4xf32>) -> tensor<?x?x4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %fours = arith.constant dense<4.0> : tensor<3x3x1xf32>
  %loose = tensor.cast %fours : tensor<3x3x1xf32> to tensor<?x?x1xf32>
  %counts = tensor.collapse_shape %loose [[0], [1, 2]] : tensor<?x?x1xf32> into !x
  %rows = tensor.dim %x, %c0 : tensor<?x?x4xf32>
  %columns = tensor.dim %x, %c1 : tensor<?x?x4xf32>
  %small = tensor.empty(%rows, %columns) : !x
  %zeros = linalg.fill ins(%zero : f32) outs(%small : !x) -> !x
  %square = arith.mulf %x, %x : tensor<?x?x4xf32>
  %sum = linalg.reduce { arith.addf } ins(%square : tensor<?x?x4xf32>) outs(%zeros : !x) dimensions = [2]
  %mean = linalg.div ins(%sum, %counts : !x, !x) outs(%small : !x) -> !x
  %root = linalg.sqrt ins(%mean : !x) outs(%small : !x) -> !x
  %wide = linalg.broadcast ins(%root : !x) outs(%x : tensor<?x?x4xf32>) dimensions = [2]
  %y = arith.divf %x, %wide : tensor<?x?x4xf32>
  return %y : tensor<?x?x4xf32>
}
