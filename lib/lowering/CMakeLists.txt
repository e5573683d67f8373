norm_add_layer(norm_lowering
  entry_points.c kernel_cache.c kernel_call.c legality.c symbols.c to_affine.c to_gpu.c
  to_linalg.c to_llvm.c
  USES norm_transforms)
