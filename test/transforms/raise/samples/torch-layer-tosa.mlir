// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt}}'

// CHECK: %[[Y:.*]] = norm.layer_norm %arg0 scale(%arg1) bias(%arg2)
// CHECK-SAME: {axes = array<i64: 2>, epsilon = 9.99999974E-6 : f32}
// CHECK: return %[[Y]]

module {
  func.func @main(%arg0: tensor<2x3x8xf32>, %arg1: tensor<8xf32>, %arg2: tensor<8xf32>) -> tensor<2x3x8xf32> {
    %0 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %1 = tosa.const_shape  {values = dense<[1, 1, 8]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %2 = "tosa.const"() <{values = dense<1.250000e-01> : tensor<1x1x1xf64>}> : () -> tensor<1x1x1xf64>
    %3 = "tosa.const"() <{values = dense<1.250000e-01> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
    %4 = "tosa.const"() <{values = dense<9.99999974E-6> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
    %5 = tosa.cast %arg0 : (tensor<2x3x8xf32>) -> tensor<2x3x8xf64>
    %6 = tosa.reduce_sum %5 {axis = 2 : i32} : (tensor<2x3x8xf64>) -> tensor<2x3x1xf64>
    %7 = tosa.mul %6, %2, %0 : (tensor<2x3x1xf64>, tensor<1x1x1xf64>, tensor<1xi8>) -> tensor<2x3x1xf64>
    %8 = tosa.sub %5, %7 : (tensor<2x3x8xf64>, tensor<2x3x1xf64>) -> tensor<2x3x8xf64>
    %9 = tosa.mul %8, %8, %0 : (tensor<2x3x8xf64>, tensor<2x3x8xf64>, tensor<1xi8>) -> tensor<2x3x8xf64>
    %10 = tosa.reduce_sum %9 {axis = 2 : i32} : (tensor<2x3x8xf64>) -> tensor<2x3x1xf64>
    %11 = tosa.mul %10, %2, %0 : (tensor<2x3x1xf64>, tensor<1x1x1xf64>, tensor<1xi8>) -> tensor<2x3x1xf64>
    %12 = tosa.cast %11 : (tensor<2x3x1xf64>) -> tensor<2x3x1xf32>
    %13 = tosa.reduce_sum %arg0 {axis = 2 : i32} : (tensor<2x3x8xf32>) -> tensor<2x3x1xf32>
    %14 = tosa.mul %13, %3, %0 : (tensor<2x3x1xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<2x3x1xf32>
    %15 = tosa.add %12, %4 : (tensor<2x3x1xf32>, tensor<1x1x1xf32>) -> tensor<2x3x1xf32>
    %16 = tosa.rsqrt %15 : (tensor<2x3x1xf32>) -> tensor<2x3x1xf32>
    %17 = tosa.sub %arg0, %14 : (tensor<2x3x8xf32>, tensor<2x3x1xf32>) -> tensor<2x3x8xf32>
    %18 = tosa.mul %17, %16, %0 : (tensor<2x3x8xf32>, tensor<2x3x1xf32>, tensor<1xi8>) -> tensor<2x3x8xf32>
    %19 = tosa.reshape %arg1, %1 : (tensor<8xf32>, !tosa.shape<3>) -> tensor<1x1x8xf32>
    %20 = tosa.mul %18, %19, %0 : (tensor<2x3x8xf32>, tensor<1x1x8xf32>, tensor<1xi8>) -> tensor<2x3x8xf32>
    %21 = tosa.reshape %arg2, %1 : (tensor<8xf32>, !tosa.shape<3>) -> tensor<1x1x8xf32>
    %22 = tosa.add %20, %21 : (tensor<2x3x8xf32>, tensor<1x1x8xf32>) -> tensor<2x3x8xf32>
    return %22 : tensor<2x3x8xf32>
  }
}
