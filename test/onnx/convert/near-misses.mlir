// What the pass cannot convert exactly, and is no norm, stays as it was.
// RUN: norm-opt %s --allow-unregistered-dialect -o %t.before
// RUN: norm-opt %s --allow-unregistered-dialect --convert-onnx-to-norm -o %t.after
// RUN: diff %t.before %t.after

!x = tensor<2x4xf32>
!row = tensor<4xf32>
!i = tensor<2xi64>

func.func @other_ops(%x: !x, %p: !row) -> !x {
  %0 = "onnx.LpNormalization"(%x) <{p = 1 : si64}> : (!x) -> !x
  %1 = "other.LayerNormalization"(%0, %p) : (!x, !row) -> !x
  %2 = "onnx.Custom"(%1, %p) {domain_name = "org.example", function_name = "LayerNormalization"} : (!x, !row) -> !x
  %3 = "onnx.Custom"(%2, %x, %p) {domain_name = "org.example", function_name = "SkipLayerNormalization"} : (!x, !x, !row) -> !x
  %4 = "onnx.Custom"(%3) {domain_name = "com.microsoft", function_name = "Relu"} : (!x) -> !x
  %5 = "onnx.Custom"(%4) : (!x) -> !x
  return %5 : !x
}

func.func @no_value_that_is_still_used(%x: !x) -> !x {
  %none = "onnx.NoValue"() {value} : () -> none
  %0 = "onnx.Dropout"(%x, %none, %none) : (!x, none, none) -> !x
  return %0 : !x
}

func.func @integer_arithmetic(%i: !i) -> !i {
  %0 = "onnx.Div"(%i, %i) : (!i, !i) -> !i
  return %0 : !i
}

func.func @unranked_neighbour(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "onnx.Relu"(%x) : (tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

func.func @not_constant(%x: !x, %i: !i) -> (tensor<?x?xf32>, tensor<?x?xf32>) {
  %0 = "onnx.ReduceMean"(%x, %i) : (!x, !i) -> tensor<?x?xf32>
  %1 = "onnx.ConstantOfShape"(%i) : (!i) -> tensor<?x?xf32>
  return %0, %1 : tensor<?x?xf32>, tensor<?x?xf32>
}

func.func @unknown_attribute(%x: !x) -> !x {
  %0 = "onnx.Relu"(%x) {alpha = 0.1 : f32} : (!x) -> !x
  return %0 : !x
}

func.func @shapes_that_disagree(%x: !x, %y: tensor<3xf32>) -> (!x, !x, !row) {
  %0 = "onnx.Add"(%x, %y) : (!x, tensor<3xf32>) -> !x
  %1 = "onnx.Sum"(%x, %x, %y) : (!x, !x, tensor<3xf32>) -> !x
  %2 = "onnx.Sqrt"(%x) : (!x) -> !row
  return %0, %1, %2 : !x, !x, !row
}

func.func @other_element_types(%x: !x) -> (tensor<2x4xf8E4M3FN>, tensor<2xui16>) {
  %0 = "onnx.Cast"(%x) {to = 17 : si64} : (!x) -> tensor<2x4xf8E4M3FN>
  %1 = "onnx.Constant"() {value = dense<1> : tensor<2xui16>} : () -> tensor<2xui16>
  return %0, %1 : tensor<2x4xf8E4M3FN>, tensor<2xui16>
}

func.func @reshapes_that_are_not_known(%x: !x, %d: tensor<?x1xf32>, %i: !i) -> (tensor<?x?xf32>, tensor<?xf32>, tensor<?x4xf32>) {
  %0 = "onnx.Reshape"(%x, %i) : (!x, !i) -> tensor<?x?xf32>
  %1 = "onnx.Squeeze"(%d) : (tensor<?x1xf32>) -> tensor<?xf32>
  %2 = "onnx.Gelu"(%0) {approximate = "sigmoid"} : (tensor<?x?xf32>) -> tensor<?x4xf32>
  return %0, %1, %2 : tensor<?x?xf32>, tensor<?xf32>, tensor<?x4xf32>
}
