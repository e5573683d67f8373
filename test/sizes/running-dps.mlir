// RUN: not norm-run %s --shape 4x8 2>&1 | FileCheck %s
// RUN: norm-run %s --shape 4x1 --check

// One running value does not serve eight channels.
// CHECK: error: {{.*}}mean

!x = tensor<4x?xf32>
!one = tensor<1xf32>

func.func @main(%x: !x, %m: !one, %v: !one) -> !x {
  %c1 = arith.constant 1 : index
  %channels = tensor.dim %x, %c1 : !x
  %new = tensor.empty(%channels) : tensor<?xf32>
  %r:3 = norm.batch_norm.into %x mean(%m) variance(%v) outs(%x, %new, %new) {training = true}
      : (!x, !one, !one, !x, tensor<?xf32>, tensor<?xf32>) -> (!x, tensor<?xf32>, tensor<?xf32>)
  return %r#0 : !x
}
