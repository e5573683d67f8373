norm_add_layer(norm_transforms
  decompose.c optimize.c splice.c fold/fold.c fold/known.c fold/weights.c fuse/fuse.c
  fuse/match.c raise/match.c raise/raise.c
  USES norm_match norm_kernel)
