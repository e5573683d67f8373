// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt}}'

// CHECK: %[[Y:.*]] = norm.batch_norm %arg0 scale(%arg1) bias(%arg2)
// CHECK-SAME: {epsilon = 9.99999974E-6 : f32, training = true}
// CHECK: return %[[Y]]

module {
  func.func @main(%arg0: tensor<2x6x4x5xf32>, %arg1: tensor<6xf32>, %arg2: tensor<6xf32>) -> tensor<2x6x4x5xf32> {
    %0 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %1 = tosa.const_shape  {values = dense<[1, 6, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %2 = "tosa.const"() <{values = dense<2.500000e-02> : tensor<1x1x1x1xf64>}> : () -> tensor<1x1x1x1xf64>
    %3 = "tosa.const"() <{values = dense<2.500000e-02> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
    %4 = "tosa.const"() <{values = dense<9.99999974E-6> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
    %5 = tosa.cast %arg0 : (tensor<2x6x4x5xf32>) -> tensor<2x6x4x5xf64>
    %6 = tosa.reduce_sum %5 {axis = 0 : i32} : (tensor<2x6x4x5xf64>) -> tensor<1x6x4x5xf64>
    %7 = tosa.reduce_sum %6 {axis = 2 : i32} : (tensor<1x6x4x5xf64>) -> tensor<1x6x1x5xf64>
    %8 = tosa.reduce_sum %7 {axis = 3 : i32} : (tensor<1x6x1x5xf64>) -> tensor<1x6x1x1xf64>
    %9 = tosa.mul %8, %2, %0 : (tensor<1x6x1x1xf64>, tensor<1x1x1x1xf64>, tensor<1xi8>) -> tensor<1x6x1x1xf64>
    %10 = tosa.sub %5, %9 : (tensor<2x6x4x5xf64>, tensor<1x6x1x1xf64>) -> tensor<2x6x4x5xf64>
    %11 = tosa.mul %10, %10, %0 : (tensor<2x6x4x5xf64>, tensor<2x6x4x5xf64>, tensor<1xi8>) -> tensor<2x6x4x5xf64>
    %12 = tosa.reduce_sum %11 {axis = 0 : i32} : (tensor<2x6x4x5xf64>) -> tensor<1x6x4x5xf64>
    %13 = tosa.reduce_sum %12 {axis = 2 : i32} : (tensor<1x6x4x5xf64>) -> tensor<1x6x1x5xf64>
    %14 = tosa.reduce_sum %13 {axis = 3 : i32} : (tensor<1x6x1x5xf64>) -> tensor<1x6x1x1xf64>
    %15 = tosa.mul %14, %2, %0 : (tensor<1x6x1x1xf64>, tensor<1x1x1x1xf64>, tensor<1xi8>) -> tensor<1x6x1x1xf64>
    %16 = tosa.cast %15 : (tensor<1x6x1x1xf64>) -> tensor<1x6x1x1xf32>
    %17 = tosa.reduce_sum %arg0 {axis = 0 : i32} : (tensor<2x6x4x5xf32>) -> tensor<1x6x4x5xf32>
    %18 = tosa.reduce_sum %17 {axis = 2 : i32} : (tensor<1x6x4x5xf32>) -> tensor<1x6x1x5xf32>
    %19 = tosa.reduce_sum %18 {axis = 3 : i32} : (tensor<1x6x1x5xf32>) -> tensor<1x6x1x1xf32>
    %20 = tosa.mul %19, %3, %0 : (tensor<1x6x1x1xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<1x6x1x1xf32>
    %21 = tosa.add %16, %4 : (tensor<1x6x1x1xf32>, tensor<1x1x1x1xf32>) -> tensor<1x6x1x1xf32>
    %22 = tosa.rsqrt %21 : (tensor<1x6x1x1xf32>) -> tensor<1x6x1x1xf32>
    %23 = tosa.sub %arg0, %20 : (tensor<2x6x4x5xf32>, tensor<1x6x1x1xf32>) -> tensor<2x6x4x5xf32>
    %24 = tosa.mul %23, %22, %0 : (tensor<2x6x4x5xf32>, tensor<1x6x1x1xf32>, tensor<1xi8>) -> tensor<2x6x4x5xf32>
    %25 = tosa.reshape %arg1, %1 : (tensor<6xf32>, !tosa.shape<4>) -> tensor<1x6x1x1xf32>
    %26 = tosa.mul %24, %25, %0 : (tensor<2x6x4x5xf32>, tensor<1x6x1x1xf32>, tensor<1xi8>) -> tensor<2x6x4x5xf32>
    %27 = tosa.reshape %arg2, %1 : (tensor<6xf32>, !tosa.shape<4>) -> tensor<1x6x1x1xf32>
    %28 = tosa.add %26, %27 : (tensor<2x6x4x5xf32>, tensor<1x6x1x1xf32>) -> tensor<2x6x4x5xf32>
    return %28 : tensor<2x6x4x5xf32>
  }
}
