#include "lib/api/signature.h"

#include "lib/sizes/interface.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <stdlib.h>
#include <string.h>

//===--- Signatures ---===//

// Fills in the rest of a signature that has its name and interface.
static bool describe_interface(Signature *signature, const char *file) {
  const Interface *interface = &signature->interface;
  const SizeRules *rules = &interface->rules;
  int argument_count = interface->argument_count;
  size_t count = (size_t)argument_count + (size_t)interface->result_count;
  signature->ports = calloc(count + 1, sizeof *signature->ports);
  signature->types = calloc(count + 1, sizeof *signature->types);
  signature->places = calloc((size_t)rules->constraint_count + 1, sizeof *signature->places);
  if (!signature->name || !signature->ports || !signature->types || !signature->places)
    return false;
  for (int i = 0; i < (int)count; i++) {
    const Port *port =
        i < argument_count ? &interface->arguments[i] : &interface->results[i - argument_count];
    signature->types[i] = describe_type(port->type);
    signature->ports[i] = (NormPort){signature->types[i].text, (NormElementType)port->scalar,
                                     port->shape.rank, port->shape.sizes};
  }
  for (int i = 0; i < rules->constraint_count; i++)
    append_place(&signature->places[i], rules->constraints[i].location, file);
  signature->base = (NormSignature){signature->name, signature->ports, argument_count,
                                    signature->ports + argument_count, interface->result_count};
  return true;
}

bool signatures_create(const Compilation *compilation, Signature **signatures, int *count) {
  OpList functions = {0};
  bool ok = true;
  FOR_EACH_OP(op, mlirModuleGetBody(compilation->module))
    ok = ok && (!is_public_function(op) || op_list_append(&functions, op));
  Signature *items = *signatures = calloc(functions.count + 1, sizeof *items);
  *count = items ? (int)functions.count : 0;
  // A caller knows the functions by their names before renaming.
  for (int i = 0; i < *count; i++)
    items[i].name =
        strndup(symbol_name(functions.ops[i]).data, symbol_name(functions.ops[i]).length);
  op_list_deinit(&functions);
  if (!items)
    return error_out_of_memory(compilation->nowhere);
  Interfaces interfaces = {0};
  ok = ok && prepare_exports(compilation) && interfaces_init(&interfaces, compilation->module);
  for (int i = 0; ok && i < *count; i++) {
    items[i].interface = interfaces.functions[i];
    interfaces.functions[i] = (Interface){0};
    ok = describe_interface(&items[i], compilation->file) ||
         error_out_of_memory(compilation->nowhere);
  }
  interfaces_deinit(&interfaces);
  return ok;
}

void signatures_destroy(Signature *signatures, int count) {
  for (int i = 0; i < count; i++) {
    Signature *signature = &signatures[i];
    for (int k = 0; signature->places && k < signature->interface.rules.constraint_count; k++)
      text_deinit(&signature->places[k]);
    free(signature->places);
    free(signature->types);
    free(signature->ports);
    free(signature->name);
    interface_deinit(&signature->interface);
  }
  free(signatures);
}

// The compilation has one public function.
static bool create_one(const Compilation *compilation, void *result) {
  Signature *signature = NULL;
  int count = 0;
  bool ok = signatures_create(compilation, &signature, &count);
  if (ok)
    *(NormSignature **)result = &signature->base;
  else
    signatures_destroy(signature, count);
  return ok;
}

NormError *normSignatureCreate(MlirModule module, const char *function, NormSignature **signature) {
  if (!signature)
    return error_create("the place for the NormSignature is null");
  *signature = NULL;
  if (!function)
    return error_create("the function's name is null");
  NormCompileOptions options = normCompileOptionsDefaults();
  options.function = function;
  return run_compilation(module, &options, create_one, (void *)signature);
}

void normSignatureDestroy(NormSignature *signature) {
  signatures_destroy((Signature *)signature, signature ? 1 : 0);
}

//===--- Sizes ---===//

bool evaluation_init(SizeEvaluation *evaluation, const Interface *interface, size_t spare_words) {
  size_t shape_words = (size_t)interface->argument_count * (sizeof(Shape) / sizeof(int64_t));
  size_t words = shape_words + (size_t)interface->rules.step_count + spare_words;
  bool fits = words * sizeof(int64_t) <= sizeof evaluation->room;
  evaluation->allocated = fits ? NULL : malloc(words * sizeof(int64_t));
  int64_t *memory = fits ? (void *)evaluation->room : evaluation->allocated;
  if (!memory)
    return false;
  evaluation->shapes = (Shape *)memory;
  evaluation->values = memory + shape_words;
  evaluation->spare = evaluation->values + interface->rules.step_count;
  return true;
}

void evaluation_deinit(SizeEvaluation *evaluation) {
  free(evaluation->allocated);
}

NormError *evaluate_sizes(const Signature *signature, const NormTensor *arguments, intptr_t count,
                          SizeEvaluation *evaluation) {
  const SizeRules *rules = &signature->interface.rules;
  NormError *error = check_arguments(&signature->interface, arguments, count, evaluation->shapes);
  if (error)
    return error;
  size_rules_evaluate(rules, evaluation->shapes, evaluation->values);
  for (int i = 0; i < rules->constraint_count; i++) {
    if (size_constraint_is_met(&rules->constraints[i], evaluation->values))
      continue;
    Text line = {0};
    text_printf(&line, "%serror: ", text_string(&signature->places[i]));
    explain_broken_constraint(&line, rules, &rules->constraints[i], evaluation->values);
    return error_from_lines(&line);
  }
  return NULL;
}

