norm_add_tool(norm-run
  arguments.c bench.c call.c check.c cpu_device.c entry.c gradient_reference.c indexing.c main.c
  random_arguments.c reference.c results.c webgpu_device.c)
target_link_libraries(norm-run PRIVATE norm_tool_common ${CMAKE_DL_LIBS})

set(NORM_WGPU_PREFIX "" CACHE PATH "Where wgpu-native 27 is installed, for --device webgpu")
find_path(wgpu_headers wgpu.h HINTS ${NORM_WGPU_PREFIX}/include PATH_SUFFIXES webgpu)
find_library(wgpu_library ${CMAKE_SHARED_LIBRARY_PREFIX}wgpu_native${CMAKE_SHARED_LIBRARY_SUFFIX}
  HINTS ${NORM_WGPU_PREFIX}/lib)
if(wgpu_headers AND wgpu_library)
  # norm-run loads the library on demand, and so doesn't link it.
  target_sources(norm-run PRIVATE webgpu/gpu.c webgpu/library.c webgpu/runner.c)
  target_include_directories(norm-run SYSTEM PRIVATE ${wgpu_headers})
  target_compile_definitions(norm-run PRIVATE WGPU_LIBRARY_PATH="${wgpu_library}")
else()
  message(STATUS "wgpu-native not found: norm-run will have no WebGPU device")
endif()
# Searching afresh each time follows an install or a removal.
unset(wgpu_headers CACHE)
unset(wgpu_library CACHE)
