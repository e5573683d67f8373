cmake_minimum_required(VERSION 3.20)
project(Norm VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "An MLIR dialect for normalization layers")

option(NORM_WERROR "Treat compiler warnings as errors" OFF)
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" NORM_IS_TOP_LEVEL)
option(NORM_TESTS "Add the check-norm target" ${NORM_IS_TOP_LEVEL})

if(NORM_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include(cmake/NormFindMLIR.cmake)
include(cmake/NormEmbed.cmake)
include(cmake/NormTargets.cmake)

add_subdirectory(dialect)
add_subdirectory(lib)
add_subdirectory(tools)
if(NORM_TESTS)
  add_subdirectory(test)
endif()
