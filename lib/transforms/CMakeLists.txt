norm_add_layer(norm_transforms
  decompose.c frame.c optimize.c plain_op.c splice.c
  fold/fold.c fold/folding.c fold/known.c fold/table.c fold/weights.c
  fuse/absorb.c fuse/activation.c fuse/fuse.c fuse/neighbours.c
  raise/choose_op.c raise/raise.c raise/spelled_norm.c
  USES norm_match norm_kernel)
