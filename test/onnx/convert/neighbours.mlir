// DEFINE: %{convert} = norm-opt %s --allow-unregistered-dialect --convert-onnx-to-norm
// RUN: %{convert} --mlir-print-local-scope | FileCheck %s --implicit-check-not '"onnx.'
// RUN: %{convert} --norm-optimize | FileCheck %s --check-prefix OPTIMIZED

!x = tensor<2x4xf32>
!s = tensor<2x1xf32>
!row = tensor<4xf32>

// CHECK-LABEL: @spelled_out
// CHECK: "reduction"
// CHECK: arith.subf
// CHECK: math.powf
// CHECK: "reduction"
// CHECK: math.sqrt
// OPTIMIZED-LABEL: @spelled_out
// OPTIMIZED: %[[Y:.*]] = norm.layer_norm %arg0 scale(%arg1) {{.*}}epsilon = 2.500000e-01
// OPTIMIZED-NEXT: return %[[Y]]
func.func @spelled_out(%x: !x, %scale: !row) -> !x {
  %two = "onnx.Constant"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %epsilon = "onnx.Constant"() {value_float = 0.25 : f32} : () -> tensor<f32>
  %axes = "onnx.Constant"() {value_ints = [-1]} : () -> tensor<1xi64>
  %mean = "onnx.ReduceMean"(%x) {axes = [-1]} : (!x) -> !s
  %centered = "onnx.Sub"(%x, %mean) : (!x, !s) -> !x
  %squares = "onnx.Pow"(%centered, %two) : (!x, tensor<f32>) -> !x
  %variance = "onnx.ReduceMean"(%squares, %axes) : (!x, tensor<1xi64>) -> !s
  %sum = "onnx.Add"(%variance, %epsilon) : (!s, tensor<f32>) -> !s
  %root = "onnx.Sqrt"(%sum) : (!s) -> !s
  %normal = "onnx.Div"(%centered, %root) : (!x, !s) -> !x
  %y = "onnx.Mul"(%normal, %scale) : (!x, !row) -> !x
  return %y : !x
}

// CHECK-LABEL: @fusible
// CHECK: norm.layer_norm
// CHECK: arith.addf
// OPTIMIZED-LABEL: @fusible
// OPTIMIZED-NEXT: %[[Y:.*]] = norm.layer_norm %arg0 scale(%arg1) residual(%arg2) {activation = "relu"
// OPTIMIZED-NEXT: return %[[Y]]
func.func @fusible(%x: !x, %scale: !row, %z: !x) -> !x {
  %0 = "onnx.LayerNormalization"(%x, %scale) : (!x, !row) -> !x
  %1 = "onnx.Identity"(%0) : (!x) -> !x
  %2 = "onnx.Sum"(%1, %z) : (!x, !x) -> !x
  %3 = "onnx.Relu"(%2) : (!x) -> !x
  return %3 : !x
}

// CHECK-LABEL: @half_is_computed_in_f32
// CHECK: math.exp {{.*}} : f32
// CHECK: arith.truncf
// CHECK: arith.divf {{.*}} : f32
func.func @half_is_computed_in_f32(%x: tensor<4xf16>) -> tensor<4xf16> {
  %0 = "onnx.Sigmoid"(%x) : (tensor<4xf16>) -> tensor<4xf16>
  %1 = "onnx.Reciprocal"(%0) : (tensor<4xf16>) -> tensor<4xf16>
  return %1 : tensor<4xf16>
}

// CHECK-LABEL: @constant_of_shape
// CHECK: %[[C:.*]] = arith.constant dense<5.000000e-01> : tensor<2x4xf32>
// CHECK: return %[[C]]
func.func @constant_of_shape() -> !x {
  %shape = "onnx.Constant"() {value = dense<[2, 4]> : tensor<2xi64>} : () -> tensor<2xi64>
  %0 = "onnx.ConstantOfShape"(%shape) {value = dense<0.5> : tensor<1xf32>} : (tensor<2xi64>) -> !x
  return %0 : !x
}

// CHECK-LABEL: @broadcast_axis_before_opset_7
// CHECK: indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>,
func.func @broadcast_axis_before_opset_7(%x: tensor<4x4xf32>, %y: !row) -> tensor<4x4xf32> {
  %0 = "onnx.Add"(%x, %y) {onnx.opset = 6 : si64, broadcast = 1 : si64, axis = 0 : si64} : (tensor<4x4xf32>, !row) -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}

// CHECK-LABEL: @dynamic_size_may_be_1
// CHECK: cf.assert {{.*}}must be equal or 1
// CHECK: %[[FULL:.*]] = scf.if
// CHECK-NEXT: scf.yield %arg0
// CHECK: linalg.generic {{.*}} ins(%[[FULL]], %arg1 :
// CHECK-NOT: scf.if
// CHECK: return
func.func @dynamic_size_may_be_1(%x: tensor<?xf32>, %y: !row) -> !row {
  %0 = "onnx.Mul"(%x, %y) : (tensor<?xf32>, !row) -> !row
  return %0 : !row
}

// CHECK-LABEL: @sizes_of_one_origin
// CHECK-NOT: {{scf.if|cf.assert}}
// CHECK: return
func.func @sizes_of_one_origin(%x: tensor<?x4xf32>, %scale: !row) -> tensor<?x4xf32> {
  %0 = "onnx.LayerNormalization"(%x, %scale) : (tensor<?x4xf32>, !row) -> tensor<?x4xf32>
  %1 = "onnx.Neg"(%0) : (tensor<?x4xf32>) -> tensor<?x4xf32>
  %2 = "onnx.Add"(%1, %x) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  return %2 : tensor<?x4xf32>
}

// CHECK-LABEL: @attributes_of_another_mode
// CHECK: norm.layer_norm
// CHECK-COUNT-2: norm.batch_norm
// CHECK: arith.addf
func.func @attributes_of_another_mode(%x: !x, %p: !row) -> !x {
  %0 = "onnx.LayerNormalization"(%x, %p) {stash_type = 0 : si64} : (!x, !row) -> !x
  %1 = "onnx.BatchNormalization"(%0, %p, %p, %p, %p) {momentum = 0x7FC00000 : f32} : (!x, !row, !row, !row, !row) -> !x
  %2 = "onnx.BatchNormalization"(%1, %p, %p, %p, %p) {momentum = 1.5 : f32, training_mode = 1 : si64} : (!x, !row, !row, !row, !row) -> !x
  %3 = "onnx.Add"(%2, %x) {onnx.opset = 6 : si64, broadcast = 0 : si64, axis = 1 : si64} : (!x, !x) -> !x
  return %3 : !x
}

// The f64 sum of a half type is still seen as a mean.
// CHECK-LABEL: @half_mean
// CHECK: arith.addf {{.*}} : f64
// OPTIMIZED-LABEL: @half_mean
// OPTIMIZED: norm.rms_norm %arg0
func.func @half_mean(%x: tensor<2x?xf16>) -> tensor<2x?xf16> {
  %squares = "onnx.Mul"(%x, %x) : (tensor<2x?xf16>, tensor<2x?xf16>) -> tensor<2x?xf16>
  %mean = "onnx.ReduceMean"(%squares) {axes = [-1]} : (tensor<2x?xf16>) -> tensor<2x1xf16>
  %root = "onnx.Sqrt"(%mean) : (tensor<2x1xf16>) -> tensor<2x1xf16>
  %y = "onnx.Div"(%x, %root) : (tensor<2x?xf16>, tensor<2x1xf16>) -> tensor<2x?xf16>
  return %y : tensor<2x?xf16>
}
