norm_add_layer(norm_match
  ancestry.c axis_parts.c basic_op.c choices.c element_index.c gather.c lift.c linalg.c polynomial.c
  relative_size.c reshape.c reversal.c roots.c scalar_function.c structured_op.c symbols.c
  USES norm_dialect)
