// RUN: not norm-run %s 2>&1 | FileCheck %s

!t = tensor<4x8xf32>
func.func @main(%x: !t) -> !t {
  %y = norm.layer_norm %x : (!t) -> !t
  // CHECK: :[[@LINE+1]]:8: error: 'linalg.softmax' op has no lowering to LLVM
  %z = linalg.softmax dimension(1) ins(%y : !t) outs(%x : !t) -> !t
  return %z : !t
}
