// The host's ops that make a size, a buffer or a view of one.
#include "lib/targets/wgsl/trace.h"

#include "lib/sizes/inference.h"
#include "lib/support/constants.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <inttypes.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <string.h>

static MlirValue result_of(MlirOperation op) {
  return mlirOperationGetResult(op, 0);
}

bool is_buffer_type(MlirType type) {
  if (!has_shape(type) || float_of(type) == ELEMENT_NONE || float_of(type) == ELEMENT_F64)
    return false;
  Shape shape = shape_of(type);
  if (!shape_is_within_limit(&shape))
    return false;
  if (mlirTypeIsARankedTensor(type))
    return !mlirRankedTensorTypeGetEncoding(type).ptr;
  return mlirTypeIsAMemRef(type) && mlirAttributeIsAAffineMap(mlirMemRefTypeGetLayout(type)) &&
         mlirAffineMapIsIdentity(mlirMemRefTypeGetAffineMap(type));
}

bool refuse_host_op(MlirOperation op) {
  return op_error(op, "can't be translated to WGSL: between its norm ops, a function may only "
                      "reshape tensors, make constants and compute sizes");
}

const HostValue *trace_operand(const Trace *trace, MlirOperation op, intptr_t index) {
  return map_find(&trace->values, mlirOperationGetOperand(op, index).ptr);
}

bool trace_define(Trace *trace, MlirValue value, const HostValue *known) {
  return map_set(&trace->values, value.ptr, known) ||
         error_at(mlirValueGetLocation(value), "out of memory");
}

void trace_require(Trace *trace, MlirOperation op, int step, MlirStringRef message) {
  Steps *steps = &trace->steps;
  steps_require(steps, step_select(steps, trace->condition, step, step_constant(steps, 1)),
                mlirOperationGetLocation(op), message);
}

//===--- Sizes ---===//

static bool define_integer(Trace *trace, MlirOperation op, int step) {
  return trace_define(trace, result_of(op), &(HostValue){NO_BUFFER, 1, {step}});
}

static bool trace_dim(Trace *trace, MlirOperation op) {
  const HostValue *shaped = trace_operand(trace, op, 0);
  int64_t axis = 0;
  if (shaped->buffer == NO_BUFFER ||
      !step_is_known(trace->steps.rules, trace_operand(trace, op, 1)->steps[0], &axis) ||
      axis < 0 || axis >= shaped->count)
    return op_error(op, "can't be translated to WGSL: it needs a constant axis of a float tensor");
  return define_integer(trace, op, shaped->steps[axis]);
}

static bool trace_integer(Trace *trace, MlirOperation op) {
  Element scalar = element_of(mlirValueGetType(result_of(op)));
  int64_t constant = 0;
  if (scalar != ELEMENT_I64 && scalar != ELEMENT_I1)
    return refuse_host_op(op);
  if (as_integer_constant(result_of(op), &constant))
    return define_integer(
        trace, op, step_constant(&trace->steps, scalar == ELEMENT_I1 ? constant != 0 : constant));
  if (op_is(op, "tensor.dim") || op_is(op, "memref.dim"))
    return trace_dim(trace, op);
  if (op_is(op, "arith.index_cast") && scalar == ELEMENT_I64)
    return trace_define(trace, result_of(op), trace_operand(trace, op, 0));
  StepKind kind = STEP_CONSTANT;
  bool is_reversed = false;
  if (!read_size_operator(op, &kind, &is_reversed))
    return refuse_host_op(op);
  int first = trace_operand(trace, op, is_reversed)->steps[0];
  int second = trace_operand(trace, op, !is_reversed)->steps[0];
  return define_integer(trace, op,
                        kind == STEP_SELECT ? step_select(&trace->steps, first, second,
                                                          trace_operand(trace, op, 2)->steps[0])
                                            : step_binary(&trace->steps, kind, first, second));
}

