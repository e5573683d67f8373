# Each test of the library is a program that sees only what a caller would.
find_package(Threads REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(api_fixture OBJECT Inputs/fixture.c)
target_link_libraries(api_fixture PUBLIC Norm::norm norm_settings)
foreach(name IN ITEMS invalid-ops ops patterns pipelines threads)
  add_executable(api-${name} ${name}.c)
  target_link_libraries(api-${name} PRIVATE api_fixture Threads::Threads)
  add_dependencies(check-norm api-${name})
endforeach()

add_executable(api-example ${PROJECT_SOURCE_DIR}/docs/examples/library/example.c)
target_link_libraries(api-example PRIVATE Norm::norm norm_settings)
add_dependencies(check-norm api-example)
