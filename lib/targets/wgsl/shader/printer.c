#include "lib/targets/wgsl/shader/printer.h"

#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>
#include <stdio.h>
#include <string.h>

// Longer code gets a line of its own.
enum { MAX_INLINE_LENGTH = 56 };

static const char *scalar_name(MlirType type) {
  switch (element_of(type)) {
  case ELEMENT_F16:
  case ELEMENT_BF16:
  case ELEMENT_F32:
    return "f32";
  case ELEMENT_I1:
    return "bool";
  case ELEMENT_I8:
  case ELEMENT_UI8:
  case ELEMENT_F8E4M3FN:
  case ELEMENT_F8E5M2:
  case ELEMENT_I32:
  case ELEMENT_I64:
    return "u32";
  default:
    return "";
  }
}

bool is_integer(MlirType type) {
  return element_of(type) == ELEMENT_I32 || element_of(type) == ELEMENT_I64;
}

int printed_lanes(MlirType type) {
  return lanes_of(type) == 8 ? 4 : lanes_of(type);
}

int half_count(MlirValue value) {
  return lanes_of(type_of(value)) == 8 ? 2 : 1;
}

Description type_name(MlirType type) {
  const char *scalar = scalar_name(type);
  bool is_short_vector = mlirTypeIsAVector(type) && !mlirVectorTypeIsScalable(type) &&
                         mlirShapedTypeGetRank(type) == 1 && printed_lanes(type) <= 4;
  if (!scalar[0] || (mlirTypeIsAShaped(type) && !is_short_vector))
    return (Description){0};
  return lanes_of(type) == 1 ? describe("%s", scalar)
                             : describe("vec%d<%s>", printed_lanes(type), scalar);
}

bool refuse(MlirOperation op, const char *reason) {
  return op_error(op, "can't be translated to WGSL: %s", reason);
}

void print_line(Printer *p, const char *format, ...) {
  text_printf(&p->body, "%*s", 2 * p->depth, "");
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&p->body, format, arguments);
  va_end(arguments);
  text_printf(&p->body, "\n");
}

// No value starts one byte into another.
static const void *key_of(MlirValue value, int half) {
  return (const char *)value.ptr + half % half_count(value);
}

Expression half_of(const Printer *p, MlirValue value, int half) {
  const Expression *known = record_map_find(&p->expressions, key_of(value, half));
  return known ? *known : (Expression){0};
}

Expression expression_of(const Printer *p, MlirValue value) {
  return value.ptr == p->held_value.ptr ? p->held : half_of(p, value, p->half);
}

Expression operand_of(const Printer *p, MlirOperation op, intptr_t index, Precedence loosest) {
  Expression inner = expression_of(p, op_operand(op, index));
  if (inner.precedence <= loosest)
    return inner;
  Expression outer = {.is_constant = inner.is_constant};
  snprintf(outer.text, sizeof outer.text, "(%.*s)", (int)sizeof outer.text - 3, inner.text);
  return outer;
}

Expression new_local(Printer *p, MlirValue value, const char *fallback) {
  MlirLocation location = mlirValueGetLocation(value);
  Description own = {0};
  if (!mlirLocationEqual(location, mlirOperationGetLocation(p->kernel)))
    own = identifier_at(location, "");
  Expression local = {0};
  // A bare number after any name could spell a type, as in vec4.
  snprintf(local.text, sizeof local.text, "%s%s%d", own.text, own.text[0] ? "_v" : fallback,
           p->local_count++);
  return local;
}

void set_expression(Printer *p, MlirValue value, Expression expression) {
  p->is_out_of_memory |= !record_map_set(&p->expressions, key_of(value, p->half), &expression);
}

Expression hold(Printer *p, MlirValue value, const char *code) {
  Element scalar = element_in(value);
  Expression local = new_local(p, value,
                               scalar == ELEMENT_I1         ? "is"
                               : is_integer(type_of(value)) ? "n"
                                                            : "v");
  print_line(p, "let %s = %s;", local.text, code);
  return local;
}

bool is_name(const Expression *expression) {
  return !expression->is_constant && !strpbrk(expression->text, " ([-");
}

Expression repeatable(Printer *p, MlirValue value) {
  Expression known = expression_of(p, value);
  return known.is_constant || is_name(&known) ? known : hold(p, value, known.text);
}

// Code that sank into a loop would run again on every turn.
static bool has_one_use_nearby(MlirOperation op) {
  MlirOperation user = only_user(op_result(op, 0));
  return user.ptr && mlirBlockEqual(mlirOperationGetBlock(user), mlirOperationGetBlock(op));
}

void define(Printer *p, MlirOperation op, Precedence precedence, const char *format, ...) {
  Text code = {0};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&code, format, arguments);
  va_end(arguments);
  MlirValue result = op_result(op, 0);
  Expression expression = {.precedence = precedence};
  if (code.length <= MAX_INLINE_LENGTH && has_one_use_nearby(op))
    snprintf(expression.text, sizeof expression.text, "%s", text_string(&code));
  else
    expression = hold(p, result, text_string(&code));
  set_expression(p, result, expression);
  p->is_out_of_memory |= code.failed;
  text_deinit(&code);
}
