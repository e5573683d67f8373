norm_add_layer(norm_match
  axis_parts.c basic_op.c choices.c element_index.c gather.c integer_step.c lift.c
  linalg.c placement.c polynomial.c relative_size.c reshape.c rounding.c reversal.c scalar_function.c
  size_origin.c structured_op.c symbols.c uses.c walk.c
  USES norm_dialect)
