# Norm::static is the first half of norm.h, for a host that links MLIR itself.
#
# A version script can't hide an archive's symbols. So the layers become one object, in which our
# plain C names are local and can't clash with the host's.
get_property(layers GLOBAL PROPERTY NORM_LAYERS)
list(TRANSFORM layers REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
set(entry_points "/(ops|options|patterns|pipelines|registration)\\.c\\.o$")
set(linked ${CMAKE_CURRENT_BINARY_DIR}/norm_linked.o)
set(object ${CMAKE_CURRENT_BINARY_DIR}/norm.o)

# Names that begin with _ or DW.ref. are the C++ compiler's. They stay global, because MLIR's type
# IDs and inline functions must merge with the host's copies.
set(global_symbols ${NORM_PUBLIC_SYMBOLS} "_*" "DW.ref.*")
list(TRANSFORM global_symbols PREPEND --keep-global-symbol=)

add_custom_command(OUTPUT ${object} BYPRODUCTS ${linked}
  COMMAND ${CMAKE_LINKER} -r -o ${linked}
    "$<FILTER:$<TARGET_OBJECTS:norm_api>,INCLUDE,${entry_points}>"
    --start-group ${archives} --end-group
  COMMAND ${CMAKE_OBJCOPY} --wildcard ${global_symbols} ${linked} ${object}
  DEPENDS ${layers} COMMAND_EXPAND_LISTS VERBATIM)

add_library(norm_static STATIC ${object})
add_library(Norm::static ALIAS norm_static)
set_target_properties(norm_static PROPERTIES LINKER_LANGUAGE CXX EXPORT_NAME static
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}
  EXCLUDE_FROM_ALL $<NOT:$<BOOL:${NORM_INSTALL}>>)
# By name alone, so that they are the targets of the host's MLIR.
target_link_libraries(norm_static INTERFACE ${NORM_MLIR_C_API_TARGETS} ${NORM_CXX_RUNTIME})
target_include_directories(norm_static INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib/include>)
