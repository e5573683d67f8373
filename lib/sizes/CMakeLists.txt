norm_add_layer(norm_sizes
  forwarding.c inference.c interface.c module_edit.c queries.c rules.c
  USES norm_lowering)
