#include "tools/norm-run/check.h"

#include "lib/builder/dialects.h"
#include "lib/builder/function.h"
#include "lib/lowering/symbols.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"
#include "tools/common/report.h"
#include "tools/norm-run/indexing.h"
#include "tools/norm-run/reference.h"

#include <inttypes.h>
#include <math.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// An op's operands and then its results, and how many of those one op can have.
enum {
  SLOT_COUNT = OPERAND_COUNT + RESULT_COUNT,
  // A gradient op has the most, and lacks quant_scale and zero_point.
  MAX_SLOTS = OPERAND_COUNT - 2 + MAX_RESULTS,
  MAX_REPORTED_OPS = 5
};

// What is kept of an op once it has been lowered away.
typedef struct {
  Checker *checker;
  // Only its kind and attributes stay valid.
  NormOp op;
  MlirLocation location;
  // ELEMENT_NONE where a slot is absent.
  Element elements[SLOT_COUNT];
  int ranks[SLOT_COUNT];
  bool has_run;
  bool has_failed;
} WatchedOp;

// A declaration of `observe`, for one list of types.
typedef struct {
  MlirType type;
  MlirOperation function;
  char symbol[64];
} Observer;

struct Checker {
  const Device *device;
  // An op in a parallel loop is observed on several threads.
  pthread_mutex_t lock;
  WatchedOp *ops;
  size_t op_count;
  Observer *observers;
  // One for each observer.
  NormSymbol *symbols;
  size_t observer_count;
  int run_count;
  int failed_count;
  int64_t value_count;
  int64_t not_finite_count;
  // Of the value that came nearest to its bound.
  double worst_error;
  double worst_bound;
};

//===--- Comparing ---===//

static double slack_of(const ReferenceOutput *reference, Result result, int64_t i) {
  if (result_info(result)->is_gradient)
    return array_get(&reference->gradient_slack[result], i);
  if (!reference->sum_slack.data)
    return 0;
  if (result == RESULT_QUANT_SCALE)
    return array_get(&reference->found_scale_slack, i);
  if (result == RESULT_OUTPUT || result == RESULT_SUM)
    return array_get(result == RESULT_SUM ? &reference->sum_slack : &reference->output_slack, i);
  double slack = array_get(&reference->mean_slack, i);
  // An unbiased variance is up to twice the other.
  return result == RESULT_MEAN ? slack
                               : 2 * slack * (2 * array_get(&reference->deviation, i) + slack);
}

// The accuracy tables of docs/ops.md and docs/gpu.md.
static double allowed_error(const WatchedOp *watched, const ReferenceOutput *reference,
                            Result result, int64_t i) {
  double slack = slack_of(reference, result, i);
  if (result == RESULT_SUM)
    return slack;
  double expected = array_get(&reference->results[result], i);
  double size = result == RESULT_MEAN ? 1 + array_get(&reference->deviation, i) : 1;
  if (result == RESULT_QUANT_SCALE)
    size = 1 / element_largest(watched->op.output_element);
  if (result_info(result)->is_gradient)
    size = array_get(&reference->gradient_size[result], i);
  Element arithmetic = ELEMENT_F32;
  FOR_EACH_BIT(slot, BIT(OPERAND_INPUT) | BIT(OPERAND_GRAD) | BIT(OPERAND_SUM_GRAD) |
                         BIT(OPERAND_COUNT + RESULT_OUTPUT) | BIT(OPERAND_COUNT + RESULT_SUM))
    arithmetic = element_for_arithmetic(arithmetic, watched->elements[slot]);
  Element stored = watched->elements[OPERAND_COUNT + result];
  double relative = arithmetic == ELEMENT_F64 ? 1e-12 : watched->checker->device->f32_bound;
  double bound = slack + relative * (size + fabs(expected));
  bool is_narrower = stored != arithmetic && stored != ELEMENT_F64 && !is_quantized(stored);
  return is_narrower ? bound + element_ulp(stored, expected) : bound;
}

static bool is_right(Checker *checker, double actual, double expected, double bound,
                     Element stored) {
  if (!isfinite(actual) || !isfinite(expected)) {
    checker->not_finite_count++;
    return isnan(expected) ? isnan(actual) : actual == element_round(stored, expected);
  }
  double error = fabs(actual - expected);
  if (bound > 0 && error * checker->worst_bound >= checker->worst_error * bound) {
    checker->worst_error = error;
    checker->worst_bound = bound;
  }
  return error <= bound;
}

