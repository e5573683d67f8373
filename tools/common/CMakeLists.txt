norm_add_layer(norm_tool_common
  array.c codegen_flags.c command_line.c input_file.c npy.c output_file.c program.c report.c
  USES norm_api)
