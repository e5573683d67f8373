// DEFINE: %{lower} = norm-opt %s --convert-norm-to-affine
// DEFINE: %{x86} = target=x86_64-linux-gnu
// RUN: %{lower}=vector-bits=128 | FileCheck %s -D#LANES=4 --implicit-check-not 'vector<8xf32>'
// RUN: %{lower}=vector-bits=512 | FileCheck %s -D#LANES=16
// RUN: %{lower}='%{x86} cpu=x86-64-v2' | FileCheck %s -D#LANES=4
// RUN: %{lower}='%{x86} cpu=x86-64-v3' | FileCheck %s -D#LANES=8
// RUN: %{lower}='%{x86} cpu=x86-64-v4' | FileCheck %s -D#LANES=16
// RUN: %{lower}=target=aarch64-linux-gnu | FileCheck %s -D#LANES=4

// RUN: not %{lower}=vector-bits=100 2>&1 | FileCheck %s --check-prefix BAD -DVALUE=100
// RUN: not %{lower}=target=abacus 2>&1 | FileCheck %s --check-prefix BAD -DVALUE=abacus
// RUN: not %{lower}=cpu=abacus 2>&1 | FileCheck %s --check-prefix BAD -DVALUE=abacus
// RUN: not %{lower}=threads=-3 2>&1 | FileCheck %s --check-prefix BAD -DVALUE=-3
// BAD: error: {{.*}}[[VALUE]]

// Several accumulators hide the latency of the additions.
// CHECK: affine.for {{.*}} -> (vector<[[#LANES]]xf32>, vector<[[#LANES]]xf32>
func.func @rows(%x: tensor<16x1001xf32>) -> tensor<16x1001xf32> {
  %y = norm.rms_norm %x : (tensor<16x1001xf32>) -> tensor<16x1001xf32>
  return %y : tensor<16x1001xf32>
}
