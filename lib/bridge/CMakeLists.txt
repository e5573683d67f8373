norm_add_layer(norm_bridge dialect.cpp passes.cpp resources.cpp rewrite.cpp
  target.cpp $<$<BOOL:${NORM_TOOLS}>:opt.cpp>)
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(norm_bridge PRIVATE -fno-rtti)
endif()
