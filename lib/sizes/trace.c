// Control flow. The other ops' rules are in integer_ops.c, compute_ops.c and shape_ops.c.
#include "lib/sizes/trace.h"

#include "lib/sizes/traced_copy.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

static TracedValue traced_operand(const SizeTrace *trace, MlirOperation op, intptr_t index) {
  return traced_value(&trace->values, op_operand(op, index));
}

static TracedValue select_value(SizeTrace *trace, int condition, TracedValue if_true,
                                TracedValue if_false) {
  TracedValue chosen = unknown_value();
  for (int i = 0; i < MAX_RANK; i++)
    chosen.steps[i] =
        step_select(&trace->values.steps, condition, if_true.steps[i], if_false.steps[i]);
  return chosen;
}

static void pass_operands(SizeTrace *trace, MlirOperation op, MlirBlock target) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++)
    define_value(&trace->values, mlirBlockGetArgument(target, i), traced_operand(trace, op, i));
}

//===--- Regions ---===//

static MlirBlock next_block(const SizeTrace *trace, MlirBlock block) {
  const void *next = pointer_map_get(&trace->next_blocks, block.ptr);
  return (MlirBlock){next == block.ptr ? NULL : (void *)next};
}

// In this order a block comes after all that dominate it, whatever their order in the region.
static void link_successors(SizeTrace *trace, MlirBlock block, MlirBlock *last) {
  MlirOperation end = mlirBlockGetTerminator(block);
  for (intptr_t i = 0; i < mlirOperationGetNumSuccessors(end); i++) {
    MlirBlock target = mlirOperationGetSuccessor(end, i);
    if (pointer_map_get(&trace->next_blocks, target.ptr))
      continue;
    trace->values.steps.failed |= !pointer_map_set(&trace->next_blocks, last->ptr, target.ptr) ||
                                  !pointer_map_set(&trace->next_blocks, target.ptr, target.ptr);
    *last = target;
  }
}

// `is_entered` tells whether the region runs when its op does. That is known of its first block
// alone.
static bool trace_region(SizeTrace *trace, MlirBlock entry, int is_entered) {
  TracedValues *values = &trace->values;
  if (!entry.ptr || step_is(&values->steps, is_entered, 0))
    return true;
  int outer = values->condition;
  values->condition = step_both(&values->steps, outer, is_entered);
  bool ok = true;
  for (MlirBlock block = entry, last = entry; block.ptr; block = next_block(trace, block)) {
    link_successors(trace, block, &last);
    FOR_EACH_OP(op, block)
      ok = ok && trace->visit(trace, op);
    values->condition = NO_STEP;
  }
  values->condition = outer;
  return ok;
}

// What every way out of a traced region agrees on.
static TracedValue region_result(SizeTrace *trace, MlirBlock entry, intptr_t index) {
  TracedValue result = unknown_value();
  bool is_first = true;
  for (MlirBlock block = entry; block.ptr; block = next_block(trace, block)) {
    MlirOperation last = mlirBlockGetTerminator(block);
    if (!op_is(last, "func.return") && !op_is(last, "scf.yield"))
      continue;
    TracedValue next = traced_operand(trace, last, index);
    result = is_first ? next : select_value(trace, NO_STEP, result, next);
    is_first = false;
  }
  return result;
}

// For an op that runs a region once, and has its results.
static bool trace_through(SizeTrace *trace, MlirOperation op, MlirBlock entry) {
  if (!trace_region(trace, entry, step_constant(&trace->values.steps, 1)))
    return false;
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    define_value(&trace->values, op_result(op, i), region_result(trace, entry, i));
  return true;
}

static bool trace_execute_region(SizeTrace *trace, MlirOperation op) {
  return trace_through(trace, op, op_body(op, 0));
}

//===--- Branches ---===//

static bool trace_jump(SizeTrace *trace, MlirOperation op) {
  MlirBlock target = mlirOperationGetSuccessor(op, 0);
  if (mlirBlockGetNumPredecessors(target) == 1)
    pass_operands(trace, op, target);
  return true;
}

