// RUN: norm-opt %s --norm-fold=max-mean=inf | FileCheck %s

// CHECK-LABEL: @constants
// CHECK-NEXT: %[[SLOPE:.*]] = arith.constant dense<{{\[\[}}1.500000e+00], [2.000000e+00]]> : tensor<2x1xf32>
// CHECK-NEXT: %[[INTERCEPT:.*]] = arith.constant dense<{{\[\[}}-5.000000e-01], [-3.000000e+00]]> : tensor<2x1xf32>
// CHECK-NEXT: norm.scale_shift %arg0 scale(%[[SLOPE]]) bias(%[[INTERCEPT]]) {activation = "relu", my.tag}
func.func @constants(%x: tensor<?x2x5xf16>) -> tensor<?x2x5xf16> {
  %scale = arith.constant dense_resource<three_and_eight> : tensor<2xf32>
  %bias = arith.constant dense<1.0> : tensor<2xf16>
  %mean = "tosa.const"() {values = dense<[1.0, 2.0]> : tensor<2xbf16>} : () -> tensor<2xbf16>
  %row = arith.constant dense<[[3.0, 15.0]]> : tensor<1x2xf64>
  %variance = tensor.collapse_shape %row [[0, 1]] : tensor<1x2xf64> into tensor<2xf64>
  %y = norm.batch_norm %x scale(%scale) bias(%bias) mean(%mean) variance(%variance) {epsilon = 1.0, activation = "relu", my.tag}
      : (tensor<?x2x5xf16>, tensor<2xf32>, tensor<2xf16>, tensor<2xbf16>, tensor<2xf64>) -> tensor<?x2x5xf16>
  return %y : tensor<?x2x5xf16>
}

// CHECK-LABEL: @run_time
// CHECK: %[[LINEAR:.*]]:2 = linalg.generic {{.*}} ins(%arg1, %arg2 : {{.*}} outs({{.*}} : tensor<2x1xf32>, tensor<2x1xf32>)
// CHECK: math.sqrt
// CHECK: %[[Y:.*]]:2 = norm.scale_shift %arg0 scale(%[[LINEAR]]#0) bias(%[[LINEAR]]#1) skip(%arg0) {return_sum = true}
// CHECK: return %[[Y]]#0, %[[Y]]#1
func.func @run_time(%x: tensor<4x2x5xf32>, %mean: tensor<2xf32>, %variance: tensor<2xf32>) -> (tensor<4x2x5xf32>, tensor<4x2x5xf32>) {
  %y, %sum = norm.batch_norm %x mean(%mean) variance(%variance) skip(%x) {return_sum = true}
      : (tensor<4x2x5xf32>, tensor<2xf32>, tensor<2xf32>, tensor<4x2x5xf32>) -> (tensor<4x2x5xf32>, tensor<4x2x5xf32>)
  return %y, %sum : tensor<4x2x5xf32>, tensor<4x2x5xf32>
}

// A resource without data is no constant that could be read.
// CHECK-LABEL: @elided
// CHECK: math.sqrt
// CHECK: norm.scale_shift
func.func @elided(%x: tensor<4x2xf32>) -> tensor<4x2xf32> {
  %c = arith.constant dense_resource<__elided__> : tensor<2xf32>
  %y = norm.layer_norm %x mean(%c) variance(%c) : (tensor<4x2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<4x2xf32>
  return %y : tensor<4x2xf32>
}

// CHECK-LABEL: @short_resource
// CHECK: math.sqrt
func.func @short_resource(%x: tensor<4x9xf32>) -> tensor<4x9xf32> {
  %c = arith.constant dense_resource<three_and_eight> : tensor<9xf32>
  %y = norm.batch_norm %x mean(%c) variance(%c) : (tensor<4x9xf32>, tensor<9xf32>, tensor<9xf32>) -> tensor<4x9xf32>
  return %y : tensor<4x9xf32>
}

// CHECK-LABEL: @unranked
// CHECK: norm.batch_norm
func.func @unranked(%x: tensor<*xf32>, %c: tensor<2xf32>) -> tensor<*xf32> {
  %y = norm.batch_norm %x mean(%c) variance(%c) : (tensor<*xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}

{-# dialect_resources: { builtin: { three_and_eight: "0x040000000000404000000041" } } #-}
