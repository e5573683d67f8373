// RUN: norm-opt %s --norm-raise | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt}}'
// RUN: norm-opt %s --norm-optimize | FileCheck %s --check-prefix FUSED

// CHECK: norm.batch_norm %arg0 scale(%arg2) bias(%arg3) mean(%arg4) variance(%arg5)
// CHECK-SAME: {epsilon = 1.000000e-03 : f32}

// The clamp has a finite upper bound, and so is more than a ReLU.
// FUSED: %[[Y:.*]] = norm.batch_norm %arg0 {{.*}} residual(%arg1)
// FUSED-NEXT: tosa.clamp %[[Y]]

module {
  func.func @main(%arg0: tensor<2x6x4x5xf32>, %arg1: tensor<2x6x4x5xf32>, %arg2: tensor<6xf32>, %arg3: tensor<6xf32>, %arg4: tensor<6xf32>, %arg5: tensor<6xf32>) -> tensor<2x6x4x5xf32> {
    %0 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %1 = tosa.const_shape  {values = dense<[1, 6, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %2 = "tosa.const"() <{values = dense<1.000000e-03> : tensor<1xf32>}> : () -> tensor<1xf32>
    %3 = "tosa.const"() <{values = dense<5.000000e-01> : tensor<1xf32>}> : () -> tensor<1xf32>
    %4 = tosa.add %arg5, %2 : (tensor<6xf32>, tensor<1xf32>) -> tensor<6xf32>
    %5 = tosa.pow %4, %3 : (tensor<6xf32>, tensor<1xf32>) -> tensor<6xf32>
    %6 = tosa.reciprocal %5 : (tensor<6xf32>) -> tensor<6xf32>
    %7 = tosa.reshape %arg4, %1 : (tensor<6xf32>, !tosa.shape<4>) -> tensor<1x6x1x1xf32>
    %8 = tosa.sub %arg0, %7 : (tensor<2x6x4x5xf32>, tensor<1x6x1x1xf32>) -> tensor<2x6x4x5xf32>
    %9 = tosa.reshape %6, %1 : (tensor<6xf32>, !tosa.shape<4>) -> tensor<1x6x1x1xf32>
    %10 = tosa.mul %8, %9, %0 : (tensor<2x6x4x5xf32>, tensor<1x6x1x1xf32>, tensor<1xi8>) -> tensor<2x6x4x5xf32>
    %11 = tosa.reshape %arg2, %1 : (tensor<6xf32>, !tosa.shape<4>) -> tensor<1x6x1x1xf32>
    %12 = tosa.mul %10, %11, %0 : (tensor<2x6x4x5xf32>, tensor<1x6x1x1xf32>, tensor<1xi8>) -> tensor<2x6x4x5xf32>
    %13 = tosa.reshape %arg3, %1 : (tensor<6xf32>, !tosa.shape<4>) -> tensor<1x6x1x1xf32>
    %14 = tosa.add %12, %13 : (tensor<2x6x4x5xf32>, tensor<1x6x1x1xf32>) -> tensor<2x6x4x5xf32>
    %15 = tosa.add %14, %arg1 : (tensor<2x6x4x5xf32>, tensor<2x6x4x5xf32>) -> tensor<2x6x4x5xf32>
    %16 = tosa.clamp %15 {max_val = 3.40282347E+38 : f32, min_val = 0.000000e+00 : f32} : (tensor<2x6x4x5xf32>) -> tensor<2x6x4x5xf32>
    return %16 : tensor<2x6x4x5xf32>
  }
}
