norm_add_layer(norm_api
  compilation.c errors.c executable.c foreign_ops.c object_files.c ops.c options.c patterns.c
  pipelines.c program.c registration.c shaders.c signature.c tensors.c thread_pool.c
  layers/cache.c layers/grid.c layers/match.c layers/plan.c layers/run.c
  USES norm_c_header norm_iree norm_llvm norm_wgsl norm_onnx_convert
    $<$<BOOL:${NORM_ONNX}>:norm_onnx>)
target_compile_definitions(norm_api PRIVATE _GNU_SOURCE NORM_READS_ONNX=$<BOOL:${NORM_ONNX}>)
# Lets a call's small checks be inlined.
target_compile_options(norm_api PRIVATE -fno-semantic-interposition)

# The tools and the plugin link the archive instead, and so take only the parts that they call.
add_library(norm SHARED $<TARGET_OBJECTS:norm_api>)
add_library(Norm::norm ALIAS norm)
# Any minor release may change a struct.
set_target_properties(norm PROPERTIES VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_libraries(norm PRIVATE norm_api INTERFACE "$<BUILD_INTERFACE:${NORM_CALLER_LIBRARIES}>")
target_include_directories(norm INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib/include>)
target_include_directories(norm SYSTEM INTERFACE "$<BUILD_INTERFACE:${NORM_MLIR_INCLUDE_DIRS}>")
set(NORM_PUBLIC_SYMBOLS "norm[A-Z]*")
if(NOT SKBUILD)
  list(APPEND NORM_PUBLIC_SYMBOLS mlirGetDialectHandle__norm__)
endif()
norm_export_only(norm ${NORM_PUBLIC_SYMBOLS})

include(${PROJECT_SOURCE_DIR}/cmake/NormStatic.cmake)
