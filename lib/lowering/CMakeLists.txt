norm_add_layer(norm_lowering
  checks/accesses.c checks/conditions.c checks/divisions.c checks/pass.c checks/sizes.c
  device_memory.c entry_points.c kernel_cache.c kernel_call.c kernel_choice.c legality.c symbols.c
  to_affine.c to_gpu.c to_linalg.c to_llvm.c views.c
  USES norm_transforms)
