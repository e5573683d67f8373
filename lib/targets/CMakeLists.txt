norm_add_layer(norm_targets
  c_header.c codegen.c interface.c jit.c module_edit.c scalar.c size_forwarding.c size_inference.c
  size_queries.c size_rules.c support_functions.c symbols.c
  USES norm_api)
norm_embed(norm_targets c_header_prelude.txt)
norm_embed(norm_targets round_to_bf16.ll)

add_subdirectory(wgsl)
