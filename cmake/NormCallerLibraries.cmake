# norm_caller_libraries(OUT FOLDER) lists what a caller of MLIR's whole C API links, from the MLIR
# whose libraries are in FOLDER. The build and the installed package share it.
#
# They are files, because the archives' own CMake targets would bring a second, static MLIR.
function(norm_caller_libraries out folder)
  file(GLOB libraries "${folder}/libMLIRCAPI*.a")
  # The other archives call into this one.
  list(FILTER libraries EXCLUDE REGEX "/libMLIRCAPIIR\\.a$")
  list(APPEND libraries "${folder}/libMLIRCAPIIR.a")
  # An MLIR without a native target has no execution engine.
  if(EXISTS "${folder}/libMLIRExecutionEngineShared.so")
    list(APPEND libraries "${folder}/libMLIRExecutionEngineShared.so")
  endif()
  set(${out} ${libraries} "${folder}/libMLIR.so" "${folder}/libLLVM.so" PARENT_SCOPE)
endfunction()
