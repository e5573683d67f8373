// Every op, with the operands, results and attributes that the reference treats specially.
// RUN: norm-run %s --function every_op --check | FileCheck %s --check-prefix=EVERY
// RUN: norm-run %s --function every_op --check --lowering linalg | FileCheck %s --check-prefix=EVERY
// EVERY: check: passed, 7 norm ops, {{[0-9]+}} values, worst error
!x = tensor<2x6x5xf32>
!half = tensor<2x6x5xbf16>
!channels = tensor<6xf32>
func.func @every_op(%x: !x, %h: !half, %wide: tensor<5xf64>, %c: !channels, %variance: !channels,
                    %groups: tensor<2xf16>) -> !x {
  %0:4 = norm.layer_norm %h skip(%wide) {axes = array<i64: 0, 2>, return_sum = true}
      : (!half, tensor<5xf64>) -> (!half, tensor<1x6x1xf32>, tensor<1x6x1xf32>, !half)
  %1 = norm.rms_norm %x residual(%0#0) {activation = "gelu"} : (!x, !half) -> !x
  %2 = norm.instance_norm %1 scale(%wide) {channel_axis = -1, activation = "silu"}
      : (!x, tensor<5xf64>) -> !x
  %3 = norm.group_norm %2 scale(%groups) bias(%c) {num_groups = 2, activation = "gelu_tanh"}
      : (!x, tensor<2xf16>, !channels) -> !x
  %4:3 = norm.batch_norm %3 mean(%c) variance(%variance)
      {training = true, unbiased = true, momentum = 0.5}
      : (!x, !channels, !channels) -> (!x, !channels, !channels)
  %5 = norm.batch_norm %4#0 mean(%c) variance(%variance) : (!x, !channels, !channels) -> !x
  %6 = norm.scale_shift %5 bias(%x) {activation = "relu"} : (!x, !x) -> !x
  return %6 : !x
}

// An op is checked each time that it runs, on whatever the ops before it computed.
// RUN: norm-run %s --function in_loop --check | FileCheck %s --check-prefix=LOOP
// LOOP: check: passed, 1 norm op, 180 values
func.func @in_loop(%x: !x) -> !x {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %y = scf.for %i = %zero to %three step %one iter_args(%carried = %x) -> !x {
    %grown = math.exp %carried : !x
    %next = norm.layer_norm %grown : (!x) -> !x
    scf.yield %next : !x
  }
  return %y : !x
}

// RUN: norm-run %s --function empty_rows --check | FileCheck %s --check-prefix=EMPTY
// EMPTY: check: passed, 1 norm op, 4 values (4 not finite)
func.func @empty_rows(%x: tensor<2x0xf32>) -> tensor<2x1xf32> {
  %y:3 = norm.layer_norm %x
      : (tensor<2x0xf32>) -> (tensor<2x0xf32>, tensor<2x1xf32>, tensor<2x1xf32>)
  return %y#1 : tensor<2x1xf32>
}

// The reference holds the squares of any input, and a variance that overflows is right as infinity.
// RUN: norm-run %s --function huge --check | FileCheck %s --check-prefix=HUGE
// HUGE: check: passed, 2 norm ops, 8 values
func.func @huge() -> (tensor<2xf32>, tensor<2xf64>) {
  %x = arith.constant dense<[1.0e30, -1.0e30]> : tensor<2xf32>
  %y:3 = norm.layer_norm %x : (tensor<2xf32>) -> (tensor<2xf32>, tensor<1xf32>, tensor<1xf32>)
  %wide = arith.constant dense<[1.7e308, -1.0e308]> : tensor<2xf64>
  %z:3 = norm.layer_norm %wide : (tensor<2xf64>) -> (tensor<2xf64>, tensor<1xf64>, tensor<1xf64>)
  return %y#0, %z#0 : tensor<2xf32>, tensor<2xf64>
}

// The sum with so large a bias overflows f32 arithmetic, but not the reference.
// RUN: rm -f %t.npy
// RUN: not norm-run %s --function overflow --check --output %t.npy 2>&1 | FileCheck %s --check-prefix=WRONG
// RUN: not ls %t.npy
func.func @overflow() -> tensor<2xf32> {
  %x = arith.constant dense<[3.0e38, 3.0e38]> : tensor<2xf32>
  %bias = arith.constant dense<[0.0, 1.5e38]> : tensor<2xf32>
  %residual = arith.constant dense<[0.0, -3.0e38]> : tensor<2xf32>
  // WRONG: check.mlir:[[@LINE+2]]:8: error: norm.scale_shift: y[1] is inf, but should be 1.{{[0-9]+}}e+38 within {{.*}}; 1 of 2 values are wrong
  // WRONG: error: check failed for 1 of 1 norm op
  %y = norm.scale_shift %x bias(%bias) residual(%residual)
      : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// RUN: not norm-run %s --function no_norm --check 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: error: --check has nothing to check: the function has no norm op
func.func @no_norm(%x: !x) -> !x {
  return %x : !x
}

// RUN: norm-run %s --function large --check --threads 2 | FileCheck %s --check-prefix=THREADS
// THREADS: check: passed, 1 norm op, 262144 values
func.func @large(%x: tensor<512x512xf32>) -> tensor<512x512xf32> {
  %y = norm.layer_norm %x : (tensor<512x512xf32>) -> tensor<512x512xf32>
  return %y : tensor<512x512xf32>
}
