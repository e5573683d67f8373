# The wheel. One library holds libnorm, the tools and a static MLIR, and shows only norm's own names,
# so that it can share a process with other copies of MLIR and LLVM.
set_target_properties(norm PROPERTIES OUTPUT_NAME norm_mlir)
set_property(TARGET norm PROPERTY VERSION)
set_property(TARGET norm PROPERTY SOVERSION)
# Only lld takes the archives in any order.
target_link_options(norm PRIVATE -B${LLVM_TOOLS_BINARY_DIR} -fuse-ld=lld
  LINKER:--gc-sections,--no-undefined,--as-needed)

get_property(tools GLOBAL PROPERTY NORM_TOOL_TARGETS)
foreach(tool IN LISTS tools)
  string(MAKE_C_IDENTIFIER normMain-${tool} entry)
  target_compile_definitions(${tool} PRIVATE main=${entry} NORM_LACKS_LIBOMP)
  target_compile_options(${tool} PRIVATE -Wno-missing-prototypes)
  target_link_libraries(norm PRIVATE ${tool})

  file(CONFIGURE OUTPUT ${tool}.c CONTENT [[
int ${entry}(int argc, char **argv);
int main(int argc, char **argv) { return ${entry}(argc, argv); }
]])
  add_executable(${tool}-launcher ${PROJECT_BINARY_DIR}/${tool}.c)
  set_target_properties(${tool}-launcher PROPERTIES OUTPUT_NAME ${tool} INSTALL_RPATH $ORIGIN/..)
  target_link_libraries(${tool}-launcher PRIVATE $<TARGET_FILE:norm>)
  add_dependencies(${tool}-launcher norm)
  install(TARGETS ${tool}-launcher DESTINATION norm_mlir/bin)
endforeach()

set_target_properties(norm_python PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS norm norm_python DESTINATION norm_mlir)
install(FILES /usr/share/doc/libprotobuf-c-dev/copyright OPTIONAL
  DESTINATION ${SKBUILD_METADATA_DIR}/licenses RENAME protobuf-c.txt)
