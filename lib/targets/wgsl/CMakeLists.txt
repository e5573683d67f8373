norm_add_layer(norm_wgsl
  buffers.c host.c manifest.c program.c
  shader/expressions.c shader/kernel.c shader/memory.c shader/names.c shader/printer.c
  shader/shader.c shader/statements.c
  USES norm_sizes)
norm_embed(norm_wgsl shader/helpers.wgsl)
