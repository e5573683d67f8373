// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt}}'

// CHECK: %[[Y:.*]] = norm.layer_norm %arg0 scale(%arg1) bias(%arg2)
// CHECK-SAME: {axes = array<i64: 2>, epsilon = 9.99999974E-6 : f32}
// CHECK: return %[[Y]]

module {
  func.func @main(%arg0: tensor<2x3x8xf16>, %arg1: tensor<8xf16>, %arg2: tensor<8xf16>) -> tensor<2x3x8xf16> {
    %0 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %1 = tosa.const_shape  {values = dense<[1, 1, 8]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %2 = "tosa.const"() <{values = dense<1.250000e-01> : tensor<1x1x1xf64>}> : () -> tensor<1x1x1xf64>
    %3 = "tosa.const"() <{values = dense<1.250000e-01> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
    %4 = "tosa.const"() <{values = dense<9.99999974E-6> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
    %5 = tosa.cast %arg0 : (tensor<2x3x8xf16>) -> tensor<2x3x8xf32>
    %6 = tosa.cast %5 : (tensor<2x3x8xf32>) -> tensor<2x3x8xf64>
    %7 = tosa.reduce_sum %6 {axis = 2 : i32} : (tensor<2x3x8xf64>) -> tensor<2x3x1xf64>
    %8 = tosa.mul %7, %2, %0 : (tensor<2x3x1xf64>, tensor<1x1x1xf64>, tensor<1xi8>) -> tensor<2x3x1xf64>
    %9 = tosa.sub %6, %8 : (tensor<2x3x8xf64>, tensor<2x3x1xf64>) -> tensor<2x3x8xf64>
    %10 = tosa.mul %9, %9, %0 : (tensor<2x3x8xf64>, tensor<2x3x8xf64>, tensor<1xi8>) -> tensor<2x3x8xf64>
    %11 = tosa.reduce_sum %10 {axis = 2 : i32} : (tensor<2x3x8xf64>) -> tensor<2x3x1xf64>
    %12 = tosa.mul %11, %2, %0 : (tensor<2x3x1xf64>, tensor<1x1x1xf64>, tensor<1xi8>) -> tensor<2x3x1xf64>
    %13 = tosa.cast %12 : (tensor<2x3x1xf64>) -> tensor<2x3x1xf32>
    %14 = tosa.reduce_sum %5 {axis = 2 : i32} : (tensor<2x3x8xf32>) -> tensor<2x3x1xf32>
    %15 = tosa.mul %14, %3, %0 : (tensor<2x3x1xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<2x3x1xf32>
    %16 = tosa.add %13, %4 : (tensor<2x3x1xf32>, tensor<1x1x1xf32>) -> tensor<2x3x1xf32>
    %17 = tosa.rsqrt %16 : (tensor<2x3x1xf32>) -> tensor<2x3x1xf32>
    %18 = tosa.sub %5, %15 : (tensor<2x3x8xf32>, tensor<2x3x1xf32>) -> tensor<2x3x8xf32>
    %19 = tosa.mul %18, %17, %0 : (tensor<2x3x8xf32>, tensor<2x3x1xf32>, tensor<1xi8>) -> tensor<2x3x8xf32>
    %20 = tosa.reshape %arg1, %1 : (tensor<8xf16>, !tosa.shape<3>) -> tensor<1x1x8xf16>
    %21 = tosa.cast %20 : (tensor<1x1x8xf16>) -> tensor<1x1x8xf32>
    %22 = tosa.mul %19, %21, %0 : (tensor<2x3x8xf32>, tensor<1x1x8xf32>, tensor<1xi8>) -> tensor<2x3x8xf32>
    %23 = tosa.cast %arg2 : (tensor<8xf16>) -> tensor<8xf32>
    %24 = tosa.reshape %23, %1 : (tensor<8xf32>, !tosa.shape<3>) -> tensor<1x1x8xf32>
    %25 = tosa.add %22, %24 : (tensor<2x3x8xf32>, tensor<1x1x8xf32>) -> tensor<2x3x8xf32>
    %26 = tosa.cast %25 : (tensor<2x3x8xf32>) -> tensor<2x3x8xf16>
    return %26 : tensor<2x3x8xf16>
  }
}
