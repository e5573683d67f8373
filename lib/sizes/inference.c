#include "lib/sizes/inference.h"

#include "lib/lowering/symbols.h"
#include "lib/sizes/forwarding.h"
#include "lib/sizes/module_edit.h"
#include "lib/sizes/queries.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdio.h>
#include <stdlib.h>

// The inliner must not simplify: that would fold away sizes before they are queried.
#define EXPOSE_OPS                                                                                 \
  "inline{default-pipeline=},"                                                                     \
  "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor)"
#define SIMPLIFY_SIZES "resolve-shaped-type-result-dims,canonicalize,cse"
#define REDUCE_TO_STEPS "lower-affine,arith-expand,cse"
// Marks an op with the step that it became.
#define STEP_ATTRIBUTE "size.step"
// Marks an op that gives a result its size, or a size that must match another.
#define NEEDED_ATTRIBUTE "size.needed"

//===--- Reading steps ---===//

static const struct {
  const char *name;
  StepKind kind;
  bool takes_booleans;
} OPERATORS[] = {
    {"arith.addi", STEP_ADD},
    {"arith.subi", STEP_SUBTRACT},
    {"arith.muli", STEP_MULTIPLY},
    {"arith.divsi", STEP_DIVIDE},
    {"arith.divui", STEP_UNSIGNED_DIVIDE},
    {"arith.remsi", STEP_REMAINDER},
    {"arith.remui", STEP_UNSIGNED_REMAINDER},
    {"arith.andi", STEP_AND, true},
    {"arith.ori", STEP_OR, true},
    {"arith.xori", STEP_XOR, true},
    {"arith.select", STEP_SELECT, true},
};

// In the order of arith.cmpi's predicates.
static const struct {
  StepKind kind;
  bool is_reversed;
} COMPARISONS[] = {
    {STEP_EQUAL},
    {STEP_NOT_EQUAL},
    {STEP_LESS},
    {STEP_LESS_OR_EQUAL},
    {STEP_LESS, true},
    {STEP_LESS_OR_EQUAL, true},
    {STEP_UNSIGNED_LESS},
    {STEP_UNSIGNED_LESS_OR_EQUAL},
    {STEP_UNSIGNED_LESS, true},
    {STEP_UNSIGNED_LESS_OR_EQUAL, true},
};

static bool holds(MlirValue value, Element scalar) {
  MlirType type = mlirValueGetType(value);
  return !mlirTypeIsAShaped(type) && element_of(type) == scalar;
}

static int step_of(MlirValue value) {
  MlirOperation op = defining_op(value);
  MlirAttribute step = op.ptr ? op_attribute(op, STEP_ATTRIBUTE) : (MlirAttribute){0};
  return step.ptr ? (int)mlirIntegerAttrGetValueInt(step) : NO_STEP;
}

static bool read_operands(MlirOperation op, bool is_reversed, SizeStep *step) {
  int count = step_operand_count(step->kind);
  for (int i = 0; i < count; i++) {
    step->operands[i] = step_of(mlirOperationGetOperand(op, is_reversed ? count - 1 - i : i));
    if (step->operands[i] == NO_STEP)
      return false;
  }
  return true;
}

static bool read_argument_size(MlirOperation op, SizeStep *step) {
  MlirValue tensor = mlirOperationGetOperand(op, 0);
  MlirBlock entry = op_body(mlirOperationGetParentOperation(op), 0);
  int64_t axis = 0;
  if (!mlirValueIsABlockArgument(tensor) ||
      !mlirBlockEqual(mlirBlockArgumentGetOwner(tensor), entry) ||
      !as_integer_constant(mlirOperationGetOperand(op, 1), &axis) || axis < 0 ||
      axis >= shape_of_value(tensor).rank)
    return false;
  *step = (SizeStep){.kind = STEP_ARGUMENT_SIZE,
                     .argument = (int)mlirBlockArgumentGetArgNumber(tensor),
                     .axis = (int)axis};
  return true;
}

bool read_size_operator(MlirOperation op, StepKind *kind, bool *is_reversed) {
  bool is_boolean = holds(mlirOperationGetResult(op, 0), ELEMENT_I1);
  *is_reversed = false;
  if (op_is(op, "arith.cmpi") && holds(mlirOperationGetOperand(op, 0), ELEMENT_I64)) {
    int64_t predicate = mlirIntegerAttrGetValueInt(op_attribute(op, "predicate"));
    *kind = COMPARISONS[predicate].kind;
    *is_reversed = COMPARISONS[predicate].is_reversed;
    return true;
  }
  for (int i = 0; i < COUNT_OF(OPERATORS); i++) {
    if (op_is(op, OPERATORS[i].name) && (!is_boolean || OPERATORS[i].takes_booleans)) {
      *kind = OPERATORS[i].kind;
      return true;
    }
  }
  return false;
}