static bool trace_if(SizeTrace *trace, MlirOperation op) {
  int holds = operand_step(&trace->values, op, 0);
  if (!trace_region(trace, op_body(op, 0), holds) ||
      !trace_region(trace, op_body(op, 1), step_with(&trace->values.steps, STEP_EQUAL, holds, 0)))
    return false;
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    define_value(&trace->values, op_result(op, i),
                 select_value(trace, holds, region_result(trace, op_body(op, 0), i),
                              region_result(trace, op_body(op, 1), i)));
  return true;
}

// Where data picks one of two tensors, a size is known on the condition that both have it.
static int assume_same_size(TracedValues *values, MlirOperation select, int axis) {
  int first = size_step(values, op_operand(select, 1), axis);
  int second = size_step(values, op_operand(select, 2), axis);
  SizeConstraint same =
      relate_sizes(values, select, CONSTRAINT_EQUAL, op_axis(select, "operand 2", axis, second),
                   its_axis("operand 1", axis, first), NULL);
  return step_assuming(&values->steps, first, &same);
}

static bool trace_select(SizeTrace *trace, MlirOperation op) {
  TracedValues *values = &trace->values;
  MlirValue result = op_result(op, 0);
  if (mlirTypeIsAShaped(type_of(op_operand(op, 0)))) {
    trace_compute_op(values, op);
    return true;
  }
  TracedValue chosen = select_value(trace, operand_step(values, op, 0),
                                    traced_operand(trace, op, 1), traced_operand(trace, op, 2));
  bool may_assume = has_shape(type_of(result)) && (!trace->is_simplified || is_written_select(op));
  Shape shape = may_assume ? shape_of_value(result) : (Shape){0};
  for (int axis = 0; axis < shape.rank; axis++)
    if (shape.sizes[axis] == DYNAMIC_SIZE && chosen.steps[axis] == NO_STEP)
      chosen.steps[axis] = assume_same_size(values, op, axis);
  define_value(values, result, chosen);
  return true;
}

static bool trace_assert(SizeTrace *trace, MlirOperation op) {
  MlirStringRef message = mlirStringAttrGetValue(op_attribute(op, "msg"));
  require_true(&trace->values, op, operand_step(&trace->values, op, 0),
               describe("%.*s", (int)message.length, message.data).text);
  return true;
}

//===--- Loops ---===//

static TracedValue initial_value(const SizeTrace *trace, MlirOperation loop, intptr_t result) {
  return traced_operand(trace, loop, tied_operand(op_result(loop, result)));
}

typedef enum { NO_ITERATION, ONE_ITERATION, ANY_ITERATIONS } TripCount;

static TripCount count_iterations(const TracedValues *values, MlirOperation loop) {
  enum { START, END, STRIDE, BOUND_COUNT };
  int64_t bounds[BOUND_COUNT];
  for (int i = 0; i < BOUND_COUNT; i++)
    if (!step_is_known(&values->steps, operand_step(values, loop, i), &bounds[i]) || bounds[i] < 0)
      return ANY_ITERATIONS;
  int64_t length = bounds[END] - bounds[START];
  return length <= 0 ? NO_ITERATION : length <= bounds[STRIDE] ? ONE_ITERATION : ANY_ITERATIONS;
}

static MlirValue carried_value(MlirOperation loop, intptr_t result) {
  return mlirBlockGetArgument(op_body(loop, 0), 1 + result);
}

// Takes the carried values and the results to be the initial ones, but for what is seen to change.
static void assume_kept(SizeTrace *trace, MlirOperation loop) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(loop); i++) {
    TracedValue kept = initial_value(trace, loop, i);
    FOR_EACH_BIT(step, pointer_map_get_number(&trace->changing, carried_value(loop, i).ptr))
      kept.steps[step] = NO_STEP;
    define_value(&trace->values, carried_value(loop, i), kept);
    define_value(&trace->values, op_result(loop, i), kept);
  }
}