// The shape that tensor.reshape takes.
static bool trace_integer_list(Trace *trace, MlirOperation op) {
  Shape shape = shape_of_value(result_of(op));
  bool is_listed = op_is(op, "tensor.from_elements");
  if ((!is_listed && !op_is(op, "arith.constant")) || shape.rank != 1 || shape.sizes[0] > MAX_RANK)
    return refuse_host_op(op);
  HostValue list = {NO_BUFFER, (int)shape.sizes[0]};
  for (int i = 0; i < list.count; i++) {
    int64_t size = 0;
    if (!is_listed && !constant_integer_at(op_attribute(op, "value"), i, &size))
      return refuse_host_op(op);
    list.steps[i] =
        is_listed ? trace_operand(trace, op, i)->steps[0] : step_constant(&trace->steps, size);
  }
  return trace_define(trace, result_of(op), &list);
}

// `sizes` with the operands from `next` on in place of the dynamic ones.
static HostValue fill_sizes(Trace *trace, MlirOperation op, const Shape *sizes, intptr_t next) {
  HostValue value = {NO_BUFFER, sizes->rank};
  for (int axis = 0; axis < sizes->rank; axis++)
    value.steps[axis] = sizes->sizes[axis] == DYNAMIC_SIZE
                            ? trace_operand(trace, op, next++)->steps[0]
                            : step_constant(&trace->steps, sizes->sizes[axis]);
  return value;
}

static HostValue mixed_sizes(Trace *trace, MlirOperation op, const char *attribute) {
  MlirAttribute array = op_attribute(op, attribute);
  Shape sizes = {(int)mlirDenseArrayGetNumElements(array)};
  for (int axis = 0; axis < sizes.rank; axis++)
    sizes.sizes[axis] = mlirDenseI64ArrayGetElement(array, axis);
  return fill_sizes(trace, op, &sizes, 1);
}

//===--- Buffers ---===//

bool trace_new_buffer(Trace *trace, MlirValue value, WgslBufferKind kind, HostValue sized) {
  WgslFunction *function = trace->function;
  Steps *steps = &trace->steps;
  WgslBuffer buffer = {kind, element_of(mlirValueGetType(value)), mlirValueGetLocation(value)};
  int elements = step_product(steps, sized.steps, sized.count);
  int64_t known = 0;
  if (step_is_known(steps->rules, elements, &known) && (known < 0 || known > WGSL_MAX_ELEMENTS))
    return error_at(buffer.location,
                    "a tensor of %" PRId64 " elements is too large for WGSL's 32-bit indices, "
                    "which reach %" PRId64,
                    known, WGSL_MAX_ELEMENTS);
  buffer.bytes_step = step_binary(steps, STEP_MULTIPLY, elements,
                                  step_constant(steps, element_info(buffer.scalar)->bytes));
  if (kind == WGSL_BUFFER_SCRATCH)
    buffer.bytes_step =
        step_select(steps, trace->condition, buffer.bytes_step, step_constant(steps, 0));
  WgslBuffer *grown = with_room(function->buffers, function->buffer_count, sizeof buffer);
  if (!grown)
    return error_at(buffer.location, "out of memory");
  function->buffers = grown;
  sized.buffer = function->buffer_count++;
  grown[sized.buffer] = buffer;
  return trace_define(trace, value, &sized);
}

static bool trace_constant(Trace *trace, MlirOperation op) {
  MlirValue result = result_of(op);
  Shape shape = shape_of_value(result);
  int64_t count = shape_count(&shape, ALL_AXES(shape.rank));
  Constant constant;
  if (count == DYNAMIC_SIZE || !constant_of_value(result, &constant))
    return op_error(op, "can't be translated to WGSL: its data is elided, or not dense");
  if (!trace_new_buffer(trace, result, WGSL_BUFFER_CONSTANT, fill_sizes(trace, op, &shape, 0)))
    return false;
  ConstantBuffer copy;
  if (!constant_buffer_init(&copy, mlirShapedTypeGetElementType(mlirValueGetType(result)), count))
    return error_at(mlirOperationGetLocation(op), "out of memory");
  WgslBuffer *buffer = &trace->function->buffers[trace->function->buffer_count - 1];
  buffer->data = copy.bytes;
  buffer->data_size = (size_t)count * (size_t)element_info(buffer->scalar)->bytes;
  if (constant.bytes)
    memcpy(buffer->data, constant.bytes, buffer->data_size);
  for (int64_t i = 0; !constant.bytes && i < count; i++)
    constant_buffer_set(&copy, i, constant.splat);
  return true;
}

