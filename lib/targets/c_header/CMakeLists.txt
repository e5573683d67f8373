norm_add_layer(norm_c_header
  header.c
  USES norm_sizes)
norm_embed(norm_c_header prelude.txt)
