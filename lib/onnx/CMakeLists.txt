norm_add_layer(norm_onnx_convert
  standard.c convert/batch_norm.c convert/constants.c convert/elementwise.c convert/group_norms.c
  convert/layer_norms.c convert/node.c convert/norm_node.c convert/pass.c convert/ranks.c
  convert/reduce_mean.c
  USES norm_kernel)

# Only the reader needs protobuf, so libnorm builds without it.
if(NOT NORM_ONNX)
  return()
endif()

find_program(NORM_PROTOC_C protoc-c DOC "protobuf-c's compiler")
find_path(NORM_PROTOBUF_C_INCLUDE_DIR protobuf-c/protobuf-c.h DOC "protobuf-c's headers")
find_library(NORM_PROTOBUF_C_LIBRARY protobuf-c DOC "protobuf-c's runtime")
find_file(NORM_ONNX_PROTO onnx/onnx.proto DOC "ONNX's schema, of version 1.12 or later")
foreach(needed IN ITEMS NORM_PROTOC_C NORM_PROTOBUF_C_INCLUDE_DIR NORM_PROTOBUF_C_LIBRARY
                        NORM_ONNX_PROTO)
  if(NOT ${needed})
    message(FATAL_ERROR
      "norm needs protobuf-c and onnx.proto, and found no ${needed}. Set it, or on Debian "
      "install protobuf-c-compiler, libprotobuf-c-dev and libonnx-dev.")
  endif()
endforeach()

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
configure_file(${NORM_ONNX_PROTO} ${generated}/onnx.proto COPYONLY)
add_custom_command(OUTPUT ${generated}/onnx.pb-c.c ${generated}/onnx.pb-c.h
  COMMAND ${NORM_PROTOC_C} --c_out=. onnx.proto
  WORKING_DIRECTORY ${generated} DEPENDS ${generated}/onnx.proto VERBATIM)
add_library(norm_onnx_schema STATIC ${generated}/onnx.pb-c.c)
target_include_directories(norm_onnx_schema SYSTEM PUBLIC
  ${generated} ${NORM_PROTOBUF_C_INCLUDE_DIR})
target_link_libraries(norm_onnx_schema PUBLIC ${NORM_PROTOBUF_C_LIBRARY})

norm_add_layer(norm_onnx
  extract.c function.c names.c read/attributes.c read/external_data.c read/graph.c read/import.c
  read/tensors.c read/types.c read/wire_check.c
  USES norm_onnx_convert norm_onnx_schema)
