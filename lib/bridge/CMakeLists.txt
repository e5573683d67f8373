norm_add_layer(norm_bridge
  bufferization.cpp dialect.cpp interfaces.cpp passes.cpp resources.cpp rewrite.cpp target.cpp tiling.cpp)
if(NORM_TOOLS)
  target_sources(norm_bridge PRIVATE lsp.cpp opt.cpp)
endif()
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(norm_bridge PRIVATE -fno-rtti)
endif()
