// REQUIRES: full
// Each failure is one message and status 1: `not` rejects a crash.
// DEFINE: %{fails} = not norm-run %s --device webgpu
func.func @main(%x: tensor<?x4096xf16>) -> tensor<?x4096xf16> {
  %y = norm.layer_norm %x : (tensor<?x4096xf16>) -> tensor<?x4096xf16>
  return %y : tensor<?x4096xf16>
}

// RUN: env VK_ICD_FILENAMES=%t.absent.json %{fails} 2>&1 | FileCheck %s --check-prefix=ADAPTER
// ADAPTER: error: found no WebGPU adapter. Install {{.*}}mesa-vulkan-drivers

// RUN: env NORM_WGPU_LIBRARY=%plugin %{fails} 2>&1 | FileCheck %s --check-prefix=OTHER
// OTHER: error: --device webgpu needs wgpu-native: {{.*}}undefined symbol: wgpu

// One row more than lavapipe binds.
// RUN: %python -c "import numpy; numpy.lib.format.open_memmap(r'%t.npy', 'w+', 'f2', (16385, 4096))"
// RUN: %{fails} --input %t.npy 2>&1 | FileCheck %s --check-prefix=LIMIT
// RUN: rm %t.npy
// LIMIT: error: argument 0 takes 134225920 bytes, but a binding holds at most 134217728 on llvmpipe

// DEFINE: %{fault} =
// DEFINE: %{with_fault} = %cc -shared -fPIC -DFAULT=%{fault} -I %conda/include \
// DEFINE:   %S/Inputs/faulty_wgpu.c -o %t.so -L %conda/lib -Wl,-rpath,%conda/lib,--no-as-needed \
// DEFINE:   -lwgpu_native && env NORM_WGPU_LIBRARY=%t.so %{fails} 2>&1 \
// DEFINE:   | FileCheck %s --check-prefix=%{fault} --implicit-check-not=panicked

// REDEFINE: %{fault} = SHADER
// RUN: %{with_fault}
// SHADER: error: WebGPU failed on llvmpipe
// SHADER: not a shader

// REDEFINE: %{fault} = BUFFER
// RUN: %{with_fault}
// BUFFER: error: WebGPU failed on llvmpipe
// BUFFER: 9223372036854775808

// REDEFINE: %{fault} = DISPATCH
// RUN: %{with_fault}
// DISPATCH: error: WebGPU failed on llvmpipe
// DISPATCH: 65536

// REDEFINE: %{fault} = PANIC
// RUN: %{with_fault}
// PANIC: error: wgpu-native or the GPU's driver stopped at a fatal error

// REDEFINE: %{fault} = VERSION
// RUN: %{with_fault}
// VERSION: error: --device webgpu can't use wgpu-native 22
