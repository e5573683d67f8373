norm_add_layer(norm_support
  constants.c diagnostics.c element.c inspect.c passes.c pointer_map.c record_map.c shape.c
  source.c text.c
  USES norm_bridge)
