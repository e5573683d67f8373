add_executable(norm-opt main.c)
target_link_libraries(norm-opt PRIVATE norm_api norm_tool_io)
