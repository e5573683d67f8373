add_executable(norm-opt main.c)
target_link_libraries(norm-opt PRIVATE norm_tool_common)
