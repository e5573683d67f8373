add_executable(partial-verifier partial-verifier.c)
set_target_properties(partial-verifier PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(partial-verifier PRIVATE norm_builder)
add_dependencies(check-norm partial-verifier)
