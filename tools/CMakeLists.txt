add_subdirectory(common)
add_subdirectory(norm-opt)
add_subdirectory(plugin)
