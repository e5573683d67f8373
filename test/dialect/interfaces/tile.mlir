// RUN: norm-opt %s --split-input-file --transform-interpreter --canonicalize --cse | FileCheck %s
// RUN: norm-opt %s --split-input-file --transform-interpreter --canonicalize --cse \
// RUN:   --eliminate-empty-tensors --one-shot-bufferize=bufferize-function-boundaries \
// RUN:   --canonicalize --cse --canonicalize \
// RUN:   | FileCheck %s --check-prefix BUFFERS --implicit-check-not memref.copy \
// RUN:     --implicit-check-not 'memref.alloc('

!op = !transform.any_op
!x = tensor<?x8xf32>

// CHECK-LABEL: @remainder
// CHECK: scf.for
// CHECK: affine.min
// CHECK: norm.layer_norm.into %{{.*}} scale(%arg1) outs(
// BUFFERS-LABEL: @remainder
// BUFFERS: scf.for
// BUFFERS: %[[PART:.*]] = memref.subview %arg2
// BUFFERS: norm.layer_norm.into %{{.*}} scale(%arg1) outs(%[[PART]])
func.func @remainder(%x: !x, %g: tensor<8xf32>, %out: !x) -> !x {
  %y = norm.layer_norm.into %x scale(%g) outs(%out) : (!x, tensor<8xf32>, !x) -> !x
  return %y : !x
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %norm = transform.structured.match ops{["norm.layer_norm.into"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %norm tile_sizes [3, 0] : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

!op = !transform.any_op
!x = tensor<2x12x5xf32>

// CHECK-LABEL: @whole_groups
// CHECK: scf.forall (%{{.*}}, %{{.*}}) in (2, 2)
// CHECK: norm.group_norm.into {{.*}}num_groups = 2 {{.*}} (tensor<1x6x5xf32>, tensor<2xf32>, tensor<6xf32>, tensor<1x6x5xf32>)
// BUFFERS-LABEL: @whole_groups
// BUFFERS: memref.alloc(){{.*}}memref<2x12x5xf32>
// BUFFERS: scf.forall
// BUFFERS: norm.group_norm.into
func.func @whole_groups(%x: !x, %g: tensor<4xf32>, %b: tensor<12xf32>) -> !x {
  %y = norm.group_norm %x scale(%g) bias(%b) {num_groups = 4}
      : (!x, tensor<4xf32>, tensor<12xf32>) -> !x
  return %y : !x
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %norm = transform.structured.match ops{["norm.group_norm"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_forall %norm tile_sizes [1, 6, 0]
        : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

!op = !transform.any_op
!x = tensor<6x8xf32>

// CHECK-LABEL: @producer
// CHECK-NOT: norm.
// CHECK: scf.forall
// CHECK: norm.rms_norm.into {{.*}} -> tensor<2x8xf32>
// CHECK: linalg.exp
// BUFFERS-LABEL: @producer
// BUFFERS: scf.forall
// BUFFERS: memref.alloc(){{.*}}memref<2x8xf32>
func.func @producer(%x: !x, %out: !x) -> !x {
  %y = norm.rms_norm %x : (!x) -> !x
  %z = linalg.exp ins(%y : !x) outs(%out : !x) -> !x
  return %z : !x
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %norm = transform.structured.match ops{["norm.rms_norm"]} in %root : (!op) -> !op
    %exp = transform.structured.match ops{["linalg.exp"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_forall %exp tile_sizes [2, 0]
        : (!op) -> (!op, !op)
    %fused, %new = transform.structured.fuse_into_containing_op %norm into %loop
        : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

// -----

!op = !transform.any_op
!x = memref<6x8xf32>

// CHECK-LABEL: @buffers
// CHECK: scf.for
// CHECK: %[[PART:.*]] = memref.subview
// CHECK: norm.rms_norm.into %[[PART]] outs(%[[PART]])
func.func @buffers(%x: !x) {
  norm.rms_norm.into %x outs(%x) : (!x, !x) -> ()
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %norm = transform.structured.match ops{["norm.rms_norm.into"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %norm tile_sizes [2, 0] : (!op) -> (!op, !op)
    transform.yield
  }
}

// -----

!op = !transform.any_op
!x = tensor<?x8xf32>

// Neither the tiled op nor the fused one loses its check.
// CHECK-LABEL: @checks_stay
// CHECK: cf.assert {{.*}}norm.layer_norm: dimension 0 of residual
// CHECK: = scf.forall
// CHECK: cf.assert {{.*}}norm.rms_norm: dimension 0 of skip
// CHECK: norm.rms_norm.into
// CHECK: norm.layer_norm.into
// BUFFERS-LABEL: @checks_stay
// BUFFERS-COUNT-2: memref.alloc(
func.func @checks_stay(%x: !x, %s: !x, %r: !x) -> !x {
  %a = norm.rms_norm %x skip(%s) : (!x, !x) -> !x
  %b = norm.layer_norm %a residual(%r) : (!x, !x) -> !x
  return %b : !x
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %first = transform.structured.match ops{["norm.rms_norm"]} in %root : (!op) -> !op
    %second = transform.structured.match ops{["norm.layer_norm"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_forall %second tile_sizes [2, 0]
        : (!op) -> (!op, !op)
    %fused, %new = transform.structured.fuse_into_containing_op %first into %loop
        : (!op, !op) -> (!op, !op)
    transform.yield
  }
}
