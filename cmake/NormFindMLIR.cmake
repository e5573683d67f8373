# Finds MLIR 22 or 23 and lists, in NORM_MLIR_LIBRARIES, what a user of its C API links.

# find_package would look elsewhere, and find an MLIR that the user's host doesn't have.
if(MLIR_DIR AND NOT EXISTS "${MLIR_DIR}/MLIRConfig.cmake")
  message(FATAL_ERROR
    "MLIR_DIR is ${MLIR_DIR}, which has no MLIRConfig.cmake. Pass -DMLIR_DIR=<prefix>/lib/cmake/mlir.")
endif()
find_package(MLIR CONFIG QUIET
  HINTS /usr/lib/llvm-22/lib/cmake/mlir /usr/lib/llvm-23/lib/cmake/mlir)
if(NOT MLIR_FOUND)
  message(FATAL_ERROR
    "norm needs MLIR 22 or 23 and found none. Run tools/dev build, which installs it on Debian. "
    "Elsewhere, install it from your system's packages or from github.com/llvm/llvm-project, "
    "and pass -DMLIR_DIR=<prefix>/lib/cmake/mlir.")
endif()
if(NOT LLVM_VERSION MATCHES "^2[23]\\.")
  message(FATAL_ERROR
    "norm needs MLIR 22 or 23, but ${MLIR_DIR} holds version ${LLVM_VERSION}. "
    "Pass -DMLIR_DIR=<prefix>/lib/cmake/mlir of one of those.")
endif()
if(NOT TARGET MLIR OR NOT TARGET LLVM)
  message(FATAL_ERROR
    "norm needs the shared libMLIR and libLLVM, which ${MLIR_DIR} lacks. "
    "Build MLIR with -DLLVM_BUILD_LLVM_DYLIB=ON -DLLVM_LINK_LLVM_DYLIB=ON.")
endif()

set(NORM_MLIR_C_API_TARGETS RegisterEverything Affine Arith Bufferization ControlFlow Func GPU IRDL
  Linalg LLVM Math MemRef SCF Tensor Tosa Vector Target Transforms Interfaces IR)
list(TRANSFORM NORM_MLIR_C_API_TARGETS PREPEND MLIRCAPI)

# The C API's archives are linked as files: their CMake targets would bring a second, static MLIR.
set(NORM_MLIR_LIBRARIES)
foreach(target IN LISTS NORM_MLIR_C_API_TARGETS)
  get_target_property(archive ${target} LOCATION)
  list(APPEND NORM_MLIR_LIBRARIES ${archive})
endforeach()
list(APPEND NORM_MLIR_LIBRARIES MLIR LLVM)
# The wheel holds MLIR itself. The archives of its tests have passes of the same names as others.
if(SKBUILD)
  file(GLOB NORM_MLIR_LIBRARIES ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
  list(FILTER NORM_MLIR_LIBRARIES EXCLUDE REGEX "Test[^/]*$")
  list(APPEND NORM_MLIR_LIBRARIES -l:libz.so.1 -l:libzstd.so.1)
endif()

# What Norm::norm hands on to its callers. The archives are C++, though a caller may be C alone.
include(${CMAKE_CURRENT_LIST_DIR}/NormCallerLibraries.cmake)
set(NORM_CXX_RUNTIME ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER NORM_CXX_RUNTIME INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m)$")
norm_caller_libraries(NORM_CALLER_LIBRARIES ${LLVM_LIBRARY_DIR})
list(APPEND NORM_CALLER_LIBRARIES ${NORM_CXX_RUNTIME})
set(NORM_MLIR_INCLUDE_DIRS ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
list(REMOVE_DUPLICATES NORM_MLIR_INCLUDE_DIRS)
