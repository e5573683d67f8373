# Programs that show the tests a part of lib/kernel on its own.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
foreach(name IN ITEMS print-plans print-recipe)
  add_executable(${name} Inputs/${name}.c)
  target_link_libraries(${name} PRIVATE norm_kernel)
  add_dependencies(check-norm ${name})
endforeach()
target_sources(print-recipe PRIVATE Inputs/int8_norm.c Inputs/regression.c Inputs/softmax.c)
