norm_add_layer(norm_workarounds expand_copies.c nested_calls.c ops.c prepare_buffers.c USES norm_match)
