# The settings that all of the project's own code compiles with.
add_library(norm_settings INTERFACE)
target_include_directories(norm_settings INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/lib/include)
target_include_directories(norm_settings SYSTEM INTERFACE ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_compile_definitions(norm_settings INTERFACE
  _XOPEN_SOURCE=700 NORM_VERSION="${PROJECT_VERSION}")
target_compile_options(norm_settings INTERFACE
  -Wall -Wextra -Wshadow -Wformat=2 -Wno-missing-field-initializers
  $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes -Wvla>
  $<$<BOOL:${NORM_WERROR}>:-Werror>)

# norm_add_layer(NAME SOURCES... [USES LAYERS...]) adds one layer of the product as a static library.
function(norm_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" USES)
  add_library(${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC norm_settings ${arg_USES} ${NORM_MLIR_LIBRARIES} m)
  set_property(GLOBAL APPEND PROPERTY NORM_LAYERS ${name})
endfunction()

# norm_add_tool(NAME SOURCES...) adds a command-line tool. The wheel puts it into its one library.
function(norm_add_tool name)
  if(SKBUILD)
    add_library(${name} OBJECT ${ARGN})
    set_property(GLOBAL APPEND PROPERTY NORM_TOOL_TARGETS ${name})
  else()
    add_executable(${name} ${ARGN})
  endif()
endfunction()

# norm_export_only(TARGET SYMBOLS...) hides every other symbol of a shared library.
function(norm_export_only target)
  list(JOIN ARGN "; " symbols)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${symbols}; local: *; };\n")
  target_link_options(${target} PRIVATE "LINKER:--version-script=${script}")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()
