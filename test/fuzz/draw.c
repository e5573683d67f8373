#include "test/fuzz/draw.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int draw_below(Draw *draw, int count) {
  if (draw->size == 0)
    return 0;
  draw->size--;
  return *draw->bytes++ % count;
}

bool draw_one_in(Draw *draw, int count) {
  return draw_below(draw, count) == count - 1;
}

int64_t draw_size(Draw *draw) {
  static const int64_t USUAL[] = {4, 1, DYNAMIC_SIZE, 2, 3, 8, 6, 1, DYNAMIC_SIZE, 17, 64, 0};
  if (!draw_one_in(draw, 6))
    return DRAW_FROM(draw, USUAL);
  uint64_t size = BIT(draw_below(draw, 64));
  size += (uint64_t)draw_below(draw, 3) - 1;
  return size > INT64_MAX ? INT64_MAX : (int64_t)size;
}

const char *draw_element(Draw *draw) {
  static const char *const FLOATS[] = {"f32", "f16", "bf16", "f64", "f32"};
  static const char *const OTHERS[] = {"i32", "f8E5M2", "f80", "index", "complex<f32>"};
  return draw_one_in(draw, 64) ? DRAW_FROM(draw, OTHERS) : DRAW_FROM(draw, FLOATS);
}

Tensor draw_tensor(Draw *draw) {
  static const int USUAL[] = {2, 3, 4, 1, 5};
  static const int ODD[] = {0, UNRANKED, 6, 9, MAX_RANK - 1, MAX_RANK, MAX_RANK + 1};
  Tensor type = {.element = draw_element(draw)};
  type.rank = draw_one_in(draw, 16) ? DRAW_FROM(draw, ODD) : DRAW_FROM(draw, USUAL);
  for (int axis = 0; axis < type.rank; axis++)
    type.sizes[axis] = axis < 9 ? draw_size(draw) : type.sizes[axis % 2];
  return type;
}

void draw_damage(Draw *draw, Tensor *type) {
  switch (draw_below(draw, 32)) {
  case 29:
    type->element = draw_element(draw);
    break;
  case 30:
    if (type->rank > 0) {
      int axis = draw_below(draw, type->rank);
      type->sizes[axis] = draw_size(draw);
    }
    break;
  case 31:
    *type = draw_tensor(draw);
    break;
  default:
    break;
  }
}

Description draw_float(Draw *draw, const char *element, double usual) {
  static const double ODD[] = {0.0, -0.0, 1, -1, 2, 0.5, 1e-45, 6e4, 3e38, 1e308, 1e-320};
  Description text = {0};
  if (draw_one_in(draw, 32) && strcmp(element, "f32") == 0)
    snprintf(text.text, sizeof text.text, draw_one_in(draw, 2) ? "0x7FC00000" : "0x7F800000");
  else
    snprintf(text.text, sizeof text.text, "%.17e",
             draw_one_in(draw, 8) ? DRAW_FROM(draw, ODD) : usual);
  return text;
}

Value new_value(Draw *draw, const Tensor *type) {
  Value value = {draw->value_count++, *type};
  text_printf(&draw->aliases, "!v%d = tensor<%s", value.id, type->rank == UNRANKED ? "*x" : "");
  for (int axis = 0; axis < type->rank; axis++) {
    if (type->sizes[axis] == DYNAMIC_SIZE)
      text_printf(&draw->aliases, "?x");
    else
      text_printf(&draw->aliases, "%" PRId64 "x", type->sizes[axis]);
  }
  text_printf(&draw->aliases, "%s>\n", type->element);
  return value;
}

static const char *separator(const Text *list) {
  return list->length ? ", " : "";
}

Value new_argument(Draw *draw, const Tensor *type) {
  Value value = new_value(draw, type);
  text_printf(&draw->arguments, "%s%%v%d: !v%d", separator(&draw->arguments), value.id, value.id);
  return value;
}

// Negative if there can be no constant of the type: MLIR's own count of elements must not overflow.
static double constant_count(const Tensor *type) {
  double count = type->rank == UNRANKED || !strchr("fb", type->element[0]) ? -1 : 1;
  for (int axis = 0; axis < type->rank && count >= 0; axis++) {
    count *= (double)type->sizes[axis];
    if (type->sizes[axis] == DYNAMIC_SIZE || count > (double)MAX_ELEMENTS)
      count = -1;
  }
  return count;
}

static void print_elements(Draw *draw, const Tensor *type, int axis, int *count) {
  if (axis == type->rank) {
    text_printf(&draw->body, "%d.5", (*count)++ % 7);
    return;
  }
  for (int64_t i = 0; i < type->sizes[axis]; i++) {
    text_printf(&draw->body, i ? ", " : "[");
    print_elements(draw, type, axis + 1, count);
  }
  text_printf(&draw->body, "]");
}

Value draw_source(Draw *draw, const Tensor *type) {
  double count = constant_count(type);
  int kind = draw_below(draw, 3);
  if (count < 0 || kind == 2)
    return new_argument(draw, type);
  Value value = new_value(draw, type);
  text_printf(&draw->body, "%%v%d = arith.constant dense<", value.id);
  if (kind == 0 && count >= 1 && count <= 256)
    print_elements(draw, type, 0, &(int){0});
  else
    text_printf(&draw->body, "%s", draw_float(draw, type->element, 1.5).text);
  text_printf(&draw->body, "> : !v%d\n", value.id);
  return value;
}

void add_result(Draw *draw, const Value *value) {
  text_printf(&draw->results, "%s%%v%d", separator(&draw->results), value->id);
  text_printf(&draw->result_types, "%s!v%d", separator(&draw->result_types), value->id);
}

void finish_function(Draw *draw, Text *module) {
  text_printf(module, "%sfunc.func @main(%s) -> (%s) {\n%sreturn %s : %s\n}\n",
              text_string(&draw->aliases), text_string(&draw->arguments),
              text_string(&draw->result_types), text_string(&draw->body),
              text_string(&draw->results), text_string(&draw->result_types));
  Text *parts[] = {&draw->aliases, &draw->arguments, &draw->body, &draw->results,
                   &draw->result_types};
  for (int i = 0; i < COUNT_OF(parts); i++)
    text_deinit(parts[i]);
}
