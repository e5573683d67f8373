norm_add_layer(norm_transforms
  decompose.c input_space.c optimize.c plain_op.c splice.c
  fold/fold.c fold/folding.c fold/known.c fold/table.c fold/weights.c
  fuse/absorb.c fuse/activation.c fuse/casts.c fuse/constants.c fuse/epilogue.c fuse/fuse.c
  fuse/magnitude.c fuse/product.c fuse/prologue.c fuse/quantization.c fuse/quantizer.c fuse/statistics.c fuse/transposes.c
  raise/choose_op.c raise/formula.c raise/frozen_norm.c raise/raise.c raise/spelled_norm.c
  raise/square_root.c raise/surroundings.c
  raise/gradient/backward_pass.c raise/gradient/grad_candidates.c raise/gradient/gradient.c
  USES norm_match norm_kernel)
