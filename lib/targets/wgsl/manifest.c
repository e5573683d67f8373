#include "lib/targets/wgsl/manifest.h"

#include <inttypes.h>
#include <string.h>

enum { MANIFEST_VERSION = 1 };
#define MAX_EXACT_NUMBER (INT64_C(1) << 53)

//===--- JSON ---===//

// The length of the well-formed UTF-8 character at `bytes`, or 0.
static size_t character_length(const unsigned char *bytes, size_t available) {
  static const uint32_t LEAST_CODE[] = {0, 0, 0x80, 0x800, 0x10000};
  if (bytes[0] < 0x80)
    return 1;
  size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
  if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || length > available)
    return 0;
  uint32_t code = bytes[0] & (0x7fU >> length);
  for (size_t i = 1; i < length; i++) {
    if ((bytes[i] & 0xc0) != 0x80)
      return 0;
    code = code << 6 | (bytes[i] & 0x3fU);
  }
  bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= LEAST_CODE[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

// '<' is escaped so that a page can hold the manifest in a script element.
static void write_string(Text *json, MlirStringRef string) {
  const unsigned char *bytes = (const unsigned char *)string.data;
  text_printf(json, "\"");
  for (size_t i = 0; i < string.length;) {
    size_t length = character_length(bytes + i, string.length - i);
    if (length == 0 || bytes[i] < ' ' || bytes[i] == '<')
      text_printf(json, "\\u%04x", length ? bytes[i] : 0xfffd);
    else if (bytes[i] == '"' || bytes[i] == '\\')
      text_printf(json, "\\%c", bytes[i]);
    else
      text_append(json, string.data + i, length);
    i += length ? length : 1;
  }
  text_printf(json, "\"");
}

static void write_base64(Text *json, const unsigned char *bytes, size_t size) {
  static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (size_t start = 0; start < size; start += 3) {
    uint32_t bits = 0;
    for (size_t i = start; i < start + 3; i++)
      bits = bits << 8 | (i < size ? bytes[i] : 0);
    char group[] = "====";
    for (size_t i = 0; i < 4 && i <= size - start; i++)
      group[i] = DIGITS[(bits >> (18 - 6 * i)) & 63];
    text_append(json, group, 4);
  }
}

static void write_steps(Text *json, const char *key, const int *steps, int count) {
  text_printf(json, "\"%s\": [", key);
  for (int i = 0; i < count; i++)
    text_printf(json, "%s%d", i ? ", " : "", steps[i]);
  text_printf(json, "]");
}

//===--- The items of a function's lists ---===//

typedef void WriteItem(Text *json, const WgslFunction *function, int index);

static void write_argument(Text *json, const WgslFunction *function, int index) {
  const Port *port = &function->interface.arguments[index];
  text_printf(json, "{\"type\": \"%s\", \"shape\": [", element_info(port->scalar)->name);
  for (int axis = 0; axis < port->shape.rank; axis++) {
    text_printf(json, "%s", axis ? ", " : "");
    if (port->shape.sizes[axis] == DYNAMIC_SIZE)
      text_printf(json, "null");
    else
      text_printf(json, "%" PRId64, port->shape.sizes[axis]);
  }
  text_printf(json, "]}");
}

static void write_result(Text *json, const WgslFunction *function, int index) {
  const Port *port = &function->interface.results[index];
  text_printf(json, "{\"type\": \"%s\", \"buffer\": %d, ", element_info(port->scalar)->name,
              function->result_buffers[index]);
  write_steps(json, "shapeSteps", port->size_steps, port->shape.rank);
  text_printf(json, "}");
}

static void write_step(Text *json, const WgslFunction *function, int index) {
  static const char *const NAMES[STEP_KIND_COUNT] = {
      [STEP_CONSTANT] = "constant",
      [STEP_ARGUMENT_SIZE] = "size",
      [STEP_ADD] = "add",
      [STEP_SUBTRACT] = "sub",
      [STEP_MULTIPLY] = "mul",
      [STEP_DIVIDE] = "div",
      [STEP_REMAINDER] = "rem",
      [STEP_UNSIGNED_DIVIDE] = "udiv",
      [STEP_UNSIGNED_REMAINDER] = "urem",
      [STEP_AND] = "and",
      [STEP_OR] = "or",
      [STEP_XOR] = "xor",
      [STEP_EQUAL] = "eq",
      [STEP_NOT_EQUAL] = "ne",
      [STEP_LESS] = "lt",
      [STEP_LESS_OR_EQUAL] = "le",
      [STEP_UNSIGNED_LESS] = "ult",
      [STEP_UNSIGNED_LESS_OR_EQUAL] = "ule",
      [STEP_SELECT] = "select",
  };
  const SizeStep *step = &function->interface.rules.steps[index];
  text_printf(json, "[\"%s\"", NAMES[step->kind]);
  if (step->kind == STEP_CONSTANT) {
    bool is_exact = step->constant >= -MAX_EXACT_NUMBER && step->constant <= MAX_EXACT_NUMBER;
    const char *quote = is_exact ? "" : "\"";
    text_printf(json, ", %s%" PRId64 "%s", quote, step->constant, quote);
  }
  if (step->kind == STEP_ARGUMENT_SIZE)
    text_printf(json, ", %d, %d", step->argument, step->axis);
  for (int i = 0; i < step_operand_count(step->kind); i++)
    text_printf(json, ", %d", step->operands[i]);
  text_printf(json, "]");
}

static void write_check(Text *json, const WgslFunction *function, int index) {
  const SizeConstraint *check = &function->interface.rules.constraints[index];
  text_printf(json, "{\"step\": %d, \"message\": ", check->left);
  write_string(json, string_ref(check->left_role.text));
  text_printf(json, "}");
}

static void write_buffer(Text *json, const WgslFunction *function, int index) {
  static const char *const KINDS[] = {[WGSL_BUFFER_ARGUMENT] = "argument",
                                      [WGSL_BUFFER_RESULT] = "result",
                                      [WGSL_BUFFER_CONSTANT] = "constant",
                                      [WGSL_BUFFER_SCRATCH] = "scratch"};
  const WgslBuffer *buffer = &function->buffers[index];
  text_printf(json, "{\"kind\": \"%s\", \"type\": \"%s\", \"bytesStep\": %d", KINDS[buffer->kind],
              element_info(buffer->scalar)->name, buffer->bytes_step);
  if (buffer->kind == WGSL_BUFFER_CONSTANT) {
    text_printf(json, ", \"data\": \"");
    write_base64(json, buffer->data, buffer->data_size);
    text_printf(json, "\"");
  }
  text_printf(json, "}");
}

static void write_dispatch(Text *json, const WgslFunction *function, int index) {
  static const char NEXT_LINE[] = ",\n         ";
  const WgslDispatch *dispatch = &function->dispatches[index];
  text_printf(json, "{\"entryPoint\": \"%s\", \"conditionStep\": %d%s", dispatch->entry_point.text,
              dispatch->condition_step, NEXT_LINE);
  write_steps(json, "workgroupSteps", dispatch->workgroup_steps, 3);
  text_printf(json, ", ");
  write_steps(json, "uniformSteps", dispatch->uniform_steps, dispatch->uniform_count);
  text_printf(json, "%s\"bindings\": [", NEXT_LINE);
  for (int i = 0; i < dispatch->binding_count; i++)
    text_printf(json, "%s{\"buffer\": %d, \"access\": \"%s\"}", i ? ", " : "",
                dispatch->bindings[i].buffer, dispatch->bindings[i].is_written ? "write" : "read");
  text_printf(json, "]}");
}

static void write_function(Text *json, const WgslFunction *function) {
  const Interface *interface = &function->interface;
  const struct {
    const char *key;
    int count;
    WriteItem *write;
  } lists[] = {
      {"arguments", interface->argument_count, write_argument},
      {"results", interface->result_count, write_result},
      {"steps", interface->rules.step_count, write_step},
      {"checks", interface->rules.constraint_count, write_check},
      {"buffers", function->buffer_count, write_buffer},
      {"dispatches", function->dispatch_count, write_dispatch},
  };
  text_printf(json, "    {\n      \"name\": ");
  write_string(json, interface->name);
  for (int list = 0; list < COUNT_OF(lists); list++) {
    text_printf(json, ",\n      \"%s\": [", lists[list].key);
    for (int i = 0; i < lists[list].count; i++) {
      text_printf(json, "%s\n        ", i ? "," : "");
      lists[list].write(json, function, i);
    }
    text_printf(json, "%s]", lists[list].count ? "\n      " : "");
  }
  text_printf(json, "\n    }");
}

void write_manifest(const WgslProgram *program, Text *json) {
  text_printf(json, "{\n  \"version\": %d,\n  \"functions\": [", MANIFEST_VERSION);
  for (int i = 0; i < program->function_count; i++) {
    text_printf(json, "%s\n", i ? "," : "");
    write_function(json, &program->functions[i]);
  }
  text_printf(json, "\n  ]\n}\n");
}
