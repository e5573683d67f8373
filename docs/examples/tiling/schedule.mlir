// Computes the layer norm, and the matmul before it, on 8 rows at a time.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %norm = transform.structured.match ops{["norm.layer_norm"]} in %root
        : (!transform.any_op) -> !transform.any_op
    %tile, %loop = transform.structured.fuse %norm tile_sizes [8, 0]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
