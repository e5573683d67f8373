#include "lib/sizes/queries.h"

#include "dialect/op.h"
#include "lib/lowering/symbols.h"
#include "lib/match/reshape.h"
#include "lib/sizes/forwarding.h"
#include "lib/sizes/module_edit.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <mlir-c/AffineExpr.h>
#include <mlir-c/AffineMap.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/Linalg.h>
#include <stdio.h>
#include <stdlib.h>

static MlirType index_type(MlirOperation op) {
  return mlirIndexTypeGet(mlirOperationGetContext(op));
}

static MlirValue insert_index(MlirOperation anchor, int64_t value) {
  return insert_integer_before(anchor, index_type(anchor), value);
}

static void ask(SizeQueries *queries, MlirOperation anchor, const SizeQuery *query, MlirValue left,
                MlirValue right) {
  if (queries->count == queries->capacity) {
    size_t capacity = 2 * queries->capacity + 16;
    SizeQuery *items = realloc(queries->items, capacity * sizeof *items);
    if (!items) {
      queries->failed = true;
      return;
    }
    queries->items = items;
    queries->capacity = capacity;
  }
  MlirValue arguments[] = {insert_index(anchor, (int64_t)queries->count), left, right};
  insert_call_before(anchor, QUERY_FUNCTION, arguments, COUNT_OF(arguments));
  queries->items[queries->count] = *query;
  queries->items[queries->count++].constraint.location = mlirOperationGetLocation(anchor);
}

// One axis of an op's operand.
typedef struct {
  MlirValue tensor;
  int axis;
  Description role;
} Extent;

static bool is_dynamic(const Extent *extent) {
  return mlirShapedTypeIsDynamicDim(mlirValueGetType(extent->tensor), extent->axis);
}

static Description describe_left(MlirOperation op, const Extent *extent) {
  MlirStringRef name = op_name(op);
  return describe("axis %d of %.*s's %s", extent->axis, (int)name.length, name.data,
                  extent->role.text);
}

static void ask_equal(SizeQueries *queries, MlirOperation op, const Extent *left,
                      const Extent *right) {
  if (!is_dynamic(left) && !is_dynamic(right))
    return;
  SizeQuery query = {
      .constraint = {.kind = CONSTRAINT_EQUAL,
                     .left_role = describe_left(op, left),
                     .right_role = describe("axis %d of its %s", right->axis, right->role.text)}};
  MlirValue left_size = insert_size_before(op, left->tensor, left->axis);
  ask(queries, op, &query, left_size, insert_size_before(op, right->tensor, right->axis));
}

static void ask_against_constant(SizeQueries *queries, MlirOperation op, ConstraintKind kind,
                                 const Extent *extent, const char *role, int64_t constant) {
  if (!is_dynamic(extent))
    return;
  SizeQuery query = {.constraint = {.kind = kind,
                                    .left_role = describe_left(op, extent),
                                    .right_role = describe("%s", role)}};
  MlirValue size = insert_size_before(op, extent->tensor, extent->axis);
  ask(queries, op, &query, size, insert_index(op, constant));
}

static Extent operand_extent(const NormOp *op, Operand operand, int axis) {
  return (Extent){op->operands[operand], axis, describe("%s", operand_name(operand))};
}

static void query_norm_op(SizeQueries *queries, const NormOp *op) {
  if (op->kind == OP_GROUP_NORM) {
    Extent channels = operand_extent(op, OPERAND_INPUT, op->channel_axis);
    ask_against_constant(queries, op->operation, CONSTRAINT_MULTIPLE, &channels, "num_groups",
                         op->num_groups);
  }
  for (Operand operand = OPERAND_SCALE; operand < OPERAND_COUNT; operand++) {
    if (!op->operands[operand].ptr || norm_op_is_per_group(op, operand))
      continue;
    Shape shape = shape_of_value(op->operands[operand]);
    for (int dimension = 0; dimension < shape.rank; dimension++) {
      Extent parameter = operand_extent(op, operand, dimension);
      Extent input =
          operand_extent(op, OPERAND_INPUT, norm_op_parameter_axis(op, shape.rank, dimension));
      if (shape.sizes[dimension] != 1)
        ask_equal(queries, op->operation, &parameter, &input);
    }
  }
}

