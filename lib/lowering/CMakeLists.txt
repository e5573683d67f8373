norm_add_layer(norm_lowering
  entry_points.c expand_copies.c kernel_calls.c legality.c operand_buffers.c prepare_buffers.c
  symbols.c to_affine.c to_gpu.c to_linalg.c to_llvm.c
  USES norm_transforms)
