// RUN: norm-compile %s -o %t.o --target aarch64-linux-gnu
// RUN: llvm-objdump -d %t.o | FileCheck %s --check-prefix=NEON
// NEON: file format elf64-littleaarch64
// NEON: fadd v{{[0-9]+}}.4s

// RUN: norm-compile %s -o %t.o --target x86_64-linux-gnu
// RUN: llvm-objdump -d %t.o | FileCheck %s --check-prefix=SSE --implicit-check-not=%ymm
// SSE: addps

// RUN: norm-compile %s -o %t.o --target x86_64-linux-gnu --cpu skylake-avx512
// RUN: llvm-objdump -d %t.o | FileCheck %s --check-prefix=AVX512
// AVX512: vaddps {{.*}}%zmm

// RUN: norm-compile %s -o %t.o --target x86_64-linux-gnu --cpu skylake-avx512 --vector-bits 256
// RUN: llvm-objdump -d %t.o | FileCheck %s --check-prefix=NARROW --implicit-check-not='vaddps {{.*}}%zmm'
// NARROW: vaddps {{.*}}%ymm

// RUN: norm-compile %s -o %t.so --threads 2
// RUN: llvm-readelf --needed-libs %t.so | FileCheck %s --check-prefix=THREADS
// THREADS: libomp

func.func @layer(%x: tensor<1024x768xf32>) -> tensor<1024x768xf32> {
  %y = norm.layer_norm %x : (tensor<1024x768xf32>) -> tensor<1024x768xf32>
  return %y : tensor<1024x768xf32>
}
