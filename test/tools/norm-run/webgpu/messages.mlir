// What --device webgpu says before it needs an adapter, with or without wgpu-native in the build.
// DEFINE: %{fails} = env NORM_WGPU_LIBRARY=%t.absent.so not norm-run %s --device webgpu
!x = tensor<2x8xf32>

// RUN: rm -f %t.npy
// RUN: %{fails} --function layer --output %t.npy 2>&1 | FileCheck %s --check-prefix=ABSENT
// RUN: not ls %t.npy
// ABSENT: error: --device webgpu needs wgpu-native: {{.*}}. Run 'tools/dev install webgpu'
// RUN: %{fails} --function layer --threads 2 2>&1 | FileCheck %s --check-prefix=THREADS
// THREADS: error: --threads is for the CPU, and can't be combined with --device webgpu
// RUN: %{fails} --function layer --lowering linalg 2>&1 | FileCheck %s --check-prefix=LOWERING
// LOWERING: error: --lowering is for the CPU
func.func @layer(%x: !x) -> !x {
  %y = norm.layer_norm %x : (!x) -> !x
  return %y : !x
}

// RUN: %{fails} --function wide 2>&1 | FileCheck %s --check-prefix=WIDE
func.func @wide(%x: tensor<8xf64>) -> tensor<8xf64> {
  // WIDE: messages.mlir:{{.*}} error: {{.*}}f64
  %y = norm.layer_norm %x : (tensor<8xf64>) -> tensor<8xf64>
  return %y : tensor<8xf64>
}

// RUN: %{fails} --function other_op 2>&1 | FileCheck %s --check-prefix=OTHER
func.func @other_op(%x: !x) -> !x {
  // OTHER: messages.mlir:[[@LINE+1]]:8: error: {{.*}}math.exp
  %y = math.exp %x : !x
  return %y : !x
}

// RUN: %{fails} --function branch --check 2>&1 | FileCheck %s --check-prefix=BRANCH
func.func @branch(%x: !x, %condition: i1) -> !x {
  %y = scf.if %condition -> !x {
    // BRANCH: messages.mlir:[[@LINE+1]]:10: error: {{.*}}can't be checked on this device inside a loop or a branch
    %n = norm.layer_norm %x : (!x) -> !x
    scf.yield %n : !x
  } else {
    scf.yield %x : !x
  }
  return %y : !x
}
