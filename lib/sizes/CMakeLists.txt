norm_add_layer(norm_sizes
  compute_ops.c integer_ops.c interface.c rules.c shape_ops.c signature.c steps.c
  trace.c traced_copy.c values.c
  USES norm_lowering)
