norm_add_tool(norm-opt main.c)
target_link_libraries(norm-opt PRIVATE norm_tool_common)
