norm_add_tool(norm-compile linker.c main.c)
target_link_libraries(norm-compile PRIVATE norm_tool_common)
target_compile_definitions(norm-compile PRIVATE
  LLVM_LIBRARY_DIR="${LLVM_LIBRARY_DIR}" LLVM_TOOLS_DIR="${LLVM_TOOLS_BINARY_DIR}")
