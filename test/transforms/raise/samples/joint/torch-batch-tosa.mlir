// RUN: norm-opt %s --norm-optimize | FileCheck %s --implicit-check-not '{{reduc(e|tion)|sqrt|norm[.]}}'

// CHECK: norm.batch_norm %arg0 scale(%arg2) bias(%arg3) mean(%arg4) variance(%arg5)
// CHECK: norm.batch_norm_grad %arg0 scale(%arg2) bias(%arg3) grad(%arg1)
// CHECK-SAME: wrt = ["input", "scale", "bias"]

module {
  func.func @main(%arg0: tensor<2x4x3x5xf32>, %arg1: tensor<2x4x3x5xf32>, %arg2: tensor<4xf32>, %arg3: tensor<4xf32>, %arg4: tensor<4xf32>, %arg5: tensor<4xf32>) -> (tensor<2x4x3x5xf32>, tensor<2x4x3x5xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
    %0 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %1 = tosa.const_shape  {values = dense<4> : tensor<1xindex>} : () -> !tosa.shape<1>
    %2 = tosa.const_shape  {values = dense<[1, 4, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %3 = "tosa.const"() <{values = dense<0.033333333333333333> : tensor<1x1x1x1xf64>}> : () -> tensor<1x1x1x1xf64>
    %4 = "tosa.const"() <{values = dense<0.0333333351> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
    %5 = "tosa.const"() <{values = dense<9.99999974E-6> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
    %6 = "tosa.const"() <{values = dense<1.000000e-01> : tensor<1xf32>}> : () -> tensor<1xf32>
    %7 = "tosa.const"() <{values = dense<0.899999976> : tensor<1xf32>}> : () -> tensor<1xf32>
    %8 = "tosa.const"() <{values = dense<1.03448272> : tensor<1xf32>}> : () -> tensor<1xf32>
    %9 = "tosa.const"() <{values = dense<0.0333333351> : tensor<1xf32>}> : () -> tensor<1xf32>
    %10 = tosa.cast %arg0 : (tensor<2x4x3x5xf32>) -> tensor<2x4x3x5xf64>
    %11 = tosa.reduce_sum %10 {axis = 0 : i32} : (tensor<2x4x3x5xf64>) -> tensor<1x4x3x5xf64>
    %12 = tosa.reduce_sum %11 {axis = 2 : i32} : (tensor<1x4x3x5xf64>) -> tensor<1x4x1x5xf64>
    %13 = tosa.reduce_sum %12 {axis = 3 : i32} : (tensor<1x4x1x5xf64>) -> tensor<1x4x1x1xf64>
    %14 = tosa.mul %13, %3, %0 : (tensor<1x4x1x1xf64>, tensor<1x1x1x1xf64>, tensor<1xi8>) -> tensor<1x4x1x1xf64>
    %15 = tosa.sub %10, %14 : (tensor<2x4x3x5xf64>, tensor<1x4x1x1xf64>) -> tensor<2x4x3x5xf64>
    %16 = tosa.mul %15, %15, %0 : (tensor<2x4x3x5xf64>, tensor<2x4x3x5xf64>, tensor<1xi8>) -> tensor<2x4x3x5xf64>
    %17 = tosa.reduce_sum %16 {axis = 0 : i32} : (tensor<2x4x3x5xf64>) -> tensor<1x4x3x5xf64>
    %18 = tosa.reduce_sum %17 {axis = 2 : i32} : (tensor<1x4x3x5xf64>) -> tensor<1x4x1x5xf64>
    %19 = tosa.reduce_sum %18 {axis = 3 : i32} : (tensor<1x4x1x5xf64>) -> tensor<1x4x1x1xf64>
    %20 = tosa.mul %19, %3, %0 : (tensor<1x4x1x1xf64>, tensor<1x1x1x1xf64>, tensor<1xi8>) -> tensor<1x4x1x1xf64>
    %21 = tosa.cast %20 : (tensor<1x4x1x1xf64>) -> tensor<1x4x1x1xf32>
    %22 = tosa.reduce_sum %arg0 {axis = 0 : i32} : (tensor<2x4x3x5xf32>) -> tensor<1x4x3x5xf32>
    %23 = tosa.reduce_sum %22 {axis = 2 : i32} : (tensor<1x4x3x5xf32>) -> tensor<1x4x1x5xf32>
    %24 = tosa.reduce_sum %23 {axis = 3 : i32} : (tensor<1x4x1x5xf32>) -> tensor<1x4x1x1xf32>
    %25 = tosa.mul %24, %4, %0 : (tensor<1x4x1x1xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<1x4x1x1xf32>
    %26 = tosa.add %21, %5 : (tensor<1x4x1x1xf32>, tensor<1x1x1x1xf32>) -> tensor<1x4x1x1xf32>
    %27 = tosa.rsqrt %26 : (tensor<1x4x1x1xf32>) -> tensor<1x4x1x1xf32>
    %28 = tosa.sub %arg0, %25 : (tensor<2x4x3x5xf32>, tensor<1x4x1x1xf32>) -> tensor<2x4x3x5xf32>
    %29 = tosa.mul %28, %27, %0 : (tensor<2x4x3x5xf32>, tensor<1x4x1x1xf32>, tensor<1xi8>) -> tensor<2x4x3x5xf32>
    %30 = tosa.reshape %25, %1 : (tensor<1x4x1x1xf32>, !tosa.shape<1>) -> tensor<4xf32>
    %31 = tosa.reshape %27, %1 : (tensor<1x4x1x1xf32>, !tosa.shape<1>) -> tensor<4xf32>
    %32 = tosa.mul %30, %6, %0 : (tensor<4xf32>, tensor<1xf32>, tensor<1xi8>) -> tensor<4xf32>
    %33 = tosa.mul %arg4, %7, %0 : (tensor<4xf32>, tensor<1xf32>, tensor<1xi8>) -> tensor<4xf32>
    %34 = tosa.add %32, %33 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %35 = tosa.reshape %21, %1 : (tensor<1x4x1x1xf32>, !tosa.shape<1>) -> tensor<4xf32>
    %36 = tosa.mul %35, %8, %0 : (tensor<4xf32>, tensor<1xf32>, tensor<1xi8>) -> tensor<4xf32>
    %37 = tosa.mul %36, %6, %0 : (tensor<4xf32>, tensor<1xf32>, tensor<1xi8>) -> tensor<4xf32>
    %38 = tosa.mul %arg5, %7, %0 : (tensor<4xf32>, tensor<1xf32>, tensor<1xi8>) -> tensor<4xf32>
    %39 = tosa.add %37, %38 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    %40 = tosa.reshape %arg2, %2 : (tensor<4xf32>, !tosa.shape<4>) -> tensor<1x4x1x1xf32>
    %41 = tosa.mul %29, %40, %0 : (tensor<2x4x3x5xf32>, tensor<1x4x1x1xf32>, tensor<1xi8>) -> tensor<2x4x3x5xf32>
    %42 = tosa.reshape %arg3, %2 : (tensor<4xf32>, !tosa.shape<4>) -> tensor<1x4x1x1xf32>
    %43 = tosa.add %41, %42 : (tensor<2x4x3x5xf32>, tensor<1x4x1x1xf32>) -> tensor<2x4x3x5xf32>
    %44 = tosa.reduce_sum %arg1 {axis = 0 : i32} : (tensor<2x4x3x5xf32>) -> tensor<1x4x3x5xf32>
    %45 = tosa.reduce_sum %44 {axis = 2 : i32} : (tensor<1x4x3x5xf32>) -> tensor<1x4x1x5xf32>
    %46 = tosa.reduce_sum %45 {axis = 3 : i32} : (tensor<1x4x1x5xf32>) -> tensor<1x4x1x1xf32>
    %47 = tosa.reshape %46, %1 : (tensor<1x4x1x1xf32>, !tosa.shape<1>) -> tensor<4xf32>
    %48 = tosa.mul %arg1, %28, %0 : (tensor<2x4x3x5xf32>, tensor<2x4x3x5xf32>, tensor<1xi8>) -> tensor<2x4x3x5xf32>
    %49 = tosa.reduce_sum %48 {axis = 0 : i32} : (tensor<2x4x3x5xf32>) -> tensor<1x4x3x5xf32>
    %50 = tosa.reduce_sum %49 {axis = 2 : i32} : (tensor<1x4x3x5xf32>) -> tensor<1x4x1x5xf32>
    %51 = tosa.reduce_sum %50 {axis = 3 : i32} : (tensor<1x4x1x5xf32>) -> tensor<1x4x1x1xf32>
    %52 = tosa.reshape %51, %1 : (tensor<1x4x1x1xf32>, !tosa.shape<1>) -> tensor<4xf32>
    %53 = tosa.mul %47, %9, %0 : (tensor<4xf32>, tensor<1xf32>, tensor<1xi8>) -> tensor<4xf32>
    %54 = tosa.reshape %53, %2 : (tensor<4xf32>, !tosa.shape<4>) -> tensor<1x4x1x1xf32>
    %55 = tosa.mul %52, %9, %0 : (tensor<4xf32>, tensor<1xf32>, tensor<1xi8>) -> tensor<4xf32>
    %56 = tosa.mul %31, %31, %0 : (tensor<4xf32>, tensor<4xf32>, tensor<1xi8>) -> tensor<4xf32>
    %57 = tosa.mul %55, %56, %0 : (tensor<4xf32>, tensor<4xf32>, tensor<1xi8>) -> tensor<4xf32>
    %58 = tosa.reshape %57, %2 : (tensor<4xf32>, !tosa.shape<4>) -> tensor<1x4x1x1xf32>
    %59 = tosa.mul %31, %arg2, %0 : (tensor<4xf32>, tensor<4xf32>, tensor<1xi8>) -> tensor<4xf32>
    %60 = tosa.reshape %59, %2 : (tensor<4xf32>, !tosa.shape<4>) -> tensor<1x4x1x1xf32>
    %61 = tosa.mul %28, %58, %0 : (tensor<2x4x3x5xf32>, tensor<1x4x1x1xf32>, tensor<1xi8>) -> tensor<2x4x3x5xf32>
    %62 = tosa.sub %arg1, %61 : (tensor<2x4x3x5xf32>, tensor<2x4x3x5xf32>) -> tensor<2x4x3x5xf32>
    %63 = tosa.sub %62, %54 : (tensor<2x4x3x5xf32>, tensor<1x4x1x1xf32>) -> tensor<2x4x3x5xf32>
    %64 = tosa.mul %63, %60, %0 : (tensor<2x4x3x5xf32>, tensor<1x4x1x1xf32>, tensor<1xi8>) -> tensor<2x4x3x5xf32>
    %65 = tosa.mul %52, %31, %0 : (tensor<4xf32>, tensor<4xf32>, tensor<1xi8>) -> tensor<4xf32>
    return %43, %64, %65, %47, %34, %39 : tensor<2x4x3x5xf32>, tensor<2x4x3x5xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
  }
}
