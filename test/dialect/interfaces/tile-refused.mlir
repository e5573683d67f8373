// RUN: not norm-opt %s --split-input-file --transform-interpreter 2>&1 | FileCheck %s

!op = !transform.any_op
!x = tensor<4x8xf32>

func.func @row(%x: !x) -> !x {
  // CHECK: error: 'norm.layer_norm' op can't be tiled along axis 1, which its statistics are taken over
  %y = norm.layer_norm %x : (!x) -> !x
  return %y : !x
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %norm = transform.structured.match ops{["norm.layer_norm"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %norm tile_sizes [0, 4]
        : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

!op = !transform.any_op
!x = tensor<?x8xf32>

func.func @batch(%x: !x) -> !x {
  // CHECK: error: 'norm.batch_norm' op can't be tiled along axis 0
  %y = norm.batch_norm %x {training = true} : (!x) -> !x
  return %y : !x
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %norm = transform.structured.match ops{["norm.batch_norm"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_forall %norm tile_sizes [2, 0]
        : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

!op = !transform.any_op
!x = tensor<2x12xf32>

func.func @part_of_a_group(%x: !x) -> !x {
  // CHECK: error: 'norm.group_norm' op can't be tiled along its channels, axis 1
  %y = norm.group_norm %x {num_groups = 3} : (!x) -> !x
  return %y : !x
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %norm = transform.structured.match ops{["norm.group_norm"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %norm tile_sizes [0, 6]
        : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

!op = !transform.any_op
!x = tensor<4x0xf32>

func.func @empty(%x: !x) -> !x {
  // CHECK: error: 'norm.rms_norm' op can't be tiled, because axis 1 has size 0
  %y = norm.rms_norm %x : (!x) -> !x
  return %y : !x
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %norm = transform.structured.match ops{["norm.rms_norm"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %norm tile_sizes [2, 0]
        : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

!op = !transform.any_op
!x = tensor<4x8xf32>

func.func @summed(%x: !x, %g: tensor<8xf32>) -> (!x, tensor<8xf32>) {
  // CHECK: error: 'norm.rms_norm_grad' op can't be tiled along axis 0, which the gradient of scale is summed over
  %dx, %dg = norm.rms_norm_grad %x scale(%g) grad(%x) {wrt = ["input", "scale"]}
      : (!x, tensor<8xf32>, !x) -> (!x, tensor<8xf32>)
  return %dx, %dg : !x, tensor<8xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %norm = transform.structured.match ops{["norm.rms_norm_grad"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %norm tile_sizes [2, 0] : (!op) -> (!op, !op)
    transform.yield
  }
}
