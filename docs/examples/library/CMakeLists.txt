cmake_minimum_required(VERSION 3.20)
project(Example LANGUAGES C)

if(NORM_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(Norm GIT_REPOSITORY ${NORM_REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(Norm)
else()
  find_package(Norm 0.3 REQUIRED)
endif()

add_executable(example example.c)
target_link_libraries(example PRIVATE Norm::norm)

add_executable(layer layer.c)
target_link_libraries(layer PRIVATE Norm::norm)

add_executable(compile compile.c)
target_link_libraries(compile PRIVATE Norm::norm)
