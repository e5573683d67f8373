norm_add_layer(norm_onnx_convert
  standard.c convert/assumed_shapes.c convert/batch_norm.c convert/binary.c convert/broadcast.c
  convert/casts.c convert/constants.c convert/embed_norm.c convert/group_norms.c
  convert/inferred_types.c convert/layer_norms.c convert/node.c convert/norm_node.c convert/pass.c
  convert/quantization.c convert/ranks.c convert/reductions.c convert/regroup.c convert/reshapes.c convert/size_lists.c
  convert/sizes.c convert/unary.c
  USES norm_kernel norm_match norm_transforms)

# Only the reader needs protobuf, so libnorm builds without it.
if(NOT NORM_ONNX)
  return()
endif()

find_program(NORM_PROTOC_C protoc-c DOC "protobuf-c's compiler")
find_path(NORM_PROTOBUF_C_INCLUDE_DIR protobuf-c/protobuf-c.h DOC "protobuf-c's headers")
if(SKBUILD)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()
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
# Functions have gained these fields since version 1.12, which is Debian's.
file(READ ${NORM_ONNX_PROTO} schema)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${NORM_ONNX_PROTO})
function(norm_require_field message field)
  string(FIND "${schema}" "${field}" position)
  if(position EQUAL -1)
    string(REPLACE "message ${message} {" "message ${message} { ${field}" schema "${schema}")
    set(schema "${schema}" PARENT_SCOPE)
  endif()
endfunction()
norm_require_field(FunctionProto "repeated AttributeProto attribute_proto = 11;")
norm_require_field(FunctionProto "repeated ValueInfoProto value_info = 12;")
norm_require_field(FunctionProto "optional string overload = 13;")
norm_require_field(NodeProto "optional string overload = 8;")
file(CONFIGURE OUTPUT ${generated}/onnx.proto CONTENT "@schema@" @ONLY)
add_custom_command(OUTPUT ${generated}/onnx.pb-c.c ${generated}/onnx.pb-c.h
  COMMAND ${NORM_PROTOC_C} --c_out=. onnx.proto
  WORKING_DIRECTORY ${generated} DEPENDS ${generated}/onnx.proto VERBATIM)
add_library(norm_onnx_schema STATIC ${generated}/onnx.pb-c.c)
target_include_directories(norm_onnx_schema SYSTEM PUBLIC
  ${generated} ${NORM_PROTOBUF_C_INCLUDE_DIR})
target_link_libraries(norm_onnx_schema PUBLIC ${NORM_PROTOBUF_C_LIBRARY})

norm_add_layer(norm_onnx
  extract.c missed_norms.c names.c read/attributes.c read/external_data.c
  read/functions.c read/graph.c read/import.c read/nodes.c read/scope.c read/tensors.c
  read/types.c read/wire_check.c
  USES norm_onnx_convert norm_onnx_schema norm_transforms)