// Whether the iteration just traced changed anything that was taken to be kept.
static bool note_changes(SizeTrace *trace, MlirOperation loop) {
  bool found = false;
  for (intptr_t i = 0; i < mlirOperationGetNumResults(loop); i++) {
    MlirValue carried = carried_value(loop, i);
    TracedValue before = traced_value(&trace->values, carried);
    TracedValue after = region_result(trace, op_body(loop, 0), i);
    uint64_t changing = pointer_map_get_number(&trace->changing, carried.ptr);
    for (int step = 0; step < MAX_RANK; step++) {
      if (before.steps[step] != NO_STEP && before.steps[step] != after.steps[step]) {
        changing |= BIT(step);
        found = true;
      }
    }
    trace->values.steps.failed |= !pointer_map_set_number(&trace->changing, carried.ptr, changing);
  }
  return found;
}

// By induction, a size is kept if an iteration that gets the initial one yields it again. What
// changes is remembered, so that the iterations of nested loops don't multiply.
static bool trace_for(SizeTrace *trace, MlirOperation loop) {
  TripCount iterations = count_iterations(&trace->values, loop);
  do {
    assume_kept(trace, loop);
    if (iterations == NO_ITERATION)
      return true;
    if (iterations == ONE_ITERATION)
      return trace_through(trace, loop, op_body(loop, 0));
    if (!trace_region(trace, op_body(loop, 0), NO_STEP))
      return false;
  } while (note_changes(trace, loop));
  return true;
}

// Its iterations write parts of the shared outputs, whose sizes therefore stay.
static bool trace_forall(SizeTrace *trace, MlirOperation loop) {
  MlirBlock body = op_body(loop, 0);
  intptr_t count = mlirOperationGetNumResults(loop);
  for (intptr_t i = 0; i < count; i++) {
    TracedValue shared = initial_value(trace, loop, i);
    define_value(&trace->values,
                 mlirBlockGetArgument(body, mlirBlockGetNumArguments(body) - count + i), shared);
    define_value(&trace->values, op_result(loop, i), shared);
  }
  return trace_region(trace, body, NO_STEP);
}

//===--- Calls ---===//

MlirOperation trace_callee(const SizeTrace *trace, MlirOperation call) {
  return mlirSymbolTableLookup(trace->symbols,
                               mlirFlatSymbolRefAttrGetValue(op_attribute(call, "callee")));
}

bool trace_can_enter(const SizeTrace *trace, MlirOperation callee) {
  for (int i = 0; i <= trace->call_depth; i++)
    if (trace->calls[i].ptr == callee.ptr)
      return false;
  return is_defined_function(callee) && trace->call_depth < MAX_CALL_DEPTH;
}

static bool trace_call(SizeTrace *trace, MlirOperation call) {
  TracedValues *values = &trace->values;
  MlirOperation callee = trace_callee(trace, call);
  if (!trace_can_enter(trace, callee))
    return true;
  MlirLocation outer = values->call_site;
  MlirLocation here = mlirOperationGetLocation(call);
  values->call_site = outer.ptr ? mlirLocationCallSiteGet(here, outer) : here;
  trace->calls[++trace->call_depth] = callee;
  pass_operands(trace, call, op_body(callee, 0));
  bool ok = trace_through(trace, call, op_body(callee, 0));
  trace->call_depth--;
  values->call_site = outer;
  return ok;
}

//===--- Any op ---===//

static const struct {
  const char *name;
  bool (*trace)(SizeTrace *trace, MlirOperation op);
} CONTROL_RULES[] = {
    {"arith.select", trace_select},
    {"cf.assert", trace_assert},
    {"cf.br", trace_jump},
    {"func.call", trace_call},
    {"scf.execute_region", trace_execute_region},
    {"scf.for", trace_for},
    {"scf.forall", trace_forall},
    {"scf.if", trace_if},
};

