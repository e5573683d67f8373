// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt}}'
// RUN: norm-opt %s --norm-optimize | FileCheck %s --check-prefix FUSED

// CHECK: norm.layer_norm %arg0 scale(%arg1) bias(%arg2)
// CHECK-SAME: {axes = array<i64: 2>, epsilon = 9.99999974E-6 : f32}

// FUSED: %[[Y:.*]] = norm.layer_norm %arg0 scale(%arg1) bias(%arg2)
// FUSED-SAME: activation = "gelu_tanh"
// FUSED-NEXT: return %[[Y]]

module {
  func.func @main(%arg0: tensor<2x3x8xf32>, %arg1: tensor<8xf32>, %arg2: tensor<8xf32>) -> tensor<2x3x8xf32> {
    %0 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %1 = tosa.const_shape  {values = dense<[1, 1, 8]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %2 = "tosa.const"() <{values = dense<5.000000e-01> : tensor<2x3x8xf32>}> : () -> tensor<2x3x8xf32>
    %3 = "tosa.const"() <{values = dense<1.000000e+00> : tensor<2x3x8xf32>}> : () -> tensor<2x3x8xf32>
    %4 = "tosa.const"() <{values = dense<3.000000e+00> : tensor<2x3x8xf32>}> : () -> tensor<2x3x8xf32>
    %5 = "tosa.const"() <{values = dense<4.471500e-02> : tensor<2x3x8xf32>}> : () -> tensor<2x3x8xf32>
    %6 = "tosa.const"() <{values = dense<0.636619746> : tensor<2x3x8xf32>}> : () -> tensor<2x3x8xf32>
    %7 = "tosa.const"() <{values = dense<1.250000e-01> : tensor<1x1x1xf64>}> : () -> tensor<1x1x1xf64>
    %8 = "tosa.const"() <{values = dense<1.250000e-01> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
    %9 = "tosa.const"() <{values = dense<9.99999974E-6> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
    %10 = tosa.cast %arg0 : (tensor<2x3x8xf32>) -> tensor<2x3x8xf64>
    %11 = tosa.reduce_sum %10 {axis = 2 : i32} : (tensor<2x3x8xf64>) -> tensor<2x3x1xf64>
    %12 = tosa.mul %11, %7, %0 : (tensor<2x3x1xf64>, tensor<1x1x1xf64>, tensor<1xi8>) -> tensor<2x3x1xf64>
    %13 = tosa.sub %10, %12 : (tensor<2x3x8xf64>, tensor<2x3x1xf64>) -> tensor<2x3x8xf64>
    %14 = tosa.mul %13, %13, %0 : (tensor<2x3x8xf64>, tensor<2x3x8xf64>, tensor<1xi8>) -> tensor<2x3x8xf64>
    %15 = tosa.reduce_sum %14 {axis = 2 : i32} : (tensor<2x3x8xf64>) -> tensor<2x3x1xf64>
    %16 = tosa.mul %15, %7, %0 : (tensor<2x3x1xf64>, tensor<1x1x1xf64>, tensor<1xi8>) -> tensor<2x3x1xf64>
    %17 = tosa.cast %16 : (tensor<2x3x1xf64>) -> tensor<2x3x1xf32>
    %18 = tosa.reduce_sum %arg0 {axis = 2 : i32} : (tensor<2x3x8xf32>) -> tensor<2x3x1xf32>
    %19 = tosa.mul %18, %8, %0 : (tensor<2x3x1xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<2x3x1xf32>
    %20 = tosa.add %17, %9 : (tensor<2x3x1xf32>, tensor<1x1x1xf32>) -> tensor<2x3x1xf32>
    %21 = tosa.rsqrt %20 : (tensor<2x3x1xf32>) -> tensor<2x3x1xf32>
    %22 = tosa.sub %arg0, %19 : (tensor<2x3x8xf32>, tensor<2x3x1xf32>) -> tensor<2x3x8xf32>
    %23 = tosa.mul %22, %21, %0 : (tensor<2x3x8xf32>, tensor<2x3x1xf32>, tensor<1xi8>) -> tensor<2x3x8xf32>
    %24 = tosa.reshape %arg1, %1 : (tensor<8xf32>, !tosa.shape<3>) -> tensor<1x1x8xf32>
    %25 = tosa.mul %23, %24, %0 : (tensor<2x3x8xf32>, tensor<1x1x8xf32>, tensor<1xi8>) -> tensor<2x3x8xf32>
    %26 = tosa.reshape %arg2, %1 : (tensor<8xf32>, !tosa.shape<3>) -> tensor<1x1x8xf32>
    %27 = tosa.add %25, %26 : (tensor<2x3x8xf32>, tensor<1x1x8xf32>) -> tensor<2x3x8xf32>
    %28 = tosa.mul %2, %27, %0 : (tensor<2x3x8xf32>, tensor<2x3x8xf32>, tensor<1xi8>) -> tensor<2x3x8xf32>
    %29 = tosa.pow %6, %2 : (tensor<2x3x8xf32>, tensor<2x3x8xf32>) -> tensor<2x3x8xf32>
    %30 = tosa.pow %27, %4 : (tensor<2x3x8xf32>, tensor<2x3x8xf32>) -> tensor<2x3x8xf32>
    %31 = tosa.mul %5, %30, %0 : (tensor<2x3x8xf32>, tensor<2x3x8xf32>, tensor<1xi8>) -> tensor<2x3x8xf32>
    %32 = tosa.add %27, %31 : (tensor<2x3x8xf32>, tensor<2x3x8xf32>) -> tensor<2x3x8xf32>
    %33 = tosa.mul %29, %32, %0 : (tensor<2x3x8xf32>, tensor<2x3x8xf32>, tensor<1xi8>) -> tensor<2x3x8xf32>
    %34 = tosa.tanh %33 : (tensor<2x3x8xf32>) -> tensor<2x3x8xf32>
    %35 = tosa.add %34, %3 : (tensor<2x3x8xf32>, tensor<2x3x8xf32>) -> tensor<2x3x8xf32>
    %36 = tosa.mul %28, %35, %0 : (tensor<2x3x8xf32>, tensor<2x3x8xf32>, tensor<1xi8>) -> tensor<2x3x8xf32>
    return %36 : tensor<2x3x8xf32>
  }
}
