norm_add_tool(norm-translate main.c)
target_link_libraries(norm-translate PRIVATE norm_tool_common)
