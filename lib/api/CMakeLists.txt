set(api_sources ops.c options.c patterns.c pipelines.c registration.c)
add_library(norm SHARED ${api_sources})
add_library(Norm::norm ALIAS norm)
set_target_properties(norm PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_link_libraries(norm PRIVATE norm_lowering norm_onnx_convert
  INTERFACE "$<BUILD_INTERFACE:${NORM_CALLER_LIBRARIES}>")
target_include_directories(norm INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib/include>)
target_include_directories(norm SYSTEM INTERFACE "$<BUILD_INTERFACE:${NORM_MLIR_INCLUDE_DIRS}>")
norm_export_only(norm "norm[A-Z]*" mlirGetDialectHandle__norm__)

if(NORM_TOOLS)
  norm_add_layer(norm_api ${api_sources} USES norm_lowering norm_onnx_convert)
endif()
