#include "lib/targets/wgsl/buffers.h"

#include "lib/match/reshape.h"
#include "lib/support/constants.h"
#include "lib/support/diagnostics.h"
#include "lib/support/grow.h"
#include "lib/support/inspect.h"
#include "lib/targets/wgsl/shader/shader.h"

#include <inttypes.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <string.h>

bool is_buffer_type(MlirType type) {
  if (!has_shape(type) || !is_buffer_element(element_of(type)))
    return false;
  Shape shape = shape_of(type);
  if (!shape_is_within_limit(&shape))
    return false;
  if (mlirTypeIsARankedTensor(type))
    return !mlirRankedTensorTypeGetEncoding(type).ptr;
  return mlirTypeIsAMemRef(type) && mlirAttributeIsAAffineMap(mlirMemRefTypeGetLayout(type)) &&
         mlirAffineMapIsIdentity(mlirMemRefTypeGetAffineMap(type));
}

static bool is_flattening(MlirOperation op) {
  return op_is(op, "memref.reinterpret_cast") && rank_of(op_result(op, 0)) == 1 &&
         mlirDenseI64ArrayGetElement(op_attribute(op, "static_offsets"), 0) == 0 &&
         mlirDenseI64ArrayGetElement(op_attribute(op, "static_strides"), 0) == 1;
}

static bool is_byte_cast(MlirOperation op) {
  return op_is(op, "tensor.bitcast") && is_quantized(element_in(op_result(op, 0)));
}

static bool is_view(MlirOperation op) {
  return reshape_kind(op) || is_flattening(op) || op_is(op, "memref.cast") || is_byte_cast(op) ||
         op_is(op, "bufferization.to_buffer") || op_is(op, "bufferization.to_tensor");
}

static bool is_allocation(MlirOperation op) {
  return op_is(op, "memref.alloc") || op_is(op, "tensor.empty");
}

bool is_buffer_op(MlirOperation op) {
  return is_view(op) || is_allocation(op) || op_is(op, "arith.constant") || op_is(op, "tosa.const");
}

static void set_buffer(TracedValues *values, MlirValue value, int buffer) {
  TracedValue traced = traced_value(values, value);
  traced.buffer = buffer;
  define_value(values, value, traced);
}

bool add_buffer(WgslFunction *function, TracedValues *values, MlirValue value,
                WgslBufferKind kind) {
  Steps *steps = &values->steps;
  WgslBuffer buffer = {kind, element_in(value), mlirValueGetLocation(value)};
  int sizes[MAX_RANK];
  size_steps(values, value, sizes);
  int elements = step_product(steps, sizes, ALL_AXES(rank_of(value)));
  int64_t known = 0;
  if (step_is_known(steps, elements, &known) && (known < 0 || known > WGSL_MAX_ELEMENTS))
    return error_at(buffer.location,
                    "a tensor of %" PRId64 " elements is too large for WGSL's 32-bit indices, "
                    "which reach %" PRId64,
                    known, WGSL_MAX_ELEMENTS);
  buffer.bytes_step = step_with(steps, STEP_MULTIPLY, elements, element_info(buffer.scalar)->bytes);
  if (kind == WGSL_BUFFER_SCRATCH)
    buffer.bytes_step =
        step_select(steps, values->condition, buffer.bytes_step, step_constant(steps, 0));
  WgslBuffer *grown = with_room(function->buffers, function->buffer_count, sizeof buffer);
  if (!grown)
    return error_out_of_memory(buffer.location);
  function->buffers = grown;
  grown[function->buffer_count] = buffer;
  set_buffer(values, value, function->buffer_count++);
  return !steps->failed || error_out_of_memory(buffer.location);
}

static bool add_constant(WgslFunction *function, TracedValues *values, MlirOperation op) {
  MlirValue result = op_result(op, 0);
  Shape shape = shape_of_value(result);
  int64_t count = shape_count(&shape, ALL_AXES(shape.rank));
  Constant constant;
  if (count == DYNAMIC_SIZE || !constant_of_value(result, &constant))
    return op_error(op, "can't be translated to WGSL: its data is elided, or not dense");
  if (!add_buffer(function, values, result, WGSL_BUFFER_CONSTANT))
    return false;
  ConstantBuffer copy;
  if (!constant_buffer_init(&copy, mlirShapedTypeGetElementType(type_of(result)), count))
    return error_out_of_memory(mlirOperationGetLocation(op));
  WgslBuffer *buffer = &function->buffers[function->buffer_count - 1];
  buffer->data = copy.bytes;
  buffer->data_size = (size_t)count * (size_t)element_info(buffer->scalar)->bytes;
  if (constant.bytes)
    memcpy(buffer->data, constant.bytes, buffer->data_size);
  for (int64_t i = 0; !constant.bytes && i < count; i++)
    constant_buffer_set(&copy, i, constant.splat);
  return true;
}

bool assign_buffer(WgslFunction *function, TracedValues *values, MlirOperation op) {
  if (is_allocation(op))
    return add_buffer(function, values, op_result(op, 0), WGSL_BUFFER_SCRATCH);
  if (!is_view(op))
    return add_constant(function, values, op);
  set_buffer(values, op_result(op, 0), traced_value(values, op_operand(op, 0)).buffer);
  return true;
}