// An 8-bit value is right if a number within the bound quantizes to it.
static bool is_quantized_right(Checker *checker, double actual, double exact, double bound,
                               Quantization how) {
  double expected = reference_quantize(how, exact);
  checker->not_finite_count += !isfinite(exact);
  if (actual == expected || isnan(actual) || isnan(expected) || !isfinite(exact))
    return actual == expected || (isnan(actual) && isnan(expected));
  double low = reference_quantize(how, exact - bound),
         high = reference_quantize(how, exact + bound);
  return actual >= fmin(low, high) && actual <= fmax(low, high);
}

static bool compare_result(const WatchedOp *watched, Result result, const Array *arrays,
                           const ReferenceOutput *reference) {
  const Array *actual = &arrays[OPERAND_COUNT + result];
  static const char *const NAMES[RESULT_COUNT] = {"y", "mean", "variance", "sum"};
  const Array *expected = &reference->results[result];
  Text first_wrong = {0};
  int64_t wrong_count = 0;
  for (int64_t i = 0; i < actual->count; i++) {
    double value = array_get(expected, i);
    double bound = allowed_error(watched, reference, result, i);
    bool is_sound = false;
    if (is_quantized(actual->element)) {
      Quantization how =
          quantization_at(&watched->op, arrays, &arrays[OPERAND_COUNT + RESULT_QUANT_SCALE], i);
      is_sound = is_quantized_right(watched->checker, array_get(actual, i), value, bound, how);
      value = reference_quantize(how, value);
      bound = NAN;
    } else {
      is_sound = is_right(watched->checker, array_get(actual, i), value, bound, actual->element);
    }
    watched->checker->value_count++;
    if (is_sound || wrong_count++ > 0)
      continue;
    text_printf(&first_wrong, "%s[", NAMES[result] ? NAMES[result] : result_info(result)->name);
    for (int axis = 0; axis < actual->shape.rank; axis++)
      text_printf(&first_wrong, "%s%" PRId64, axis ? ", " : "",
                  cursor_at(actual, i).coordinates[axis]);
    text_printf(&first_wrong, "] is %.17g, but should be %.17g", array_get(actual, i), value);
    if (isfinite(bound))
      text_printf(&first_wrong, " within %.3g", bound);
  }
  if (wrong_count > 0 && watched->checker->failed_count < MAX_REPORTED_OPS)
    error_at(watched->location, "%s: %s; %" PRId64 " of %" PRId64 " values are wrong",
             norm_op_info(&watched->op)->name, text_string(&first_wrong), wrong_count,
             actual->count);
  text_deinit(&first_wrong);
  return wrong_count == 0;
}

static void compare_op(WatchedOp *watched, const Array *arrays) {
  ReferenceOutput reference;
  double gate_error = watched->checker->device->f32_bound / 10;
  bool ok = (watched->op.is_gradient ? reference_differentiate : reference_evaluate)(
      &watched->op, arrays, gate_error, &reference);
  for (Result result = RESULT_OUTPUT; ok && result < RESULT_COUNT; result++)
    ok = compare_result(watched, result, arrays, &reference);
  reference_output_deinit(&reference);
  watched->checker->run_count += !watched->has_run;
  watched->checker->failed_count += !ok;
  watched->has_run = true;
  watched->has_failed = !ok;
}

// A tensor as MLIR's C interface passes it.
typedef struct {
  void *allocated;
  void *aligned;
  int64_t offset;
  int64_t sizes[];
} MemRef;

// Tensors cross a function's boundary in contiguous buffers.
static Array view_of(const MemRef *descriptor, Element element, int rank) {
  Array array = {.element = element, .shape.rank = rank};
  memcpy(array.shape.sizes, descriptor->sizes, (size_t)rank * sizeof(int64_t));
  array.count = shape_count(&array.shape, ALL_AXES(rank));
  array.data = (char *)descriptor->aligned + descriptor->offset * element_info(element)->bytes;
  return array;
}

// It takes the slots that the op has, in their order, and ignores the rest.
static void observe(WatchedOp *watched, const MemRef *a, const MemRef *b, const MemRef *c,
                    const MemRef *d, const MemRef *e, const MemRef *f, const MemRef *g,
                    const MemRef *h, const MemRef *i, const MemRef *j, const MemRef *k,
                    const MemRef *l, const MemRef *m, const MemRef *n, const MemRef *o,
                    const MemRef *p) {
  const MemRef *descriptors[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p};
  _Static_assert(COUNT_OF(descriptors) == MAX_SLOTS, "one parameter for each slot");
  Array arrays[SLOT_COUNT] = {0};
  for (int slot = 0, next = 0; slot < SLOT_COUNT; slot++)
    if (watched->elements[slot] != ELEMENT_NONE)
      arrays[slot] = view_of(descriptors[next++], watched->elements[slot], watched->ranks[slot]);
  pthread_mutex_lock(&watched->checker->lock);
  if (!watched->has_failed)
    compare_op(watched, arrays);
  pthread_mutex_unlock(&watched->checker->lock);
}

