# The layers, each using only those above it here.
norm_add_layer(norm_bridge bridge/dialect.cpp bridge/passes.cpp bridge/resources.cpp
  bridge/target.cpp $<$<BOOL:${NORM_TOOLS}>:bridge/opt.cpp>)
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(norm_bridge PRIVATE -fno-rtti)
endif()

norm_add_layer(norm_support
  support/constants.c support/diagnostics.c support/inspect.c support/pointer_map.c
  support/text.c
  USES norm_bridge)

norm_add_layer(norm_builder
  builder/activation.c builder/arith.c builder/bf16.c builder/buffer.c builder/control.c
  builder/formulas.c builder/ir.c builder/norm_ops.c builder/patterns.c builder/tensor.c
  USES norm_dialect)

norm_add_layer(norm_analysis
  analysis/gather.c analysis/layout.c analysis/lift.c analysis/polynomial.c analysis/sizes.c
  analysis/stage.c analysis/symbols.c
  USES norm_builder)

norm_add_layer(norm_transforms
  transforms/canonicalize.c transforms/decompose.c transforms/dialect_table.c
  transforms/fold.c transforms/fold_known.c transforms/fold_linalg.c transforms/fold_weights.c
  transforms/fuse.c transforms/fuse_match.c transforms/optimize.c transforms/raise.c
  transforms/raise_match.c transforms/splice.c
  USES norm_analysis)

norm_add_layer(norm_kernel kernel/plan.c kernel/problem.c kernel/target.c
  USES norm_dialect norm_bridge)

norm_add_layer(norm_conversions
  conversions/entry_points.c conversions/expand_copies.c conversions/prepare_buffers.c
  conversions/legality.c conversions/to_affine.c conversions/to_linalg.c conversions/to_llvm.c
  conversions/kernel_calls.c conversions/operand_buffers.c
  conversions/from_onnx.c conversions/onnx/neighbours.c conversions/onnx/node.c
  conversions/onnx/norms.c conversions/onnx/ranks.c
  conversions/to_gpu.c conversions/gpu/geometry.c conversions/gpu/kernels.c
  conversions/gpu/launches.c
  conversions/simd/access.c conversions/simd/columns.c conversions/simd/function.c
  conversions/simd/rows.c conversions/simd/statistics.c conversions/simd/sweep.c
  conversions/simd/tasks.c
  USES norm_transforms norm_kernel)

set(api_sources api/ops.c api/options.c api/patterns.c api/pipelines.c api/registration.c)
add_library(norm SHARED ${api_sources})
add_library(Norm::norm ALIAS norm)
set_target_properties(norm PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_link_libraries(norm PRIVATE norm_conversions
  INTERFACE "$<BUILD_INTERFACE:${NORM_CALLER_LIBRARIES}>")
target_include_directories(norm INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_include_directories(norm SYSTEM INTERFACE "$<BUILD_INTERFACE:${NORM_MLIR_INCLUDE_DIRS}>")
norm_export_only(norm "norm[A-Z]*" mlirGetDialectHandle__norm__)

if(NORM_TOOLS)
  norm_add_layer(norm_api ${api_sources} USES norm_conversions)
  add_subdirectory(targets)
  add_subdirectory(onnx)
endif()