static bool is_ranked_tensor(MlirValue value) {
  return mlirTypeIsARankedTensor(mlirValueGetType(value));
}

// The operands' axes that one loop runs along must agree.
static void query_structured_op(SizeQueries *queries, MlirOperation op, MlirAttribute maps) {
  struct {
    intptr_t operand;
    int axis;
    bool is_set;
  } first[MAX_RANK] = {0};
  for (intptr_t i = 0; i < mlirArrayAttrGetNumElements(maps); i++) {
    MlirAffineMap map = mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, i));
    MlirValue operand = mlirOperationGetOperand(op, i);
    for (int axis = 0; is_ranked_tensor(operand) && axis < mlirAffineMapGetNumResults(map);
         axis++) {
      MlirAffineExpr index = mlirAffineMapGetResult(map, axis);
      intptr_t loop = mlirAffineExprIsADim(index) ? mlirAffineDimExprGetPosition(index) : MAX_RANK;
      if (loop >= MAX_RANK)
        continue;
      if (first[loop].is_set) {
        Extent left = {operand, axis, describe("operand %d", (int)i)};
        Extent right = {mlirOperationGetOperand(op, first[loop].operand), first[loop].axis,
                        describe("operand %d", (int)first[loop].operand)};
        ask_equal(queries, op, &left, &right);
      } else {
        first[loop].operand = i;
        first[loop].axis = axis;
        first[loop].is_set = true;
      }
    }
  }
}

static void query_cast(SizeQueries *queries, MlirOperation op) {
  MlirValue source = mlirOperationGetOperand(op, 0);
  MlirType type = mlirValueGetType(mlirOperationGetResult(op, 0));
  while (!is_ranked_tensor(source) && op_is(defining_op(source), "tensor.cast"))
    source = mlirOperationGetOperand(defining_op(source), 0);
  if (!has_shape(mlirValueGetType(source)) || !has_shape(type) ||
      shape_of_value(source).rank != shape_of(type).rank)
    return;
  Shape shape = shape_of(type);
  for (int axis = 0; axis < shape.rank; axis++)
    if (shape.sizes[axis] != DYNAMIC_SIZE)
      ask_against_constant(queries, op, CONSTRAINT_EQUAL,
                           &(Extent){source, axis, describe("source")}, "its result",
                           shape.sizes[axis]);
}

static void query_elementwise_op(SizeQueries *queries, MlirOperation op) {
  for (int i = 1; i < mlirOperationGetNumOperands(op); i++) {
    Extent left = {mlirOperationGetOperand(op, i), 0, describe("operand %d", i)};
    Extent right = {mlirOperationGetOperand(op, i - 1), 0, describe("operand %d", i - 1)};
    if (!is_ranked_tensor(left.tensor) || !is_ranked_tensor(right.tensor))
      continue;
    for (; left.axis < shape_of_value(left.tensor).rank; right.axis = ++left.axis)
      ask_equal(queries, op, &left, &right);
  }
}

static MlirValue insert_binary(MlirOperation anchor, const char *name, MlirValue a, MlirValue b) {
  return insert_before(anchor, (NewOp){name, (MlirValue[]){a, b}, 2, mlirValueGetType(a)});
}

// The numbers of arith.cmpi's predicates.
typedef enum { IS_EQUAL = 0, IS_AT_LEAST = 5, IS_UNSIGNED_LESS = 6 } Comparison;

