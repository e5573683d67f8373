// RUN: norm-opt %s --norm-fold=remarks --verify-diagnostics -o %t
// RUN: grep -v '@below' %s > %t.mlir
// RUN: norm-opt %t.mlir --norm-fold 2>&1 | FileCheck %s --implicit-check-not=remark:
// RUN: norm-opt %t.mlir --norm-fold=max-mean=100 | FileCheck %s --check-prefix=RAISED
// RUN: not norm-opt %t.mlir --norm-fold=max-mean=-1 2>&1 | FileCheck %s --check-prefix=NEGATIVE

// NEGATIVE: error: max-mean must be 0 or more, not -1

func.func @into_producer(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %scale = arith.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %mean = arith.constant dense<1.0> : tensor<2xf32>
  %variance = arith.constant dense<1.0> : tensor<2xf32>
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %m = linalg.matmul ins(%x, %w : tensor<2x2xf32>, tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) -> tensor<2x2xf32>
  // expected-remark @below {{folded norm.batch_norm into the linalg.matmul before it}}
  %y = norm.batch_norm %m scale(%scale) mean(%mean) variance(%variance)
      : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

func.func @into_consumer(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %scale = arith.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %mean = arith.constant dense<1.0> : tensor<2xf32>
  %variance = arith.constant dense<1.0> : tensor<2xf32>
  // expected-remark @below {{folded norm.batch_norm into the linalg.matmul after it}}
  %y = norm.batch_norm %x scale(%scale) mean(%mean) variance(%variance)
      : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %z = linalg.matmul ins(%y, %w : tensor<2x2xf32>, tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %z : tensor<2x2xf32>
}

func.func @used_twice(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %scale = arith.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %mean = arith.constant dense<1.0> : tensor<2xf32>
  %variance = arith.constant dense<1.0> : tensor<2xf32>
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %m = linalg.matmul ins(%x, %w : tensor<2x2xf32>, tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) -> tensor<2x2xf32>
  // expected-remark @below {{folded norm.batch_norm to norm.scale_shift; not into the linalg.matmul before it: its result has other users}}
  %y = norm.batch_norm %m scale(%scale) mean(%mean) variance(%variance)
      : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  %z = arith.addf %m, %y : tensor<2x2xf32>
  return %z : tensor<2x2xf32>
}

func.func @run_time_weights(%x: tensor<2x2xf32>, %w: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %scale = arith.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %mean = arith.constant dense<1.0> : tensor<2xf32>
  %variance = arith.constant dense<1.0> : tensor<2xf32>
  %m = linalg.matmul ins(%x, %w : tensor<2x2xf32>, tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) -> tensor<2x2xf32>
  // expected-remark @below {{folded norm.batch_norm to norm.scale_shift; not into the linalg.matmul before it: its weights are not constant}}
  %y = norm.batch_norm %m scale(%scale) mean(%mean) variance(%variance)
      : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

func.func @wrong_axis(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %scale = arith.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %mean = arith.constant dense<1.0> : tensor<2xf32>
  %variance = arith.constant dense<1.0> : tensor<2xf32>
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %m = linalg.matmul ins(%x, %w : tensor<2x2xf32>, tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) -> tensor<2x2xf32>
  // expected-remark @below {{folded norm.batch_norm to norm.scale_shift; not into the linalg.matmul before it: its weights don't run along the norm's channels}}
  %y = norm.batch_norm %m scale(%scale) mean(%mean) variance(%variance) {channel_axis = 0}
      : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

func.func @overflow(%x: tensor<2x2xf16>) -> tensor<2x2xf16> {
  %scale = arith.constant dense<[2.0, 3.0e4]> : tensor<2xf32>
  %mean = arith.constant dense<1.0> : tensor<2xf32>
  %variance = arith.constant dense<1.0> : tensor<2xf32>
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf16>
  %m = linalg.matmul ins(%x, %w : tensor<2x2xf16>, tensor<2x2xf16>) outs(%x : tensor<2x2xf16>) -> tensor<2x2xf16>
  // expected-remark @below {{folded norm.batch_norm to norm.scale_shift; not into the linalg.matmul before it: its new weights or bias would not be finite}}
  %y = norm.batch_norm %m scale(%scale) mean(%mean) variance(%variance)
      : (tensor<2x2xf16>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf16>
  return %y : tensor<2x2xf16>
}

func.func @narrow_weights(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %scale = arith.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %mean = arith.constant dense<1.0> : tensor<2xf32>
  %variance = arith.constant dense<1.0> : tensor<2xf32>
  %w = arith.constant dense<0.1> : tensor<2x2xf16>
  %m = linalg.matmul ins(%x, %w : tensor<2x2xf32>, tensor<2x2xf16>) outs(%x : tensor<2x2xf32>) -> tensor<2x2xf32>
  // expected-remark @below {{folded norm.batch_norm to norm.scale_shift; not into the linalg.matmul before it: its weights are less precise than the norm's result}}
  %y = norm.batch_norm %m scale(%scale) mean(%mean) variance(%variance)
      : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

func.func @padding(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %scale = arith.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %mean = arith.constant dense<1.0> : tensor<2xf32>
  %variance = arith.constant dense<1.0> : tensor<2xf32>
  // expected-remark @below {{not into the linalg.matmul after it: its padding would get the norm's bias too}}
  %y = norm.batch_norm %x scale(%scale) mean(%mean) variance(%variance)
      : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  %zero = arith.constant 0.0 : f32
  %p = tensor.pad %y low[0, 1] high[0, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<2x2xf32> to tensor<2x3xf32>
  %w = arith.constant dense<1.0> : tensor<3x2xf32>
  %z = linalg.matmul ins(%p, %w : tensor<2x3xf32>, tensor<3x2xf32>) outs(%x : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %z : tensor<2x2xf32>
}

// It has a matmul's maps, but is not linear in the weights.
// CHECK-LABEL: @not_a_product
// CHECK: norm.scale_shift
func.func @not_a_product(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %scale = arith.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %mean = arith.constant dense<1.0> : tensor<2xf32>
  %variance = arith.constant dense<1.0> : tensor<2xf32>
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %m = linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
                       iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x, %w : tensor<2x2xf32>, tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %e = math.exp %b : f32
    %p = arith.mulf %a, %e : f32
    %s = arith.addf %sum, %p : f32
    linalg.yield %s : f32
  } -> tensor<2x2xf32>
  // expected-remark @below {{folded norm.batch_norm to norm.scale_shift}}
  %y = norm.batch_norm %m scale(%scale) mean(%mean) variance(%variance)
      : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @far_mean
// CHECK: norm.batch_norm
// RAISED-LABEL: @far_mean
// RAISED-NOT: norm.batch_norm
// RAISED-LABEL: @no_variance
func.func @far_mean(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %scale = arith.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %mean = arith.constant dense<[0.0, -200.0]> : tensor<2xf32>
  %variance = arith.constant dense<4.0> : tensor<2xf32>
  // expected-remark @below {{did not fold norm.batch_norm: its mean is 100 deviations from zero, and max-mean is 64}}
  %y = norm.batch_norm %x scale(%scale) mean(%mean) variance(%variance) {epsilon = 0.0}
      : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

func.func @no_variance(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %scale = arith.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %mean = arith.constant dense<1.0> : tensor<2xf32>
  %variance = arith.constant dense<[1.0, 0.0]> : tensor<2xf32>
  // expected-remark @below {{did not fold norm.batch_norm: its mean over its deviation is not finite}}
  %y = norm.batch_norm %x scale(%scale) mean(%mean) variance(%variance) {epsilon = 0.0}
      : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

func.func @huge_slope(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %scale = arith.constant dense<1.0e38> : tensor<2xf32>
  %mean = arith.constant dense<0.0> : tensor<2xf32>
  %variance = arith.constant dense<0.0> : tensor<2xf32>
  // expected-remark @below {{did not fold norm.batch_norm: its folded constants would not be finite}}
  %y = norm.batch_norm %x scale(%scale) mean(%mean) variance(%variance)
      : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

func.func @training(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %scale = arith.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %mean = arith.constant dense<1.0> : tensor<2xf32>
  %variance = arith.constant dense<1.0> : tensor<2xf32>
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %m = linalg.matmul ins(%x, %w : tensor<2x2xf32>, tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) -> tensor<2x2xf32>
  // expected-remark @below {{did not fold norm.batch_norm: it computes its statistics from the input}}
  %y = norm.batch_norm %m scale(%scale) mean(%mean) variance(%variance) {training = true}
      : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

func.func @narrow_result(%x: tensor<2x2xf16>) -> tensor<2x2xf32> {
  %w = arith.constant dense<0.1> : tensor<2x2xf16>
  %one = arith.constant dense<1.0> : tensor<2xf32>
  %m = linalg.matmul ins(%x, %w : tensor<2x2xf16>, tensor<2x2xf16>) outs(%x : tensor<2x2xf16>) -> tensor<2x2xf16>
  %empty = tensor.empty() : tensor<2x2xf32>
  %wide = linalg.copy ins(%m : tensor<2x2xf16>) outs(%empty : tensor<2x2xf32>) -> tensor<2x2xf32>
  // expected-remark @below {{before it: its result is less precise than the norm's}}
  %y = norm.batch_norm %wide mean(%one) variance(%one) : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

func.func @statistics_per_row(%x: tensor<4x8xf32>, %scale: tensor<8xf32>, %rows: tensor<4x1xf32>) -> tensor<4x8xf32> {
  // expected-remark @below {{did not fold norm.layer_norm: its parameters run along different axes}}
  %y = norm.layer_norm %x scale(%scale) mean(%rows) variance(%rows)
      : (tensor<4x8xf32>, tensor<8xf32>, tensor<4x1xf32>, tensor<4x1xf32>) -> tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}

func.func @run_time_scale(%x: tensor<4x8xf32>, %scale: tensor<8xf32>) -> tensor<4x8xf32> {
  %c = arith.constant dense<1.0> : tensor<8xf32>
  // expected-remark @below {{to norm.scale_shift, at run time: its parameters are not all constant}}
  %y = norm.batch_norm %x scale(%scale) mean(%c) variance(%c)
      : (tensor<4x8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) -> tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}

func.func @half_sums(%x: tensor<2x2xf16>) -> tensor<2x2xf16> {
  %mean = arith.constant dense<5.0> : tensor<2xf32>
  %variance = arith.constant dense<1.0> : tensor<2xf32>
  // expected-remark @below {{after it: its rounding errors would grow too much with the norm's mean}}
  %y = norm.batch_norm %x mean(%mean) variance(%variance) : (tensor<2x2xf16>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf16>
  %w = arith.constant dense<1.0> : tensor<2x2xf16>
  %z = linalg.matmul ins(%y, %w : tensor<2x2xf16>, tensor<2x2xf16>) outs(%x : tensor<2x2xf16>) -> tensor<2x2xf16>
  return %z : tensor<2x2xf16>
}

// A large deviation makes weights lose digits that matter, and a tiny scale does not.
func.func @subnormal_weights(%x: tensor<2x2xf16>) -> (tensor<2x2xf16>, tensor<2x2xf16>) {
  %zero = arith.constant dense<0.0> : tensor<2xf32>
  %tiny = arith.constant dense<[1.0, 1.0e-8]> : tensor<2xf32>
  %one = arith.constant dense<1.0> : tensor<2xf32>
  %huge = arith.constant dense<[1.0, 1.0e8]> : tensor<2xf32>
  %w = arith.constant dense<0.01> : tensor<2x2xf16>
  %m = linalg.matmul ins(%x, %w : tensor<2x2xf16>, tensor<2x2xf16>) outs(%x : tensor<2x2xf16>) -> tensor<2x2xf16>
  // expected-remark @below {{before it: its new weights would be too small for f16}}
  %y = norm.batch_norm %m mean(%zero) variance(%huge) : (tensor<2x2xf16>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf16>
  %n = linalg.matmul ins(%x, %w : tensor<2x2xf16>, tensor<2x2xf16>) outs(%x : tensor<2x2xf16>) -> tensor<2x2xf16>
  // expected-remark @below {{folded norm.batch_norm into the linalg.matmul before it}}
  %z = norm.batch_norm %n scale(%tiny) mean(%zero) variance(%one)
      : (tensor<2x2xf16>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x2xf16>
  return %y, %z : tensor<2x2xf16>, tensor<2x2xf16>
}

// CHECK-LABEL: @run_time_statistics
// CHECK-NEXT: norm.batch_norm
func.func @run_time_statistics(%x: tensor<4x8xf32>, %c: tensor<8xf32>) -> tensor<4x8xf32> {
  // expected-remark @below {{did not fold norm.batch_norm: its statistics are not constant}}
  %n = norm.batch_norm %x mean(%c) variance(%c) : (tensor<4x8xf32>, tensor<8xf32>, tensor<8xf32>) -> tensor<4x8xf32>
  // A layer norm of its own input is no near miss.
  %y = norm.layer_norm %n : (tensor<4x8xf32>) -> tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}
