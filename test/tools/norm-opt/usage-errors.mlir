// RUN: not norm-opt %s --norm-decomposer 2>&1 | FileCheck %s -DNAME=--norm-decomposer
// RUN: not norm-opt %s --norm-decompose=kept=rms_norm 2>&1 | FileCheck %s -DNAME=kept
// RUN: not norm-opt %s --convert-norm-to-linalg=speed=1 2>&1 | FileCheck %s -DNAME=speed
// RUN: not norm-opt %s --convert-norm-to-affine=threads=many 2>&1 | FileCheck %s -DNAME=many
// RUN: not norm-opt %s --norm-to-llvm=thread=2 2>&1 | FileCheck %s -DNAME=thread
// RUN: not norm-opt %t.absent.mlir 2>&1 | FileCheck %s -DNAME=absent.mlir
// RUN: not norm-opt %S 2>&1 | FileCheck %s -DNAME=directory
// RUN: not norm-opt %s -o %t.absent/out.mlir 2>&1 | FileCheck %s -DNAME=absent/out.mlir

// The message names the cause, and no IR comes out.
// CHECK: [[NAME]]
// CHECK-NOT: func.func

func.func @nothing() {
  return
}
