// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt}}'
// RUN: norm-opt %s --norm-optimize | FileCheck %s --check-prefix FUSED

// CHECK: norm.layer_norm %arg0 scale(%arg1) bias(%arg2)
// CHECK-SAME: {axes = array<i64: 2>, epsilon = 9.99999974E-6 : f32}

// FUSED: %[[Y:.*]] = norm.layer_norm %arg0 scale(%arg1) bias(%arg2)
// FUSED-SAME: activation = "gelu"
// FUSED-NEXT: return %[[Y]]

module {
  func.func @main(%arg0: tensor<2x3x8xf32>, %arg1: tensor<8xf32>, %arg2: tensor<8xf32>) -> tensor<2x3x8xf32> {
    %0 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %1 = tosa.const_shape  {values = dense<[1, 1, 8]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %2 = "tosa.const"() <{values = dense<1.250000e-01> : tensor<1x1x1xf64>}> : () -> tensor<1x1x1xf64>
    %3 = "tosa.const"() <{values = dense<1.250000e-01> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
    %4 = "tosa.const"() <{values = dense<9.99999974E-6> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
    %5 = "tosa.const"() <{values = dense<1.000000e+00> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
    %6 = "tosa.const"() <{values = dense<5.000000e-01> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
    %7 = "tosa.const"() <{values = dense<0.707106769> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
    %8 = tosa.cast %arg0 : (tensor<2x3x8xf32>) -> tensor<2x3x8xf64>
    %9 = tosa.reduce_sum %8 {axis = 2 : i32} : (tensor<2x3x8xf64>) -> tensor<2x3x1xf64>
    %10 = tosa.mul %9, %2, %0 : (tensor<2x3x1xf64>, tensor<1x1x1xf64>, tensor<1xi8>) -> tensor<2x3x1xf64>
    %11 = tosa.sub %8, %10 : (tensor<2x3x8xf64>, tensor<2x3x1xf64>) -> tensor<2x3x8xf64>
    %12 = tosa.mul %11, %11, %0 : (tensor<2x3x8xf64>, tensor<2x3x8xf64>, tensor<1xi8>) -> tensor<2x3x8xf64>
    %13 = tosa.reduce_sum %12 {axis = 2 : i32} : (tensor<2x3x8xf64>) -> tensor<2x3x1xf64>
    %14 = tosa.mul %13, %2, %0 : (tensor<2x3x1xf64>, tensor<1x1x1xf64>, tensor<1xi8>) -> tensor<2x3x1xf64>
    %15 = tosa.cast %14 : (tensor<2x3x1xf64>) -> tensor<2x3x1xf32>
    %16 = tosa.reduce_sum %arg0 {axis = 2 : i32} : (tensor<2x3x8xf32>) -> tensor<2x3x1xf32>
    %17 = tosa.mul %16, %3, %0 : (tensor<2x3x1xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<2x3x1xf32>
    %18 = tosa.add %15, %4 : (tensor<2x3x1xf32>, tensor<1x1x1xf32>) -> tensor<2x3x1xf32>
    %19 = tosa.rsqrt %18 : (tensor<2x3x1xf32>) -> tensor<2x3x1xf32>
    %20 = tosa.sub %arg0, %17 : (tensor<2x3x8xf32>, tensor<2x3x1xf32>) -> tensor<2x3x8xf32>
    %21 = tosa.mul %20, %19, %0 : (tensor<2x3x8xf32>, tensor<2x3x1xf32>, tensor<1xi8>) -> tensor<2x3x8xf32>
    %22 = tosa.reshape %arg1, %1 : (tensor<8xf32>, !tosa.shape<3>) -> tensor<1x1x8xf32>
    %23 = tosa.mul %21, %22, %0 : (tensor<2x3x8xf32>, tensor<1x1x8xf32>, tensor<1xi8>) -> tensor<2x3x8xf32>
    %24 = tosa.reshape %arg2, %1 : (tensor<8xf32>, !tosa.shape<3>) -> tensor<1x1x8xf32>
    %25 = tosa.add %23, %24 : (tensor<2x3x8xf32>, tensor<1x1x8xf32>) -> tensor<2x3x8xf32>
    %26 = tosa.mul %25, %7, %0 : (tensor<2x3x8xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<2x3x8xf32>
    %27 = tosa.erf %26 : (tensor<2x3x8xf32>) -> tensor<2x3x8xf32>
    %28 = tosa.add %27, %5 : (tensor<2x3x8xf32>, tensor<1x1x1xf32>) -> tensor<2x3x8xf32>
    %29 = tosa.mul %6, %28, %0 : (tensor<1x1x1xf32>, tensor<2x3x8xf32>, tensor<1xi8>) -> tensor<2x3x8xf32>
    %30 = tosa.mul %25, %29, %0 : (tensor<2x3x8xf32>, tensor<2x3x8xf32>, tensor<1xi8>) -> tensor<2x3x8xf32>
    return %30 : tensor<2x3x8xf32>
  }
}
