// REQUIRES: full
// DEFINE: %{run} = norm-run %s --device webgpu
!x = tensor<?x6x5xf32>
!half = tensor<?x6x5xbf16>
!channels = tensor<6xf32>

// Every norm is checked: one in a callee, and one whose result is unused.
// RUN: %{run} --function several --check --bench | FileCheck %s --check-prefix=SEVERAL
// SEVERAL: device: llvmpipe {{.*}}, a software adapter
// SEVERAL-NEXT: check: passed, 4 norm ops, 960 values, worst error
// SEVERAL-NEXT: bench: median {{[0-9.]+}} us
// SEVERAL-NEXT: result 0: 8x6x5xf32, min
// SEVERAL-NOT: result
// RUN: %{run} --function several --bench-copy | FileCheck %s --check-prefix=COPY
// COPY: bench: median {{[0-9.]+}} us
// COPY-NEXT: copy: median {{[0-9.]+}} us
// Checking leaves the results as they are.
// RUN: %{run} --function several --check --output %t.checked.npy
// RUN: %{run} --function several --output - > %t.plain.npy
// RUN: cmp %t.checked.npy %t.plain.npy
func.func @several(%x: !x, %h: !half, %c: !channels) -> !x {
  %scale = arith.constant dense<[1.0, 2.0, 3.0, 4.0, 5.0]> : tensor<5xf32>
  %unused = norm.rms_norm %h : (!half) -> !half
  %0 = norm.layer_norm %x scale(%scale) residual(%h) : (!x, tensor<5xf32>, !half) -> !x
  %1 = call @block(%0, %c) : (!x, !channels) -> !x
  %2 = norm.instance_norm %1 skip(%0) : (!x, !x) -> !x
  return %2 : !x
}

func.func private @block(%x: !x, %c: !channels) -> !x {
  %y = norm.group_norm %x bias(%c) {num_groups = 2, activation = "silu"} : (!x, !channels) -> !x
  return %y : !x
}

// A result may be a constant, or the same as another.
// RUN: %{run} --function shared | FileCheck %s --check-prefix=SHARED
// SHARED: result 0: 2xf32 = [3, 6]
// SHARED-NEXT: result 1: 2xf32 = [1, 2]
// SHARED-NEXT: result 2: 2xf32 = [3, 6]
!pair = tensor<2xf32>
func.func @shared() -> (!pair, !pair, !pair) {
  %x = arith.constant dense<[1.0, 2.0]> : !pair
  %three = arith.constant dense<3.0> : !pair
  %y = norm.scale_shift %x scale(%three) : (!pair, !pair) -> !pair
  return %y, %x, %y : !pair, !pair, !pair
}

// The sum with so large a bias overflows f32 arithmetic, but not the reference. The op after it is right.
// RUN: not %{run} --function overflow --check 2>&1 | FileCheck %s --check-prefix=WRONG
func.func @overflow() -> !pair {
  %x = arith.constant dense<3.0e38> : !pair
  %bias = arith.constant dense<[0.0, 1.5e38]> : !pair
  %residual = arith.constant dense<[0.0, -3.0e38]> : !pair
  // WRONG: programs.mlir:[[@LINE+2]]:8: error: norm.scale_shift: y[1] is inf, but should be {{.*}}e+38 within {{.*}}e+34
  // WRONG: error: check failed for 1 of 2 norm ops
  %y = norm.scale_shift %x bias(%bias) residual(%residual) : (!pair, !pair, !pair) -> !pair
  %z = norm.scale_shift %y {activation = "relu"} : (!pair) -> !pair
  return %z : !pair
}
