add_subdirectory(c_header)
add_subdirectory(llvm)
add_subdirectory(iree)
add_subdirectory(wgsl)
