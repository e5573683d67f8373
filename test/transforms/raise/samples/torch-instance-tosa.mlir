// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt}}'

// The program tiles its parameters over the batch, which is only a broadcast.
// CHECK: %[[Y:.*]] = norm.instance_norm %arg0 scale(%arg1) bias(%arg2)
// CHECK-SAME: {epsilon = 9.99999974E-6 : f32}
// CHECK: return %[[Y]]

module {
  func.func @main(%arg0: tensor<2x6x4x5xf32>, %arg1: tensor<6xf32>, %arg2: tensor<6xf32>) -> tensor<2x6x4x5xf32> {
    %0 = tosa.const_shape  {values = dense<[1, 6]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %1 = tosa.const_shape  {values = dense<[2, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %2 = tosa.const_shape  {values = dense<[1, 12, 4, 5]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %3 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %4 = tosa.const_shape  {values = dense<[1, 12, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %5 = tosa.const_shape  {values = dense<[2, 6, 4, 5]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %6 = "tosa.const"() <{values = dense<5.000000e-02> : tensor<1x1x1x1xf64>}> : () -> tensor<1x1x1x1xf64>
    %7 = "tosa.const"() <{values = dense<5.000000e-02> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
    %8 = "tosa.const"() <{values = dense<9.99999974E-6> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
    %9 = tosa.reshape %arg1, %0 : (tensor<6xf32>, !tosa.shape<2>) -> tensor<1x6xf32>
    %10 = tosa.tile %9, %1 : (tensor<1x6xf32>, !tosa.shape<2>) -> tensor<2x6xf32>
    %11 = tosa.reshape %arg2, %0 : (tensor<6xf32>, !tosa.shape<2>) -> tensor<1x6xf32>
    %12 = tosa.tile %11, %1 : (tensor<1x6xf32>, !tosa.shape<2>) -> tensor<2x6xf32>
    %13 = tosa.reshape %arg0, %2 : (tensor<2x6x4x5xf32>, !tosa.shape<4>) -> tensor<1x12x4x5xf32>
    %14 = tosa.cast %13 : (tensor<1x12x4x5xf32>) -> tensor<1x12x4x5xf64>
    %15 = tosa.reduce_sum %14 {axis = 2 : i32} : (tensor<1x12x4x5xf64>) -> tensor<1x12x1x5xf64>
    %16 = tosa.reduce_sum %15 {axis = 3 : i32} : (tensor<1x12x1x5xf64>) -> tensor<1x12x1x1xf64>
    %17 = tosa.mul %16, %6, %3 : (tensor<1x12x1x1xf64>, tensor<1x1x1x1xf64>, tensor<1xi8>) -> tensor<1x12x1x1xf64>
    %18 = tosa.sub %14, %17 : (tensor<1x12x4x5xf64>, tensor<1x12x1x1xf64>) -> tensor<1x12x4x5xf64>
    %19 = tosa.mul %18, %18, %3 : (tensor<1x12x4x5xf64>, tensor<1x12x4x5xf64>, tensor<1xi8>) -> tensor<1x12x4x5xf64>
    %20 = tosa.reduce_sum %19 {axis = 2 : i32} : (tensor<1x12x4x5xf64>) -> tensor<1x12x1x5xf64>
    %21 = tosa.reduce_sum %20 {axis = 3 : i32} : (tensor<1x12x1x5xf64>) -> tensor<1x12x1x1xf64>
    %22 = tosa.mul %21, %6, %3 : (tensor<1x12x1x1xf64>, tensor<1x1x1x1xf64>, tensor<1xi8>) -> tensor<1x12x1x1xf64>
    %23 = tosa.cast %22 : (tensor<1x12x1x1xf64>) -> tensor<1x12x1x1xf32>
    %24 = tosa.reduce_sum %13 {axis = 2 : i32} : (tensor<1x12x4x5xf32>) -> tensor<1x12x1x5xf32>
    %25 = tosa.reduce_sum %24 {axis = 3 : i32} : (tensor<1x12x1x5xf32>) -> tensor<1x12x1x1xf32>
    %26 = tosa.mul %25, %7, %3 : (tensor<1x12x1x1xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<1x12x1x1xf32>
    %27 = tosa.add %23, %8 : (tensor<1x12x1x1xf32>, tensor<1x1x1x1xf32>) -> tensor<1x12x1x1xf32>
    %28 = tosa.rsqrt %27 : (tensor<1x12x1x1xf32>) -> tensor<1x12x1x1xf32>
    %29 = tosa.sub %13, %26 : (tensor<1x12x4x5xf32>, tensor<1x12x1x1xf32>) -> tensor<1x12x4x5xf32>
    %30 = tosa.mul %29, %28, %3 : (tensor<1x12x4x5xf32>, tensor<1x12x1x1xf32>, tensor<1xi8>) -> tensor<1x12x4x5xf32>
    %31 = tosa.reshape %10, %4 : (tensor<2x6xf32>, !tosa.shape<4>) -> tensor<1x12x1x1xf32>
    %32 = tosa.mul %30, %31, %3 : (tensor<1x12x4x5xf32>, tensor<1x12x1x1xf32>, tensor<1xi8>) -> tensor<1x12x4x5xf32>
    %33 = tosa.reshape %12, %4 : (tensor<2x6xf32>, !tosa.shape<4>) -> tensor<1x12x1x1xf32>
    %34 = tosa.add %32, %33 : (tensor<1x12x4x5xf32>, tensor<1x12x1x1xf32>) -> tensor<1x12x4x5xf32>
    %35 = tosa.reshape %34, %5 : (tensor<1x12x4x5xf32>, !tosa.shape<4>) -> tensor<2x6x4x5xf32>
    return %35 : tensor<2x6x4x5xf32>
  }
}
