norm_add_layer(norm_llvm
  codegen.c dispatch.c jit.c parallel.c runtime.c support_functions.c weights.c
  USES norm_lowering ${CMAKE_DL_LIBS})
target_compile_definitions(norm_llvm PRIVATE _GNU_SOURCE LLVM_LIBRARY_DIR="${LLVM_LIBRARY_DIR}")
norm_embed(norm_llvm half_floats.ll)
norm_embed(norm_llvm cpu_level.ll)