void checker_observe_results(Checker *checker, const Array *added) {
  for (size_t i = 0; i < checker->op_count; i++) {
    Array arrays[SLOT_COUNT] = {0};
    for (int slot = 0; slot < SLOT_COUNT; slot++)
      if (checker->ops[i].elements[slot] != ELEMENT_NONE)
        arrays[slot] = *added++;
    compare_op(&checker->ops[i], arrays);
  }
}

bool checker_conclude(const Checker *checker, FILE *stream) {
  const char *plural = checker->run_count == 1 ? "" : "s";
  if (checker->run_count == 0)
    return report_error("--check has nothing to check: these inputs run none of the norm ops");
  if (checker->failed_count > 0)
    return report_error("check failed for %d of %d norm op%s", checker->failed_count,
                        checker->run_count, plural);
  fprintf(stream, "check: passed, %d norm op%s, %" PRId64 " values", checker->run_count, plural,
          checker->value_count);
  if (checker->not_finite_count > 0)
    fprintf(stream, " (%" PRId64 " not finite)", checker->not_finite_count);
  if (checker->worst_bound > 0)
    fprintf(stream, ", worst error %.2g where %.2g is allowed", checker->worst_error,
            checker->worst_bound);
  fputc('\n', stream);
  return true;
}

//===--- Instrumenting ---===//

static MlirOperation declare_observer(Builder b, MlirModule module, const char *name,
                                      MlirType type) {
  // Unless it is told, bufferization assumes that an unknown function writes its arguments.
  MlirAttribute arguments[1 + MAX_SLOTS] = {ir_parse_attribute(&b, "{}")};
  for (int slot = 0; slot < MAX_SLOTS; slot++)
    arguments[1 + slot] = ir_parse_attribute(&b, "{bufferization.access = \"read\"}");
  mlirRewriterBaseSetInsertionPointToEnd(b.rewriter, mlirModuleGetBody(module));
  MlirOperation function = ir_function(&b, name, type, true);
  op_set_attribute(function, "arg_attrs",
                   mlirArrayAttrGet(b.context, COUNT_OF(arguments), arguments));
  op_set_attribute(function, "llvm.emit_c_interface", ir_unit_attribute(&b));
  return function;
}

static MlirOperation observer_for(Checker *checker, Builder b, MlirModule module,
                                  const MlirValue *arguments) {
  MlirType types[1 + MAX_SLOTS];
  for (int i = 0; i < COUNT_OF(types); i++)
    types[i] = type_of(arguments[i]);
  MlirType type = mlirFunctionTypeGet(b.context, COUNT_OF(types), types, 0, NULL);
  size_t index = 0;
  while (index < checker->observer_count && !mlirTypeEqual(checker->observers[index].type, type))
    index++;
  Observer *observer = &checker->observers[index];
  if (index < checker->observer_count)
    return observer->function;

  observer->type = type;
  snprintf(observer->symbol, sizeof observer->symbol, C_INTERFACE_PREFIX "check.observe.%zu",
           index);
  checker->symbols[checker->observer_count++] =
      (NormSymbol){observer->symbol, (void (*)(void))observe};
  observer->function =
      declare_observer(b, module, observer->symbol + strlen(C_INTERFACE_PREFIX), type);
  return observer->function;
}

static MlirValue slot_value(const NormOp *op, int slot) {
  return slot < OPERAND_COUNT ? op->operands[slot] : op->results[slot - OPERAND_COUNT];
}

static void watch(Checker *checker, NormOp op) {
  WatchedOp *watched = &checker->ops[checker->op_count++];
  *watched = (WatchedOp){checker, op, mlirOperationGetLocation(op.operation)};
  for (int slot = 0; slot < SLOT_COUNT; slot++) {
    MlirValue value = slot_value(&op, slot);
    if (value.ptr) {
      watched->elements[slot] = element_in(value);
      watched->ranks[slot] = rank_of(value);
    }
  }
}

