norm_add_layer(norm_tool_io input_file.c output_file.c report.c USES norm_support)

norm_add_layer(norm_tool_common
  array.c codegen_options.c command_line.c foreign_ops.c npy.c program.c
  USES norm_tool_io norm_onnx norm_llvm norm_c_header)
target_compile_definitions(norm_tool_common PUBLIC
  LLVM_LIBRARY_DIR="${LLVM_LIBRARY_DIR}" LLVM_TOOLS_DIR="${LLVM_TOOLS_BINARY_DIR}")
