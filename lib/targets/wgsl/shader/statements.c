// A kernel's blocks, loops and branches.
#include "lib/targets/wgsl/shader/printer.h"

#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

// The operands of scf.for.
enum { LOWER_BOUND, UPPER_BOUND, STEP, FIRST_INITIAL_VALUE };

// Goes through each half of each result.
// NOLINTBEGIN(bugprone-macro-parentheses): one argument is a name.
#define FOR_EACH_RESULT(p, i, op)                                                                  \
  for (intptr_t i = 0; (i) < mlirOperationGetNumResults(op); (i)++, (p)->half = 0)                 \
    for ((p)->half = 0; (p)->half < half_count(op_result(op, i)); (p)->half++)
// NOLINTEND(bugprone-macro-parentheses)

static bool reads_results(const Printer *p, const Expression *value, MlirOperation op,
                          intptr_t end) {
  for (intptr_t i = 0; i <= end; i++)
    for (int half = 0; half < (i < end ? half_count(op_result(op, i)) : p->half); half++)
      if (mentions(value->text, half_of(p, op_result(op, i), half).text))
        return true;
  return false;
}

// A loop's variables all change at once, so a new value that reads an earlier one is taken first.
static bool print_yield(Printer *p, MlirOperation yield) {
  MlirOperation parent = mlirOperationGetParentOperation(yield);
  Text assignments = {0};
  FOR_EACH_RESULT(p, i, parent) {
    Expression value = operand_of(p, yield, i, NON_ASSOCIATIVE);
    if (reads_results(p, &value, parent, i))
      value = hold(p, op_operand(yield, i), value.text);
    text_printf(&assignments, "%*s%s = %s;\n", 2 * p->depth, "",
                expression_of(p, op_result(parent, i)).text, value.text);
  }
  text_printf(&p->body, "%s", text_string(&assignments));
  p->is_out_of_memory |= assignments.failed;
  text_deinit(&assignments);
  return true;
}

static bool print_for(Printer *p, MlirOperation op) {
  MlirBlock body = op_body(op, 0);
  FOR_EACH_RESULT(p, i, op) {
    MlirValue result = op_result(op, i);
    Expression variable = new_local(p, result, "carried");
    print_line(p, "var %s = %s;", variable.text,
               operand_of(p, op, FIRST_INITIAL_VALUE + i, NON_ASSOCIATIVE).text);
    set_expression(p, result, variable);
    set_expression(p, mlirBlockGetArgument(body, 1 + i), variable);
  }
  Expression end = repeatable(p, op_operand(op, UPPER_BOUND));
  Expression step = repeatable(p, op_operand(op, STEP));
  Expression index = new_local(p, mlirBlockGetArgument(body, 0), "k");
  set_expression(p, mlirBlockGetArgument(body, 0), index);
  const char *type = op_attribute(op, "unsignedCmp").ptr ? "u32" : "i32";
  print_line(p, "for (var %s = %s; %s(%s) < %s(%s); %s += %s) {", index.text,
             operand_of(p, op, LOWER_BOUND, NON_ASSOCIATIVE).text, type, index.text, type, end.text,
             index.text, step.text);
  bool ok = print_block(p, body);
  print_line(p, "}");
  return ok;
}

static bool print_if(Printer *p, MlirOperation op) {
  FOR_EACH_RESULT(p, i, op) {
    MlirValue result = op_result(op, i);
    Expression variable = new_local(p, result, "chosen");
    print_line(p, "var %s: %s;", variable.text, type_name(type_of(result)).text);
    set_expression(p, result, variable);
  }
  print_line(p, "if (%s) {", operand_of(p, op, 0, NON_ASSOCIATIVE).text);
  bool ok = print_block(p, op_body(op, 0));
  if (ok && op_body(op, 1).ptr) {
    print_line(p, "} else {");
    ok = print_block(p, op_body(op, 1));
  }
  print_line(p, "}");
  return ok;
}

static bool print_halves(Printer *p, MlirOperation op) {
  bool ok = true;
  for (p->half = 0; ok && p->half < half_count(op_result(op, 0)); p->half++) {
    ok = print_expression(p, op);
    p->held_value = (MlirValue){0};
  }
  p->half = 0;
  return ok;
}

static bool print_op(Printer *p, MlirOperation op) {
  if (op_is(op, "memref.alloca"))
    return print_alloca(p, op);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++) {
    MlirType type = type_of(op_result(op, i));
    if (!type_name(type).text[0])
      return op_error(op, "can't be translated to WGSL, which has no type for %s",
                      describe_type(type).text);
  }
  if (op_is(op, "gpu.return"))
    return true;
  if (op_is(op, "gpu.barrier")) {
    if (p->reads_own_stores)
      print_line(p, "storageBarrier();");
    print_line(p, "workgroupBarrier();");
    return true;
  }
  if (op_is(op, "scf.for"))
    return print_for(p, op);
  if (op_is(op, "scf.if"))
    return print_if(p, op);
  if (op_is(op, "scf.yield"))
    return print_yield(p, op);
  if (is_load(op))
    return print_load(p, op);
  if (is_store(op))
    return print_store(p, op);
  return mlirOperationGetNumResults(op) == 1 || op_is(op, "gpu.shuffle")
             ? print_halves(p, op)
             : refuse(op, "a kernel can't hold this op");
}

bool print_block(Printer *p, MlirBlock block) {
  bool ok = true;
  p->depth++;
  FOR_EACH_OP(op, block)
    ok = ok && print_op(p, op);
  p->depth--;
  return ok;
}
