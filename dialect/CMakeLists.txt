norm_add_layer(norm_dialect
  attributes.c build.c canonicalize.c decode.c dialect.c interfaces.c op.c patterns.c sizes.c
  tiling.c verify.c view.c
  USES norm_builder)
norm_embed(norm_dialect norm.irdl.mlir)
