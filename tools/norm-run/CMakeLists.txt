add_executable(norm-run
  arguments.c bench.c check.c cpu_device.c entry.c main.c random_arguments.c reference.c results.c)
target_link_libraries(norm-run PRIVATE norm_tool_common ${CMAKE_DL_LIBS})
