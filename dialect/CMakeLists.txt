norm_add_layer(norm_dialect decode.c dialect.c op.c shape.c verify.c view.c USES norm_support)
norm_embed(norm_dialect norm.irdl.mlir)
