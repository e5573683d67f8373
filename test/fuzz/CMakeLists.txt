# Without libFuzzer, a target runs the files that it is given, once each.
function(norm_add_fuzzer name)
  add_executable(fuzz-${name} ${name}.c finding.c ${ARGN})
  target_link_libraries(fuzz-${name} PRIVATE norm_tool_common)
  set_target_properties(fuzz-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  if(NORM_CAN_FUZZ)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz-${name} PRIVATE replay.c)
  endif()
endfunction()

norm_add_fuzzer(npy)
norm_add_fuzzer(onnx checked_ir.c data_folder.c)
norm_add_fuzzer(ops checked_ir.c draw.c draw_layer.c draw_neighbours.c draw_norm.c
  draw_spelled_out.c)