static MlirValue insert_comparison(MlirOperation anchor, Comparison how, MlirValue a, MlirValue b) {
  MlirContext context = mlirOperationGetContext(anchor);
  return insert_before(anchor, (NewOp){"arith.cmpi", (MlirValue[]){a, b}, 2,
                                       mlirIntegerTypeGet(context, 1), "predicate",
                                       mlirIntegerAttrGet(mlirIntegerTypeGet(context, 64), how)});
}

static void ask_true(SizeQueries *queries, MlirOperation op, MlirValue condition,
                     MlirStringRef message) {
  SizeQuery query = {
      .constraint = {.kind = CONSTRAINT_TRUE,
                     .left_role = describe("%.*s", (int)message.length, message.data)}};
  MlirValue holds = insert_before(op, (NewOp){"arith.index_castui", &condition, 1, index_type(op)});
  ask(queries, op, &query, holds, holds);
}

// A dynamic axis must divide into the static sizes that it is split into.
static void query_split_axes(SizeQueries *queries, MlirOperation op) {
  Shape shape = shape_of_value(mlirOperationGetResult(op, 0));
  Reshape reshape;
  reshape_read(&reshape, op);
  Extent source = {mlirOperationGetOperand(op, 0), 0, describe("source")};
  while (source.axis < reshape.group_count) {
    AxisSet static_parts = 0;
    FOR_EACH_BIT(part, reshape.groups[source.axis])
      static_parts |= shape.sizes[part] == DYNAMIC_SIZE ? 0 : BIT(part);
    int64_t factor = shape_count(&shape, static_parts);
    if (factor > 1)
      ask_against_constant(queries, op, CONSTRAINT_MULTIPLE, &source, "what it is split by",
                           factor);
    source.axis++;
  }
}

static MlirValue insert_count(MlirOperation anchor, MlirValue tensor) {
  MlirValue count = insert_index(anchor, 1);
  for (int axis = 0; axis < shape_of_value(tensor).rank; axis++)
    count = insert_binary(anchor, "arith.muli", count, insert_size_before(anchor, tensor, axis));
  return count;
}

static void query_reshape(SizeQueries *queries, MlirOperation op) {
  MlirValue source = mlirOperationGetOperand(op, 0);
  MlirValue result = mlirOperationGetResult(op, 0);
  if (!has_shape(mlirValueGetType(source)) || !has_shape(mlirValueGetType(result)) ||
      (!is_dynamic_tensor(source) && !is_dynamic_tensor(result)))
    return;
  if (op_is(op, "tensor.expand_shape"))
    query_split_axes(queries, op);
  MlirOperation first = defining_op(insert_index(op, 0));
  MlirValue count = insert_count(op, source);
  ask_true(queries, op, insert_comparison(op, IS_EQUAL, count, insert_count(op, result)),
           string_ref("a reshape must keep the number of elements"));
  // The query takes the op's location, but reads its result.
  mlirOperationMoveBefore(op, first);
}

// Where the result's type fixes a size that the operands give.
static void ask_result_size(SizeQueries *queries, MlirOperation op, int axis, MlirValue size) {
  int64_t declared = shape_of_value(mlirOperationGetResult(op, 0)).sizes[axis];
  if (declared == DYNAMIC_SIZE)
    return;
  Extent result = {.axis = axis, .role = describe("result")};
  SizeQuery query = {.constraint = {.kind = CONSTRAINT_EQUAL,
                                    .left_role = describe_left(op, &result),
                                    .right_role = describe("its type")}};
  ask(queries, op, &query, size, insert_index(op, declared));
}

static void query_concat(SizeQueries *queries, MlirOperation op) {
  int64_t joined = mlirIntegerAttrGetValueInt(op_attribute(op, "dim"));
  MlirValue first = mlirOperationGetOperand(op, 0);
  for (int axis = 0; has_shape(mlirValueGetType(first)) && axis < shape_of_value(first).rank;
       axis++) {
    MlirValue size = insert_size_before(op, first, axis);
    for (int i = 1; i < mlirOperationGetNumOperands(op); i++) {
      Extent next = {mlirOperationGetOperand(op, i), axis, describe("operand %d", i)};
      if (axis == joined)
        size = insert_binary(op, "arith.addi", size, insert_size_before(op, next.tensor, axis));
      else
        ask_equal(queries, op, &next, &(Extent){first, axis, describe("operand 0")});
    }
    ask_result_size(queries, op, axis, size);
  }
}

