norm_add_layer(norm_iree executable.c object.c pass.c USES norm_llvm)
