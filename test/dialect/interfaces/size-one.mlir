// A size of 1 is no broadcast where the input has 1 too. small_tiles.py runs such tiles.
// RUN: not mlir-opt --load-dialect-plugin=%plugin %s --split-input-file --transform-interpreter \
// RUN:   --canonicalize --cse 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix REFUSED < %t

!op = !transform.any_op
!x = tensor<1x4xf32>

// CHECK-LABEL: @idle_thread
// CHECK: scf.forall (%[[THREAD:.*]]) in (2)
// CHECK: norm.layer_norm_grad.into {{.*}} -> tensor<?x4xf32>
// CHECK: tensor.parallel_insert_slice {{.*}}[%[[THREAD]], 0] [%{{.*}}, 4]
func.func @idle_thread(%x: !x, %r: !x, %dy: !x) -> !x {
  %dr = norm.layer_norm_grad %x residual(%r) grad(%dy) {wrt = ["residual"]} : (!x, !x, !x) -> !x
  return %dr : !x
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %norm = transform.structured.match ops{["norm.layer_norm_grad"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_forall %norm num_threads [2, 0]
        : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

!op = !transform.any_op
!x = tensor<1x4xf32>
!g = tensor<4xf32>

// One tile has the whole sum. With two threads, the idle one would write a sum of nothing over it.
// CHECK-LABEL: @sum_of_one_row
// CHECK: norm.rms_norm_grad.into
func.func @sum_of_one_row(%x: !x, %g: !g, %dy: !x) -> !g {
  %dg = norm.rms_norm_grad %x scale(%g) grad(%dy) {wrt = ["scale"]} : (!x, !g, !x) -> !g
  return %dg : !g
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %norm = transform.structured.match ops{["norm.rms_norm_grad"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_forall %norm tile_sizes [8, 0]
        : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

!op = !transform.any_op
!x = tensor<1x4xf32>
!g = tensor<4xf32>

func.func @sum_with_idle_thread(%x: !x, %g: !g, %dy: !x) -> !g {
  // REFUSED: error: 'norm.rms_norm_grad' op can't be tiled along axis 0, which the gradient of scale is summed over
  %dg = norm.rms_norm_grad %x scale(%g) grad(%dy) {wrt = ["scale"]} : (!x, !g, !x) -> !g
  return %dg : !g
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %norm = transform.structured.match ops{["norm.rms_norm_grad"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_forall %norm num_threads [2, 0]
        : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

!op = !transform.any_op
!x = tensor<3x8xf32>

// CHECK-LABEL: @consumer_of_single_rows
// CHECK: scf.forall (%[[ROW:.*]]) in (3)
// CHECK: %[[TILE:.*]] = norm.rms_norm_grad.into
// CHECK: tensor.parallel_insert_slice %[[TILE]] into %{{.*}}[%[[ROW]], 0] [1, 8]
func.func @consumer_of_single_rows(%x: !x, %s: !x, %a: !x, %b: !x) -> !x {
  %z = linalg.exp ins(%x : !x) outs(%a : !x) -> !x
  %ds = norm.rms_norm_grad.into %z skip(%s) grad(%x) outs(%b) {wrt = ["skip"]}
      : (!x, !x, !x, !x) -> !x
  return %ds : !x
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %norm = transform.structured.match ops{["norm.rms_norm_grad.into"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_forall %exp tile_sizes [1, 0] : (!op) -> (!op, !op)
    %a, %b = transform.test.fuse_consumer %norm into (%loop) : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

!op = !transform.any_op
!x = tensor<1x8xf32>

// CHECK-LABEL: @consumer_of_one_row
// CHECK: scf.forall
// CHECK: %[[SKIP:.*]] = linalg.exp
// CHECK: norm.layer_norm.into %{{.*}} skip(%[[SKIP]]) {{.*}} -> tensor<?x8xf32>
func.func @consumer_of_one_row(%x: !x, %a: !x, %b: !x) -> !x {
  %z = linalg.exp ins(%x : !x) outs(%a : !x) -> !x
  %y = norm.layer_norm.into %x skip(%z) outs(%b) : (!x, !x, !x) -> !x
  return %y : !x
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %norm = transform.structured.match ops{["norm.layer_norm.into"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_forall %exp num_threads [3, 0] : (!op) -> (!op, !op)
    %a, %b = transform.test.fuse_consumer %norm into (%loop) : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

!op = !transform.any_op
!x = tensor<2x6xf32>
!g = tensor<3xf32>

// CHECK-LABEL: @consumer_of_single_groups
// CHECK: %[[GROUP:.*]] = arith.divui %{{.*}}, %c2
// CHECK: tensor.parallel_insert_slice %{{.*}}[%[[GROUP]]] [1] [1]
func.func @consumer_of_single_groups(%x: !x, %g: !g, %a: !x, %b: !g) -> !g {
  %z = linalg.exp ins(%x : !x) outs(%a : !x) -> !x
  %dg = norm.group_norm_grad.into %z scale(%g) grad(%x) outs(%b) {num_groups = 3, wrt = ["scale"]}
      : (!x, !g, !x, !g) -> !g
  return %dg : !g
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %norm = transform.structured.match ops{["norm.group_norm_grad.into"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_forall %exp tile_sizes [0, 2] : (!op) -> (!op, !op)
    %a, %b = transform.test.fuse_consumer %norm into (%loop) : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

!op = !transform.any_op
!x = tensor<0x4xf32>
!g = tensor<4xf32>

// CHECK-LABEL: @producer_of_no_rows
// CHECK: scf.forall
// CHECK: norm.scale_shift_grad.into {{.*}} -> tensor<2xf32>
func.func @producer_of_no_rows(%x: !x, %g: !g, %out: !g) -> !g {
  %dg = norm.scale_shift_grad %x scale(%g) grad(%x) {wrt = ["scale"]} : (!x, !g, !x) -> !g
  %z = linalg.exp ins(%dg : !g) outs(%out : !g) -> !g
  return %z : !g
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %norm = transform.structured.match ops{["norm.scale_shift_grad"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_forall %exp tile_sizes [2] : (!op) -> (!op, !op)
    %a, %b = transform.structured.fuse_into_containing_op %norm into %loop : (!op, !op) -> (!op, !op)
    transform.yield
  }
}
