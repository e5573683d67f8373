norm_add_layer(norm_tool_io input_file.c output_file.c report.c USES norm_support)
