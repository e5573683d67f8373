norm_add_layer(norm_wgsl
  expressions.c host.c host_values.c kernel.c manifest.c map.c memory.c names.c printer.c
  program.c shader.c statements.c steps.c
  USES norm_sizes norm_api)
norm_embed(norm_wgsl helpers.wgsl)
