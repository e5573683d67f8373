norm_add_layer(norm_workarounds
  aliases.c byte_casts.c expand_copies.c free_buffers.c long_blocks.c nested_calls.c ops.c outline.c prepare_buffers.c
  separate_buffers.c separate_reads.c switches.c split_functions.c
  USES norm_match)
