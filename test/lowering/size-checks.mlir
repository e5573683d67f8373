// RUN: norm-opt %s --convert-norm-to-linalg | FileCheck %s
// RUN: norm-opt %s --convert-norm-to-affine | FileCheck %s

// CHECK-LABEL: func.func @static_sizes
// CHECK-NOT: cf.assert
func.func @static_sizes(%x: tensor<?x8xf32>, %g: tensor<8xf32>) -> tensor<?x8xf32> {
  %y = norm.layer_norm %x scale(%g) : (tensor<?x8xf32>, tensor<8xf32>) -> tensor<?x8xf32>
  return %y : tensor<?x8xf32>
}

// CHECK-LABEL: func.func @dynamic_parameter
// CHECK: cf.assert {{.*}}scale
func.func @dynamic_parameter(%x: tensor<2x8xf32>, %g: tensor<?xf32>) -> tensor<2x8xf32> {
  %y = norm.layer_norm %x scale(%g) : (tensor<2x8xf32>, tensor<?xf32>) -> tensor<2x8xf32>
  return %y : tensor<2x8xf32>
}

// CHECK-LABEL: func.func @dynamic_input
// CHECK: cf.assert {{.*}}bias
func.func @dynamic_input(%x: tensor<2x?xf32>, %b: tensor<8xf32>) -> tensor<2x?xf32> {
  %y = norm.rms_norm %x bias(%b) : (tensor<2x?xf32>, tensor<8xf32>) -> tensor<2x?xf32>
  return %y : tensor<2x?xf32>
}

// CHECK-LABEL: func.func @dynamic_channels
// CHECK: cf.assert {{.*}}groups
func.func @dynamic_channels(%x: tensor<2x?xf32>) -> tensor<2x?xf32> {
  %y = norm.group_norm %x {num_groups = 4} : (tensor<2x?xf32>) -> tensor<2x?xf32>
  return %y : tensor<2x?xf32>
}
