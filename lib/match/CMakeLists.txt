norm_add_layer(norm_match
  gather.c layout.c lift.c polynomial.c sizes.c stage.c symbols.c
  USES norm_dialect)