// A list of one number for each axis, whose dynamic ones are the operands from `next` on.
static void insert_list(MlirOperation op, const char *name, intptr_t *next, MlirValue *values) {
  MlirAttribute list = op_attribute(op, name);
  for (intptr_t axis = 0; axis < mlirDenseArrayGetNumElements(list); axis++) {
    int64_t value = mlirDenseI64ArrayGetElement(list, axis);
    values[axis] =
        value == DYNAMIC_SIZE ? mlirOperationGetOperand(op, (*next)++) : insert_index(op, value);
  }
}

static void query_pad(SizeQueries *queries, MlirOperation op) {
  MlirValue source = mlirOperationGetOperand(op, 0);
  MlirValue low[MAX_RANK] = {0};
  MlirValue high[MAX_RANK] = {0};
  intptr_t next = 1;
  if (!has_shape(mlirValueGetType(source)))
    return;
  insert_list(op, "static_low", &next, low);
  insert_list(op, "static_high", &next, high);
  for (int axis = 0; axis < shape_of_value(source).rank; axis++) {
    MlirValue zero = insert_index(op, 0);
    ask_true(queries, op,
             insert_binary(op, "arith.andi", insert_comparison(op, IS_AT_LEAST, low[axis], zero),
                           insert_comparison(op, IS_AT_LEAST, high[axis], zero)),
             string_ref("a padding must not be negative"));
    MlirValue padding = insert_binary(op, "arith.addi", low[axis], high[axis]);
    ask_result_size(queries, op, axis,
                    insert_binary(op, "arith.addi", insert_size_before(op, source, axis), padding));
  }
}

// The source may lack axes of size 1, so its dynamic sizes are paired with the slice's in order.
static void query_inserted(SizeQueries *queries, MlirOperation op, const MlirValue *sizes) {
  MlirAttribute known = op_attribute(op, "static_sizes");
  Extent source = {mlirOperationGetOperand(op, 0), 0, describe("source")};
  int rank = shape_of_value(source.tensor).rank;
  for (intptr_t axis = 0; axis < mlirDenseArrayGetNumElements(known); axis++) {
    while (source.axis < rank && !is_dynamic(&source))
      source.axis++;
    if (source.axis == rank || mlirDenseI64ArrayGetElement(known, axis) != DYNAMIC_SIZE)
      continue;
    SizeQuery query = {.constraint = {.kind = CONSTRAINT_EQUAL,
                                      .left_role = describe_left(op, &source),
                                      .right_role = describe("the slice's size")}};
    ask(queries, op, &query, insert_size_before(op, source.tensor, source.axis++), sizes[axis]);
  }
}