NormError *find_result_shape(const Interface *interface, const SizeEvaluation *evaluation,
                             int result, Shape *shape) {
  const Port *port = &interface->results[result];
  shape->rank = port->shape.rank;
  for (int axis = 0; axis < shape->rank; axis++)
    shape->sizes[axis] = port->shape.sizes[axis] == DYNAMIC_SIZE
                             ? evaluation->values[port->size_steps[axis]]
                             : port->shape.sizes[axis];
  return check_sizes((TensorName){"result", result}, port->scalar, shape);
}

static NormError *check_size_lists(const char *role, int64_t *const *sizes, intptr_t count,
                                   const Port *ports, int port_count) {
  NormError *error = check_count(role, sizes, count, port_count);
  for (int i = 0; !error && i < port_count; i++)
    if (ports[i].shape.rank > 0 && !sizes[i])
      error = error_create("the sizes of %s %d are null", role, i);
  return error;
}

static void write_sizes(int64_t *sizes, const Shape *shape) {
  for (int axis = 0; axis < shape->rank; axis++)
    sizes[axis] = shape->sizes[axis];
}

NormError *normSignatureResultSizes(const NormSignature *signature, const NormTensor *arguments,
                                    intptr_t numArguments, int64_t *const *sizes,
                                    intptr_t numResults) {
  if (!signature)
    return error_create("the NormSignature is null");
  const Interface *interface = &((const Signature *)signature)->interface;
  SizeEvaluation evaluation;
  if (!evaluation_init(&evaluation, interface, 0))
    return error_no_memory();
  NormError *error =
      check_size_lists("result", sizes, numResults, interface->results, interface->result_count);
  if (!error)
    error = evaluate_sizes((const Signature *)signature, arguments, numArguments, &evaluation);
  for (int i = 0; !error && i < numResults; i++) {
    Shape shape;
    error = find_result_shape(interface, &evaluation, i, &shape);
    write_sizes(sizes[i], &shape);
  }
  evaluation_deinit(&evaluation);
  return error;
}

//===--- Making up sizes ---===//

// `sizes` marks those that are still open, and the evaluation has a guess for each.
static bool settle(int64_t *const *sizes, SizeEvaluation *evaluation, const SizeStep *step,
                   int64_t value) {
  if (step->kind != STEP_ARGUMENT_SIZE || sizes[step->argument][step->axis] != DYNAMIC_SIZE ||
      value == DYNAMIC_SIZE)
    return false;
  sizes[step->argument][step->axis] = value;
  evaluation->shapes[step->argument].sizes[step->axis] = value;
  return true;
}

// Equalities come first, as they leave no choice.
static bool mend_a_constraint(const SizeRules *rules, int64_t *const *sizes,
                              SizeEvaluation *evaluation) {
  size_rules_evaluate(rules, evaluation->shapes, evaluation->values);
  for (ConstraintKind kind = CONSTRAINT_EQUAL; kind <= CONSTRAINT_MULTIPLE; kind++) {
    for (int i = 0; i < rules->constraint_count; i++) {
      const SizeConstraint *constraint = &rules->constraints[i];
      if (constraint->kind != kind || size_constraint_is_met(constraint, evaluation->values))
        continue;
      int64_t left = evaluation->values[constraint->left];
      int64_t right = evaluation->values[constraint->right];
      int64_t wanted = right;
      if (kind == CONSTRAINT_MULTIPLE && __builtin_mul_overflow(left, right, &wanted))
        continue;
      if (settle(sizes, evaluation, &rules->steps[constraint->left], wanted) ||
          (kind == CONSTRAINT_EQUAL &&
           settle(sizes, evaluation, &rules->steps[constraint->right], left)))
        return true;
    }
  }
  return false;
}

NormError *normSignatureCompleteSizes(const NormSignature *signature, int64_t *const *sizes,
                                      intptr_t numArguments, int64_t preferred) {
  if (!signature)
    return error_create("the NormSignature is null");
  const Interface *interface = &((const Signature *)signature)->interface;
  NormError *error = check_size_lists("argument", sizes, numArguments, interface->arguments,
                                      interface->argument_count);
  if (error)
    return error;
  SizeEvaluation evaluation;
  if (!evaluation_init(&evaluation, interface, 0))
    return error_no_memory();
  for (int i = 0; i < numArguments; i++) {
    Shape *guess = &evaluation.shapes[i];
    *guess = interface->arguments[i].shape;
    for (int axis = 0; axis < guess->rank; axis++) {
      if (sizes[i][axis] == DYNAMIC_SIZE)
        sizes[i][axis] = guess->sizes[axis];
      guess->sizes[axis] = sizes[i][axis] == DYNAMIC_SIZE ? preferred : sizes[i][axis];
    }
  }
  while (mend_a_constraint(&interface->rules, sizes, &evaluation))
    continue;
  for (int i = 0; i < numArguments; i++)
    write_sizes(sizes[i], &evaluation.shapes[i]);
  evaluation_deinit(&evaluation);
  return NULL;
}
