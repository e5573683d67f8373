// Upstream's only driver of consumer fusion is an op of its test dialect.
// DEFINE: %{fuse} = mlir-opt --load-dialect-plugin=%plugin --transform-interpreter --canonicalize
// RUN: %{fuse} %s | FileCheck %s
// RUN: sed 's/\[2, 0\]/[2, 4]/' %s | not %{fuse} 2>&1 | FileCheck %s --check-prefix HALF-ROWS

// CHECK: scf.forall
// CHECK: %[[TILE:.*]] = linalg.exp
// CHECK: norm.rms_norm.into %[[TILE]] {{.*}} -> tensor<2x8xf32>
// HALF-ROWS: 'norm.rms_norm.into' op failed to fuse

!op = !transform.any_op
!x = tensor<6x8xf32>
func.func @consumer(%x: !x, %out: !x, %o2: !x) -> !x {
  %z = linalg.exp ins(%x : !x) outs(%out : !x) -> !x
  %y = norm.rms_norm.into %z outs(%o2) : (!x, !x) -> !x
  return %y : !x
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %norm = transform.structured.match ops{["norm.rms_norm.into"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_forall %exp tile_sizes [2, 0] : (!op) -> (!op, !op)
    %a, %b = transform.test.fuse_consumer %norm into (%loop) : (!op, !op) -> (!op, !op)
    transform.yield
  }
}
