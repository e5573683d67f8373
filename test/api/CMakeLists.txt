# Each test of the library is a program that sees only what a caller would.
find_package(Threads REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(api_fixture OBJECT Inputs/calls.c Inputs/fixture.c)
target_link_libraries(api_fixture PUBLIC Norm::norm norm_settings)
foreach(name IN ITEMS cached-code concurrent-calls executables host-functions invalid-calls
                      invalid-ops kernel-patterns layers ops outputs patterns pipelines programs
                      thread-pools threads)
  add_executable(api-${name} ${name}.c)
  target_link_libraries(api-${name} PRIVATE api_fixture Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(check-norm api-${name})
endforeach()
set_target_properties(api-host-functions PROPERTIES ENABLE_EXPORTS ON)

add_executable(api-loaded-locally loaded-locally.c)
target_include_directories(api-loaded-locally SYSTEM PRIVATE
  $<TARGET_PROPERTY:norm,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(api-loaded-locally PRIVATE norm_settings ${CMAKE_DL_LIBS})
add_dependencies(check-norm api-loaded-locally)

foreach(name IN ITEMS compile example layer)
  add_executable(api-${name} ${PROJECT_SOURCE_DIR}/docs/examples/library/${name}.c)
  target_link_libraries(api-${name} PRIVATE Norm::norm norm_settings)
  add_dependencies(check-norm api-${name})
endforeach()