static bool exceeds_rank(MlirValue value) {
  MlirType type = type_of(value);
  return mlirTypeIsAShaped(type) && mlirShapedTypeHasRank(type) && !has_shape(type);
}

static bool apply_rule(SizeTrace *trace, MlirOperation op) {
  // The ops of a loop or a callee are traced many times.
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    if (record_map_find(&trace->values.records, op_result(op, i).ptr))
      define_value(&trace->values, op_result(op, i), unknown_value());
  if (op_has_value(op, exceeds_rank))
    return true;
  for (int i = 0; i < COUNT_OF(CONTROL_RULES); i++)
    if (op_is(op, CONTROL_RULES[i].name))
      return CONTROL_RULES[i].trace(trace, op);
  if (!trace_integer_op(&trace->values, op) && !trace_shape_op(&trace->values, op) &&
      !trace_compute_op(&trace->values, op))
    trace_by_origin(&trace->values, op);
  return true;
}

bool trace_op(SizeTrace *trace, MlirOperation op) {
  // Inside a region, constraints are plain assertions, so they never turn the assumption that a
  // select's two tensors agree into a rule.
  bool only_asserts = trace->values.only_asserts;
  trace->values.only_asserts |= op_is_of(op, "scf");
  bool ok = apply_rule(trace, op);
  trace->values.only_asserts = only_asserts;
  return ok && (!trace->values.steps.failed || error_out_of_memory(mlirOperationGetLocation(op)));
}

//===--- The function ---===//

void size_trace_init(SizeTrace *trace, Interface *interface) {
  *trace = (SizeTrace){.values = {{&interface->rules}, {sizeof(TracedValue)}},
                       .visit = trace_op,
                       .interface = interface};
  trace->values.condition = step_constant(&trace->values.steps, 1);
}

void size_trace_enter(SizeTrace *trace, MlirOperation function, MlirSymbolTable symbols) {
  trace->calls[0] = function;
  trace->symbols = symbols;
  TracedValues *values = &trace->values;
  const Interface *interface = trace->interface;
  for (int i = 0; i < interface->argument_count; i++) {
    const Shape *shape = &interface->arguments[i].shape;
    TracedValue argument = unknown_value();
    for (int axis = 0; axis < shape->rank; axis++)
      if (shape->sizes[axis] == DYNAMIC_SIZE)
        argument.steps[axis] = step_argument_size(&values->steps, i, axis);
    define_value(values, mlirBlockGetArgument(op_body(function, 0), i), argument);
  }
}

bool size_trace_run(SizeTrace *trace) {
  Steps *steps = &trace->values.steps;
  MlirBlock entry = op_body(trace->calls[0], 0);
  if (!trace_region(trace, entry, trace->values.condition))
    return false;
  for (int i = 0; i < trace->interface->result_count; i++) {
    Port *port = &trace->interface->results[i];
    TracedValue result = region_result(trace, entry, i);
    for (int axis = 0; axis < port->shape.rank; axis++) {
      int64_t size = port->shape.sizes[axis];
      if (port->size_steps[axis] != NO_STEP)
        continue;
      port->size_steps[axis] =
          size == DYNAMIC_SIZE ? result.steps[axis] : step_constant(steps, size);
      steps_keep(steps, &port->size_steps[axis], 1);
    }
  }
  // Simplifying moves equalities out of their regions.
  steps_settle_assumptions(steps, trace->is_simplified ? 0 : BIT(CONSTRAINT_EQUAL));
  return true;
}

bool size_trace_finish(SizeTrace *trace) {
  return steps_finish(&trace->values.steps) || error_out_of_memory(trace->interface->location);
}

void size_trace_deinit(SizeTrace *trace) {
  steps_deinit(&trace->values.steps);
  record_map_deinit(&trace->values.records);
  pointer_map_deinit(&trace->changing);
  pointer_map_deinit(&trace->next_blocks);
}
