norm_add_layer(norm_llvm
  codegen.c jit.c support_functions.c
  USES norm_sizes norm_api)
norm_embed(norm_llvm round_to_bf16.ll)
