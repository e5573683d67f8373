add_subdirectory(fuzz)

find_program(NORM_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} DOC "LLVM's test runner")

# The first python3 on PATH may be a private one that lacks the system's NumPy.
if(NOT NORM_TEST_PYTHON)
  foreach(candidate IN ITEMS /usr/bin/python3 python3)
    execute_process(COMMAND ${candidate} -c "import numpy, sys; print(sys.executable, end='')"
      RESULT_VARIABLE failed OUTPUT_VARIABLE python ERROR_QUIET)
    if(NOT failed)
      set(NORM_TEST_PYTHON ${python} CACHE FILEPATH "A Python with NumPy, for the tests" FORCE)
      break()
    endif()
  endforeach()
endif()

if(NOT NORM_LIT OR NOT NORM_TEST_PYTHON)
  add_custom_target(check-norm
    COMMAND ${CMAKE_COMMAND} -E echo
      "check-norm needs lit (NORM_LIT=${NORM_LIT}) and a Python with NumPy"
      "(NORM_TEST_PYTHON=${NORM_TEST_PYTHON}). Install them or set these, and run CMake again."
    COMMAND ${CMAKE_COMMAND} -E false
    VERBATIM)
  return()
endif()

set(sanitize False)
if(NORM_SANITIZE)
  set(sanitize True)
endif()
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_custom_target(check-norm
  COMMAND ${NORM_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR}
  USES_TERMINAL VERBATIM)
add_dependencies(check-norm norm-opt NormPlugin norm-run norm-compile norm-translate
  norm-lsp-server norm_static fuzz-npy fuzz-onnx fuzz-ops)
add_subdirectory(api)
add_subdirectory(bridge)
add_subdirectory(kernel)
