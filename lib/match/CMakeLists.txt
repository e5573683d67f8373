norm_add_layer(norm_match
  basic_op.c gather.c layout.c lift.c linalg.c polynomial.c reshape.c sizes.c stage.c symbols.c
  USES norm_dialect)