static bool read_step(MlirOperation op, SizeStep *step) {
  MlirValue result = mlirOperationGetResult(op, 0);
  if (as_integer_constant(result, &step->constant)) {
    step->kind = STEP_CONSTANT;
    step->constant = holds(result, ELEMENT_I1) ? step->constant != 0 : step->constant;
    return true;
  }
  if (op_is(op, "tensor.dim"))
    return read_argument_size(op, step);
  bool is_reversed = false;
  return read_size_operator(op, &step->kind, &is_reversed) && read_operands(op, is_reversed, step);
}

static bool keeps_its_value(MlirOperation op) {
  return op_is(op, "arith.index_castui") || op_is(op, "arith.extui") ||
         (op_is(op, "arith.index_cast") && holds(mlirOperationGetOperand(op, 0), ELEMENT_I64));
}

// Where a value picks one of two tensors and their size is needed, they must agree.
static int require_agreement(MlirOperation op, SizeRules *rules) {
  MlirAttribute axis = op_attribute(op, PICKED_AXIS_ATTRIBUTE);
  if (!op_is(op, "arith.select") || !axis.ptr || !op_attribute(op, NEEDED_ATTRIBUTE).ptr)
    return NO_STEP;
  SizeConstraint same = {CONSTRAINT_EQUAL, step_of(mlirOperationGetOperand(op, 2)),
                         step_of(mlirOperationGetOperand(op, 1)), mlirOperationGetLocation(op)};
  if (same.left == NO_STEP || same.right == NO_STEP)
    return NO_STEP;
  int number = (int)mlirIntegerAttrGetValueInt(axis);
  snprintf(same.left_role.text, sizeof same.left_role.text, "axis %d of arith.select's operand 2",
           number);
  snprintf(same.right_role.text, sizeof same.right_role.text, "axis %d of its operand 1", number);
  rules->constraints[rules->constraint_count++] = same;
  return same.right;
}

static void record_step(MlirOperation op, SizeRules *rules) {
  MlirValue result = mlirOperationGetResult(op, 0);
  int index = NO_STEP;
  if (!holds(result, ELEMENT_I64) && !holds(result, ELEMENT_I1))
    return;
  if (keeps_its_value(op) && !holds(result, ELEMENT_I1))
    index = step_of(mlirOperationGetOperand(op, 0));
  else if (read_step(op, &rules->steps[rules->step_count]))
    index = rules->step_count++;
  else
    index = require_agreement(op, rules);
  MlirType type = mlirIndexTypeGet(mlirOperationGetContext(op));
  mlirOperationSetAttributeByName(op, string_ref(STEP_ATTRIBUTE), mlirIntegerAttrGet(type, index));
}

//===--- Reading answers ---===//

static bool is_redundant(const SizeRules *rules, const SizeConstraint *constraint) {
  const SizeStep *left = &rules->steps[constraint->left];
  if (constraint->kind == CONSTRAINT_EQUAL && constraint->left == constraint->right)
    return true;
  if (constraint->kind == CONSTRAINT_TRUE && left->kind == STEP_CONSTANT && left->constant)
    return true;
  for (int i = 0; i < rules->constraint_count; i++) {
    const SizeConstraint *known = &rules->constraints[i];
    if (known->kind == constraint->kind && known->left == constraint->left &&
        known->right == constraint->right)
      return true;
  }
  return false;
}

// A result's size is known only if every return gives the same.
enum { CONFLICTING_STEPS = NO_STEP - 1 };

static void record_answer(MlirOperation call, const SizeQueries *queries, Interface *interface) {
  int64_t number = 0;
  if (!as_integer_constant(mlirOperationGetOperand(call, 0), &number))
    return;
  const SizeQuery *query = &queries->items[number];
  SizeConstraint constraint = query->constraint;
  constraint.left = step_of(mlirOperationGetOperand(call, 1));
  constraint.right = step_of(mlirOperationGetOperand(call, 2));
  SizeRules *rules = &interface->rules;
  if (query->is_result_size) {
    int *step = &interface->results[query->result].size_steps[query->axis];
    bool agrees = constraint.left != NO_STEP && (*step == NO_STEP || *step == constraint.left);
    *step = agrees ? constraint.left : CONFLICTING_STEPS;
  } else if (constraint.left != NO_STEP && constraint.right != NO_STEP &&
             !is_redundant(rules, &constraint)) {
    rules->constraints[rules->constraint_count++] = constraint;
  }
}

static bool is_query(MlirOperation op) {
  return op_is(op, "func.call") &&
         string_is(mlirFlatSymbolRefAttrGetValue(op_attribute(op, "callee")), QUERY_FUNCTION);
}