//===--- Views ---===//

static void require_equal(Trace *trace, MlirOperation op, int a, int b, const char *message) {
  trace_require(trace, op, step_binary(&trace->steps, STEP_EQUAL, a, b), string_ref(message));
}

// The first operand's buffer, under other sizes.
static bool define_view(Trace *trace, MlirOperation op, HostValue view) {
  Shape declared = shape_of_value(result_of(op));
  for (int axis = 0; axis < declared.rank; axis++) {
    if (declared.sizes[axis] == DYNAMIC_SIZE)
      continue;
    int size = step_constant(&trace->steps, declared.sizes[axis]);
    require_equal(trace, op, view.steps[axis], size,
                  "a cast or reshape gives an axis a static size that it doesn't have");
    view.steps[axis] = size;
  }
  view.buffer = trace_operand(trace, op, 0)->buffer;
  return trace_define(trace, result_of(op), &view);
}

static bool define_reshape(Trace *trace, MlirOperation op, HostValue view) {
  const HostValue *source = trace_operand(trace, op, 0);
  int before = step_product(&trace->steps, source->steps, source->count);
  require_equal(trace, op, before, step_product(&trace->steps, view.steps, view.count),
                "a reshape must keep the number of elements");
  return define_view(trace, op, view);
}

static bool trace_collapse(Trace *trace, MlirOperation op) {
  MlirAttribute groups = op_attribute(op, "reassociation");
  const int *sizes = trace_operand(trace, op, 0)->steps;
  HostValue view = {NO_BUFFER, (int)mlirArrayAttrGetNumElements(groups)};
  for (int axis = 0; axis < view.count; axis++) {
    int length = (int)mlirArrayAttrGetNumElements(mlirArrayAttrGetElement(groups, axis));
    view.steps[axis] = step_product(&trace->steps, sizes, length);
    sizes += length;
  }
  return define_view(trace, op, view);
}

static bool is_flattening(MlirOperation op) {
  return op_is(op, "memref.reinterpret_cast") && shape_of_value(result_of(op)).rank == 1 &&
         mlirDenseI64ArrayGetElement(op_attribute(op, "static_offsets"), 0) == 0 &&
         mlirDenseI64ArrayGetElement(op_attribute(op, "static_strides"), 0) == 1;
}

static bool trace_buffer(Trace *trace, MlirOperation op) {
  Shape shape = shape_of_value(result_of(op));
  if (op_is(op, "arith.constant") || op_is(op, "tosa.const"))
    return trace_constant(trace, op);
  if (op_is(op, "memref.alloc") || op_is(op, "tensor.empty"))
    return trace_new_buffer(trace, result_of(op), WGSL_BUFFER_SCRATCH,
                            fill_sizes(trace, op, &shape, 0));
  if (op_is(op, "bufferization.to_buffer") || op_is(op, "bufferization.to_tensor") ||
      op_is(op, "tensor.cast") || op_is(op, "memref.cast"))
    return define_view(trace, op, *trace_operand(trace, op, 0));
  if (op_is(op, "tensor.collapse_shape"))
    return trace_collapse(trace, op);
  if (op_is(op, "tensor.expand_shape"))
    return define_reshape(trace, op, mixed_sizes(trace, op, "static_output_shape"));
  if (op_is(op, "tensor.reshape"))
    return define_reshape(trace, op, *trace_operand(trace, op, 1));
  if (is_flattening(op))
    return define_view(trace, op, mixed_sizes(trace, op, "static_sizes"));
  return refuse_host_op(op);
}

bool trace_value_op(Trace *trace, MlirOperation op) {
  MlirType type = mlirValueGetType(result_of(op));
  if (!mlirTypeIsAShaped(type))
    return trace_integer(trace, op);
  if (is_buffer_type(type))
    return trace_buffer(trace, op);
  if (has_shape(type) && float_of(type) == ELEMENT_NONE)
    return trace_integer_list(trace, op);
  return op_error(op, "can't be translated to WGSL: %s is no ranked tensor of f32, f16 or bf16",
                  describe_type(type).text);
}
