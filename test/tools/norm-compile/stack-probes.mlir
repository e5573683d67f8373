// A frame of many pages touches each in turn, so that it can't jump over a guard page.
// RUN: norm-compile %s -o %t.o --target x86_64-linux-gnu
// RUN: llvm-objdump -d %t.o | FileCheck %s --check-prefix=X86
// X86: subq $0x1000, %rsp
// X86-NEXT: movq $0x0, (%rsp)

// RUN: norm-compile %s -o %t.o --target aarch64-linux-gnu
// RUN: llvm-objdump -d %t.o | FileCheck %s --check-prefix=ARM
// ARM: sub sp, sp, #0x1, lsl #12
// ARM: {{(ldr|str)}} xzr, [sp]

func.func @columns(%x: tensor<?x?xf64>) -> tensor<?x?xf64> {
  %y = norm.batch_norm %x {training = true} : (tensor<?x?xf64>) -> tensor<?x?xf64>
  return %y : tensor<?x?xf64>
}