static void query_slice(SizeQueries *queries, MlirOperation op) {
  bool inserts = op_is(op, "tensor.insert_slice");
  MlirValue whole = mlirOperationGetOperand(op, inserts);
  intptr_t next = 1 + inserts;
  if (!has_shape(mlirValueGetType(whole)) ||
      (!is_dynamic_tensor(whole) && mlirOperationGetNumOperands(op) == next))
    return;
  MlirValue offsets[MAX_RANK] = {0};
  MlirValue sizes[MAX_RANK] = {0};
  MlirValue strides[MAX_RANK] = {0};
  insert_list(op, "static_offsets", &next, offsets);
  insert_list(op, "static_sizes", &next, sizes);
  insert_list(op, "static_strides", &next, strides);
  if (inserts)
    query_inserted(queries, op, sizes);
  MlirType boolean = mlirIntegerTypeGet(mlirOperationGetContext(op), 1);
  MlirValue is_empty = insert_integer_before(op, boolean, 0);
  MlirValue is_inside = insert_integer_before(op, boolean, 1);
  for (int axis = 0; axis < shape_of_value(whole).rank; axis++) {
    MlirValue limit = insert_size_before(op, whole, axis);
    MlirValue steps = insert_binary(op, "arith.subi", sizes[axis], insert_index(op, 1));
    MlirValue span = insert_binary(op, "arith.muli", steps, strides[axis]);
    MlirValue ends[] = {offsets[axis], insert_binary(op, "arith.addi", offsets[axis], span)};
    for (int end = 0; end < COUNT_OF(ends); end++)
      is_inside = insert_binary(op, "arith.andi", is_inside,
                                insert_comparison(op, IS_UNSIGNED_LESS, ends[end], limit));
    is_empty = insert_binary(op, "arith.ori", is_empty,
                             insert_comparison(op, IS_EQUAL, sizes[axis], insert_index(op, 0)));
  }
  ask_true(queries, op, insert_binary(op, "arith.ori", is_empty, is_inside),
           string_ref("a slice must lie inside its tensor"));
}

static void query_op(SizeQueries *queries, MlirOperation op) {
  NormOp norm;
  MlirAttribute maps = mlirLinalgGetIndexingMapsAttribute(op);
  if (norm_op_match(op, &norm))
    query_norm_op(queries, &norm);
  else if (maps.ptr)
    query_structured_op(queries, op, maps);
  else if (op_is(op, "tensor.cast"))
    query_cast(queries, op);
  else if (is_dynamic_elementwise(op))
    query_elementwise_op(queries, op);
  else if (op_is(op, "tensor.expand_shape") || op_is(op, "tensor.reshape"))
    query_reshape(queries, op);
  else if (op_is(op, "tensor.concat"))
    query_concat(queries, op);
  else if (op_is(op, "tensor.pad"))
    query_pad(queries, op);
  else if (op_is(op, "tensor.extract_slice") || op_is(op, "tensor.insert_slice"))
    query_slice(queries, op);
  else if (op_is(op, "cf.assert"))
    ask_true(queries, op, mlirOperationGetOperand(op, 0),
             mlirStringAttrGetValue(op_attribute(op, "msg")));
}

static void query_results(SizeQueries *queries, MlirOperation terminator) {
  for (int result = 0; result < mlirOperationGetNumOperands(terminator); result++) {
    MlirValue value = mlirOperationGetOperand(terminator, result);
    Shape shape = shape_of_value(value);
    for (int axis = 0; axis < shape.rank; axis++) {
      if (shape.sizes[axis] != DYNAMIC_SIZE)
        continue;
      MlirValue size = insert_size_before(terminator, value, axis);
      ask(queries, terminator, &(SizeQuery){true, result, axis}, size, size);
    }
    NewOp poison = {.name = "ub.poison", .result = mlirValueGetType(value)};
    mlirOperationSetOperand(terminator, result, insert_before(terminator, poison));
  }
}

static void query_function(SizeQueries *queries, MlirOperation function) {
  FOR_EACH_OP(op, op_body(function, 0))
    query_op(queries, op);
  for (MlirBlock block = op_body(function, 0); block.ptr; block = mlirBlockGetNextInRegion(block))
    if (op_is(mlirBlockGetTerminator(block), "func.return"))
      query_results(queries, mlirBlockGetTerminator(block));
}

bool insert_size_queries(MlirModule module, SizeQueries *queries) {
  MlirOperation root = mlirModuleGetOperation(module);
  MlirType arguments[] = {index_type(root), index_type(root), index_type(root)};
  declare_function(module, QUERY_FUNCTION, arguments, COUNT_OF(arguments));
  FOR_EACH_OP(op, mlirModuleGetBody(module))
    if (is_public_function(op))
      query_function(queries, op);
  return !queries->failed || error_at(mlirOperationGetLocation(root), "out of memory");
}