static bool needs_exact_size(MlirOperation op, const SizeQueries *queries) {
  int64_t number = 0;
  if (!is_query(op) || !as_integer_constant(mlirOperationGetOperand(op, 0), &number))
    return false;
  const SizeQuery *query = &queries->items[number];
  return query->is_result_size ||
         (query->constraint.kind == CONSTRAINT_EQUAL &&
          !mlirValueEqual(mlirOperationGetOperand(op, 1), mlirOperationGetOperand(op, 2)));
}

static bool mark_needed_ops(MlirOperation function, const SizeQueries *queries) {
  MlirAttribute mark = mlirUnitAttrGet(mlirOperationGetContext(function));
  OpList needed = {0};
  bool ok = true;
  for (MlirBlock block = op_body(function, 0); block.ptr; block = mlirBlockGetNextInRegion(block))
    FOR_EACH_OP(op, block)
      ok = ok && (!needs_exact_size(op, queries) || op_list_append(&needed, op));
  for (size_t i = 0; ok && i < needed.count; i++) {
    for (intptr_t k = 0; ok && k < mlirOperationGetNumOperands(needed.ops[i]); k++) {
      MlirOperation op = defining_op(mlirOperationGetOperand(needed.ops[i], k));
      if (!op.ptr || !op_is_of(op, "arith") || op_attribute(op, NEEDED_ATTRIBUTE).ptr)
        continue;
      mlirOperationSetAttributeByName(op, string_ref(NEEDED_ATTRIBUTE), mark);
      ok = op_list_append(&needed, op);
    }
  }
  op_list_deinit(&needed);
  return ok;
}

static MlirWalkResult count_op(MlirOperation op, void *count) {
  (void)op;
  ++*(size_t *)count;
  return MlirWalkResultAdvance;
}

static size_t count_ops(MlirOperation root) {
  size_t count = 0;
  mlirOperationWalk(root, count_op, &count, MlirWalkPreOrder);
  return count;
}

static bool read_rules(MlirOperation function, const SizeQueries *queries, Interface *interface) {
  SizeRules *rules = &interface->rules;
  size_t most = count_ops(function) + 1;
  rules->steps = calloc(most, sizeof *rules->steps);
  rules->constraints = calloc(most, sizeof *rules->constraints);
  if (!rules->steps || !rules->constraints)
    return error_at(interface->location, "out of memory");
  if (!mark_needed_ops(function, queries))
    return false;
  for (MlirBlock block = op_body(function, 0); block.ptr; block = mlirBlockGetNextInRegion(block)) {
    FOR_EACH_OP(op, block) {
      if (is_query(op))
        record_answer(op, queries, interface);
      else if (mlirOperationGetNumResults(op) == 1)
        record_step(op, rules);
    }
  }
  for (int i = 0; i < interface->result_count; i++)
    for (int axis = 0; axis < MAX_RANK; axis++)
      if (interface->results[i].size_steps[axis] == CONFLICTING_STEPS)
        interface->results[i].size_steps[axis] = NO_STEP;
  return true;
}

//===--- The analysis ---===//

// Each round looks through more ops, which then die.
static bool simplify_sizes(MlirModule module) {
  size_t fewest = SIZE_MAX;
  prepare_size_forwarding(module);
  for (;;) {
    if (!run_passes(module, SIMPLIFY_SIZES))
      return false;
    size_t count = count_ops(mlirModuleGetOperation(module));
    if (forward_sizes(module))
      fewest = SIZE_MAX;
    else if (count < fewest)
      fewest = count;
    else
      return run_passes(module, REDUCE_TO_STEPS);
  }
}

static bool has_dynamic_port(const Interfaces *interfaces) {
  for (int i = 0; i < interfaces->count; i++) {
    const Interface *interface = &interfaces->functions[i];
    for (int argument = 0; argument < interface->argument_count; argument++)
      if (port_is_dynamic(&interface->arguments[argument]))
        return true;
    for (int result = 0; result < interface->result_count; result++)
      if (port_is_dynamic(&interface->results[result]))
        return true;
  }
  return false;
}

bool infer_sizes(MlirModule module, Interfaces *interfaces) {
  if (!has_dynamic_port(interfaces))
    return true;
  MlirModule copy = mlirModuleFromOperation(mlirOperationClone(mlirModuleGetOperation(module)));
  MlirContext context = mlirModuleGetContext(module);
  bool allowed_unregistered = mlirContextGetAllowUnregisteredDialects(context);
  mlirContextSetAllowUnregisteredDialects(context, true);
  SizeQueries queries = {0};
  bool ok =
      run_passes(copy, EXPOSE_OPS) && insert_size_queries(copy, &queries) && simplify_sizes(copy);
  Interface *next = interfaces->functions;
  FOR_EACH_OP(op, mlirModuleGetBody(copy))
    if (ok && is_public_function(op))
      ok = read_rules(op, &queries, next++);
  free(queries.items);
  mlirModuleDestroy(copy);
  mlirContextSetAllowUnregisteredDialects(context, allowed_unregistered);
  return ok;
}