static void call_observer(WatchedOp *watched, MlirModule module, MlirRewriterBase rewriter) {
  MlirOperation next = mlirOperationGetNextInBlock(watched->op.operation);
  Builder b = builder_before(rewriter, next);
  MlirValue arguments[1 + MAX_SLOTS] = {
      ir_value(&b, "arith.constant", RESULTS(ir_integer_type(&b, 64)),
               ATTRIBUTES({"value", ir_integer_attribute(&b, 64, (int64_t)(intptr_t)watched)}))};
  // The input fills up the list, so that one C function serves every op.
  fill_values(arguments + 1, MAX_SLOTS, watched->op.operands[OPERAND_INPUT]);
  for (int slot = 0, count = 0; slot < SLOT_COUNT; slot++)
    if (slot_value(&watched->op, slot).ptr)
      arguments[++count] = slot_value(&watched->op, slot);
  MlirOperation observer = observer_for(watched->checker, b, module, arguments);
  b = builder_before(rewriter, next);
  ir_call(&b, observer, arguments, COUNT_OF(arguments));
}

// Has the function return them after its own results, in the order of checker_observe_results.
static bool return_slots(const Checker *checker, MlirOperation function) {
  MlirOperation end = mlirBlockGetTerminator(op_body(function, 0));
  intptr_t count = mlirOperationGetNumOperands(end);
  MlirValue *values = allocate((size_t)count + checker->op_count * SLOT_COUNT, sizeof *values);
  bool ok = values != NULL;
  for (intptr_t i = 0; ok && i < count; i++)
    values[i] = op_operand(end, i);
  for (size_t i = 0; ok && i < checker->op_count; i++) {
    const NormOp *op = &checker->ops[i].op;
    ok = (op_is(end, "func.return") &&
          mlirBlockEqual(mlirOperationGetBlock(op->operation), op_body(function, 0))) ||
         op_error(op->operation, "can't be checked on this device inside a loop or a branch");
    for (int slot = 0; slot < SLOT_COUNT; slot++)
      if (slot_value(op, slot).ptr)
        values[count++] = slot_value(op, slot);
  }
  if (ok)
    mlirOperationSetOperands(end, count, values);
  free(values);
  // There must be as many of these as results, or none.
  mlirOperationRemoveAttributeByName(function, string_ref("res_attrs"));
  return ok && set_function_type(function);
}

static bool instrument(Checker *checker, MlirModule module, const char *function) {
  size_t count = 0;
  FOR_EACH_NESTED_OP(each, mlirModuleGetOperation(module))
    count += is_any_norm_op(each);
  if (count == 0)
    return report_error("--check has nothing to check: the function has no norm op");
  checker->ops = allocate(count, sizeof *checker->ops);
  checker->observers = allocate(count, sizeof *checker->observers);
  checker->symbols = allocate(count, sizeof(NormSymbol));
  if (!checker->ops || !checker->observers || !checker->symbols)
    return false;
  // An op that doesn't match is unranked, which the lowering reports.
  NormOp op;
  FOR_EACH_NESTED_OP(each, mlirModuleGetOperation(module))
    if (norm_op_match_any(each, &op) && mlirOperationGetNextInBlock(each).ptr) {
      if (norm_op_is_on_buffers(&op))
        return op_error(each, "can't be checked on memrefs; use --check before bufferizing");
      watch(checker, op);
    }
  if (!checker->device->has_callbacks)
    return !checker->op_count ||
           return_slots(checker, function_named(module, string_ref(function)));
  load_tensor_dialects(mlirModuleGetContext(module));
  MlirRewriterBase rewriter = mlirIRRewriterCreate(mlirModuleGetContext(module));
  for (size_t i = 0; i < checker->op_count; i++)
    call_observer(&checker->ops[i], module, rewriter);
  mlirIRRewriterDestroy(rewriter);
  return true;
}

Checker *checker_create(MlirModule module, const char *function, const Device *device) {
  Checker *checker = allocate(1, sizeof *checker);
  if (!checker)
    return NULL;
  *checker = (Checker){device, PTHREAD_MUTEX_INITIALIZER};
  // Without callbacks, only the function's own ops can be returned. The inliner must not simplify.
  bool ok =
      isolate_function(module, function_named(module, string_ref(function))) &&
      (device->has_callbacks ||
       mlirLogicalResultIsSuccess(normRunPasses(module, "inline{default-pipeline=},symbol-dce"))) &&
      instrument(checker, module, function);
  if (ok)
    return checker;
  checker_destroy(checker);
  return NULL;
}

void checker_destroy(Checker *checker) {
  if (!checker)
    return;
  free(checker->ops);
  free(checker->observers);
  free(checker->symbols);
  free(checker);
}

void checker_add_symbols(const Checker *checker, NormCompileOptions *options) {
  options->symbols = checker->symbols;
  options->numSymbols = (intptr_t)checker->observer_count;
}
