// RUN: not norm-run %S/Inputs/layer.mlir --shape 2x3 --shape 4 2>&1 | FileCheck %s --check-prefix=SCALE
// SCALE: layer.mlir:2:8: error: axis 0 of norm.layer_norm's scale has size 4 (axis 0 of argument 1), but must match axis 1 of its input, which is 3 (axis 1 of argument 0)

// RUN: not norm-run %s --function groups --shape 2x7 2>&1 | FileCheck %s --check-prefix=GROUPS
// GROUPS: error: axis 1 of norm.group_norm's input has size 7 {{.*}}, but must be a multiple of num_groups, which is 3
// RUN: norm-run %s --function groups | FileCheck %s --check-prefix=CHOSEN
// CHOSEN: result 0: 8x24xf32
func.func @groups(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = norm.group_norm %x {num_groups = 3} : (tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// Sizes are followed through calls, reshapes and other ops.
// RUN: norm-run %s --function reshaped --shape 2x3x4 --check | FileCheck %s --check-prefix=RESHAPED
// RESHAPED: result 0: 6x4xf32
// RESHAPED: result 1: 12x4xf32
// RESHAPED: result 2: 3x4xf32
// RUN: not norm-run %s --function reshaped --shape 2x3x4 --shape 5x4 2>&1 | FileCheck %s --check-prefix=LINALG
// LINALG: error: axis 0 of linalg.add's operand 1 has size 5 (axis 0 of argument 1), but must match axis 0 of its operand 0, which is 6
func.func private @rms(%x: tensor<?x?x4xf32>) -> tensor<?x?x4xf32> {
  %y = norm.rms_norm %x : (tensor<?x?x4xf32>) -> tensor<?x?x4xf32>
  return %y : tensor<?x?x4xf32>
}
func.func @reshaped(%x: tensor<?x?x4xf32>, %other: tensor<?x4xf32>)
    -> (tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>) {
  %y = call @rms(%x) : (tensor<?x?x4xf32>) -> tensor<?x?x4xf32>
  %rows = tensor.collapse_shape %y [[0, 1], [2]] : tensor<?x?x4xf32> into tensor<?x4xf32>
  %sum = linalg.add ins(%rows, %other : tensor<?x4xf32>, tensor<?x4xf32>)
                    outs(%rows : tensor<?x4xf32>) -> tensor<?x4xf32>
  %twice = tensor.concat dim(0) %sum, %rows : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  %zero = arith.constant 0 : index
  %count = tensor.dim %sum, %zero : tensor<?x4xf32>
  %half = affine.apply affine_map<()[n] -> (n ceildiv 2)>()[%count]
  %even = tensor.extract_slice %sum[0, 0] [%half, 4] [2, 1] : tensor<?x4xf32> to tensor<?x4xf32>
  return %sum, %twice, %even : tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>
}

// RUN: norm-run %s --function tosa --shape 1x4 --shape 5x4 | FileCheck %s --check-prefix=TOSA
// TOSA: result 0: 5x4xf32
func.func @tosa(%a: tensor<?x4xf32>, %b: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %sum = tosa.add %a, %b : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  %y = norm.layer_norm %sum : (tensor<?x4xf32>) -> tensor<?x4xf32>
  return %y : tensor<?x4xf32>
}

// RUN: not norm-run %s --function asserted --shape 513 2>&1 | FileCheck %s --check-prefix=ASSERTED
// ASSERTED: error: the arguments' sizes fail an assertion: too many tokens
func.func @asserted(%tokens: tensor<?xi64>) {
  %zero = arith.constant 0 : index
  %most = arith.constant 512 : index
  %count = tensor.dim %tokens, %zero : tensor<?xi64>
  %fits = arith.cmpi sge, %most, %count : index
  cf.assert %fits, "too many tokens"
  return
}

// RUN: not norm-run %s --function from_data 2>&1 | FileCheck %s --check-prefix=DATA
// DATA: error: cannot tell from the arguments' sizes how large axis 0 of result 0 is
func.func @from_data(%count: tensor<index>) -> tensor<?xf32> {
  %size = tensor.extract %count[] : tensor<index>
  %y = tensor.empty(%size) : tensor<?xf32>
  return %y : tensor<?xf32>
}

// RUN: norm-run %s --function elementwise --shape 3x4 | FileCheck %s --check-prefix=ELEMENTWISE
// ELEMENTWISE: result 0: 3x4xf16
// RUN: not norm-run %s --function elementwise --shape 3x4 --shape 1x4 2>&1 | FileCheck %s --check-prefix=ADDF
// ADDF: error: axis 0 of arith.addf's operand 1 has size 1 (axis 0 of argument 1), but must match axis 0 of its operand 0, which is 3
func.func @elementwise(%x: tensor<?x4xf32>, %other: tensor<?x4xf32>) -> tensor<?x4xf16> {
  %y = norm.layer_norm %x : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %exp = math.exp %y : tensor<?x4xf32>
  %sum = arith.addf %exp, %other : tensor<?x4xf32>
  %half = arith.truncf %sum : tensor<?x4xf32> to tensor<?x4xf16>
  return %half : tensor<?x4xf16>
}

// RUN: norm-run %s --function split | FileCheck %s --check-prefix=SPLIT
// SPLIT: result 0: 8x3xf32
// RUN: not norm-run %s --function split --shape 5 2>&1 | FileCheck %s --check-prefix=UNEVEN
// UNEVEN: error: axis 0 of tensor.expand_shape's source has size 5 {{.*}}, but must be a multiple of what it is split by, which is 3
func.func @split(%x: tensor<?xf32>) -> tensor<?x3xf32> {
  %zero = arith.constant 0 : index
  %three = arith.constant 3 : index
  %count = tensor.dim %x, %zero : tensor<?xf32>
  %rows = arith.ceildivui %count, %three : index
  %y = tensor.expand_shape %x [[0, 1]] output_shape [%rows, 3] : tensor<?xf32> into tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}

// RUN: norm-run %s --function like --shape 3x2 --shape 6 | FileCheck %s --check-prefix=LIKE
// LIKE: result 0: 6xf32
// RUN: not norm-run %s --function like --shape 2x2 --shape 6 2>&1 | FileCheck %s --check-prefix=COUNT
// COUNT: error: the arguments' sizes fail an assertion: a reshape must keep the number of elements
func.func @like(%x: tensor<?x?xf32>, %model: tensor<?xf32>) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %count = tensor.dim %model, %zero : tensor<?xf32>
  %size = arith.index_cast %count : index to i64
  %shape = tensor.from_elements %size : tensor<1xi64>
  %y = tensor.reshape %x(%shape) : (tensor<?x?xf32>, tensor<1xi64>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// RUN: norm-run %s --function picked --shape 3 | FileCheck %s --check-prefix=PICKED
// PICKED: result 0: 3xf32
// RUN: not norm-run %s --function picked --shape 3 --shape 2 2>&1 | FileCheck %s --check-prefix=SELECT
// SELECT: error: axis 0 of arith.select's operand 2 has size 2
func.func @picked(%a: tensor<?xf32>, %b: tensor<?xf32>, %flag: i1) -> tensor<?xf32> {
  %y = arith.select %flag, %a, %b : tensor<?xf32>
  return %y : tensor<?xf32>
}

// Unsigned arithmetic on a value that has wrapped around.
// RUN: norm-run %s --function rounded_up --shape 3 | FileCheck %s --check-prefix=ROUNDED
// ROUNDED: result 0: 64xf32
func.func @rounded_up(%x: tensor<?xf32>) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %block = arith.constant 64 : index
  %filler = arith.constant 0.0 : f32
  %count = tensor.dim %x, %zero : tensor<?xf32>
  %negated = arith.subi %zero, %count : index
  %missing = arith.remui %negated, %block : index
  %y = tensor.pad %x low[0] high[%missing] {
  ^bb0(%i: index):
    tensor.yield %filler : f32
  } : tensor<?xf32> to tensor<?xf32>
  return %y : tensor<?xf32>
}

// No result's size follows from this choice.
// RUN: norm-run %s --function first_of_picked --shape 3 --shape 2
func.func @first_of_picked(%a: tensor<?xf32>, %b: tensor<?xf32>, %flag: i1) -> tensor<1xf32> {
  %either = arith.select %flag, %a, %b : tensor<?xf32>
  %y = tensor.extract_slice %either[0] [1] [1] : tensor<?xf32> to tensor<1xf32>
  return %y : tensor<1xf32>
}

// RUN: not norm-run %s --function picked_from_data 2>&1 | FileCheck %s --check-prefix=DATA
func.func @picked_from_data(%a: tensor<?xf32>, %size: index, %flag: i1) -> tensor<?xf32> {
  %b = tensor.empty(%size) : tensor<?xf32>
  %y = arith.select %flag, %a, %b : tensor<?xf32>
  return %y : tensor<?xf32>
}

// Tensors of one size need not hold the same values.
// RUN: norm-run %s --function distinct
func.func @distinct(%x: tensor<?xi64>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : i64
  %count = tensor.dim %x, %zero : tensor<?xi64>
  %ones = tensor.splat %one[%count] : tensor<?xi64>
  %more = arith.addi %x, %ones : tensor<?xi64>
  %less = arith.subi %x, %ones : tensor<?xi64>
  %a = tensor.extract %more[%zero] : tensor<?xi64>
  %b = tensor.extract %less[%zero] : tensor<?xi64>
  %differ = arith.cmpi ne, %a, %b : i64
  cf.assert %differ, "the same"
  return
}

// RUN: not norm-run %s --function stacked --shape 3x2 --shape 3x500 2>&1 | FileCheck %s --check-prefix=CONCAT
// CONCAT: error: axis 1 of tensor.concat's operand 1 has size 500 {{.*}}, but must match axis 1 of its operand 0, which is 2
func.func @stacked(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = tensor.concat dim(0) %a, %b : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// RUN: norm-run %s --function cached --shape 4 --shape 6
// RUN: norm-run %s --function cached --shape 0 --shape 0
// RUN: not norm-run %s --function cached --shape 4 --shape 5 2>&1 | FileCheck %s --check-prefix=SLICE
// RUN: not norm-run %s --function cached --shape 5 --shape 9 2>&1 | FileCheck %s --check-prefix=SLICE
// SLICE: error: the arguments' sizes fail an assertion: a slice must lie inside its tensor
func.func @cached(%x: tensor<?xf32>, %cache: tensor<?xf32>, %table: tensor<7xf32>) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %count = tensor.dim %x, %zero : tensor<?xf32>
  %even = tensor.extract_slice %table[0] [%count] [2] : tensor<7xf32> to tensor<?xf32>
  %y = tensor.insert_slice %even into %cache[2] [%count] [1] : tensor<?xf32> into tensor<?xf32>
  return %y : tensor<?xf32>
}

// RUN: norm-run %s --function fixed --shape 2 --shape 3 --shape 4 --shape 2
// RUN: not norm-run %s --function fixed --shape 2 --shape 4 2>&1 | FileCheck %s --check-prefix=JOINED
// JOINED: error: axis 0 of tensor.concat's result has size 6, but must match its type, which is 5
// RUN: not norm-run %s --function fixed --shape 3 --shape 2 2>&1 | FileCheck %s --check-prefix=NEGATIVE
// NEGATIVE: error: the arguments' sizes fail an assertion: a padding must not be negative
// RUN: not norm-run %s --function fixed --shape 2 --shape 3 --shape 9 2>&1 | FileCheck %s --check-prefix=UNRANKED
// UNRANKED: error: axis 0 of tensor.cast's source has size 9
// RUN: not norm-run %s --function fixed --shape 2 --shape 3 --shape 4 --shape 9 2>&1 | FileCheck %s --check-prefix=INSERTED
// INSERTED: error: axis 0 of tensor.insert_slice's source has size 9 {{.*}}, but must match the slice's size, which is 2
func.func @fixed(%a: tensor<?xf32>, %b: tensor<?xf32>, %c: tensor<?xf32>, %d: tensor<?xf32>, %m: tensor<2x2xf32>)
    -> (tensor<5xf32>, tensor<2xf32>, tensor<4xf32>, tensor<2x2xf32>) {
  %zero = arith.constant 0 : index
  %two = arith.constant 2 : index
  %filler = arith.constant 0.0 : f32
  %joined = tensor.concat dim(0) %a, %b : (tensor<?xf32>, tensor<?xf32>) -> tensor<5xf32>
  %count = tensor.dim %a, %zero : tensor<?xf32>
  %missing = arith.subi %two, %count : index
  %padded = tensor.pad %a low[0] high[%missing] {
  ^bb0(%i: index):
    tensor.yield %filler : f32
  } : tensor<?xf32> to tensor<2xf32>
  %any = tensor.cast %c : tensor<?xf32> to tensor<*xf32>
  %four = tensor.cast %any : tensor<*xf32> to tensor<4xf32>
  %row = tensor.insert_slice %d into %m[1, 0] [1, %count] [1, 1] : tensor<?xf32> into tensor<2x2xf32>
  return %joined, %padded, %four, %row : tensor<5xf32>, tensor<2xf32>, tensor<4xf32>, tensor<2x2xf32>
}
