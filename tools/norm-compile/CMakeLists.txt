add_executable(norm-compile linker.c main.c)
target_link_libraries(norm-compile PRIVATE norm_tool_common)
