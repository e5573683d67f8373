norm_add_layer(norm_workarounds
  expand_copies.c free_buffers.c long_blocks.c nested_calls.c ops.c outline.c prepare_buffers.c
  separate_reads.c split_functions.c
  USES norm_match)
