// A valid norm op among the neighbours that fuse into it, which single ops seldom add up to.
#include "test/fuzz/draw.h"

#include <string.h>

#define NUMBER(name, value) "%" name " = arith.constant " value " : $\n"
#define CLAMPED(x)                                                                                 \
  NUMBER("z", "0.0")                                                                               \
  NUMBER("six", "6.0")                                                                             \
  "%low = arith.maximumf " x ", %z : $\n%c = arith.minimumf %low, %six : $\n"
#define ONE_PLUS_EXP                                                                               \
  NUMBER("u", "1.0") "%n = arith.negf %a : $\n%e = math.exp %n : $\n%d = arith.addf %e, %u : $\n"

static Value draw_activation(Draw *draw, const Value *input) {
  static const char *const BODIES[] = {
      NUMBER("z", "0.0") "%r = arith.maximumf %a, %z : $",
      CLAMPED("%a") "%r = arith.maximumf %c, %z : $",
      (NUMBER("three", "3.0") "%t = arith.addf %a, %three : $\n" CLAMPED(
          "%t") "%m = arith.mulf %a, %c : $\n%r = arith.divf %m, %six : $"),
      ONE_PLUS_EXP "%r = arith.divf %u, %d : $",
      ONE_PLUS_EXP "%r = arith.divf %a, %d : $",
      NUMBER("k", "0.25") "%m = arith.mulf %a, %k : $\n%r = arith.maximumf %a, %m : $",
      (NUMBER("z", "0.0")
           NUMBER("k", "0.5") "%m = arith.mulf %a, %k : $\n"
                              "%p = arith.cmpf olt, %a, %z : $\n%r = arith.select %p, %m, %a : $"),
  };
  Access a = {*input, ALL_AXES(input->type.rank)};
  return add_generic(draw, &a, NULL, a.axes, DRAW_FROM(draw, BODIES)).value;
}

static bool is_half(const char *element) {
  return strcmp(element, "f16") == 0 || strcmp(element, "bf16") == 0;
}

// From a half type to f32, or the other way.
static Value draw_conversion(Draw *draw, const Value *input) {
  Tensor type = input->type;
  bool widens = is_half(type.element);
  if (!widens && strcmp(type.element, "f32") != 0)
    return *input;
  type.element = widens ? "f32" : draw_one_in(draw, 2) ? "f16" : "bf16";
  Value result = new_value(draw, &type);
  text_printf(&draw->body, "%%v%d = arith.%s %%v%d : !v%d to !v%d\n", result.id,
              widens ? "extf" : "truncf", input->id, input->id, result.id);
  return result;
}

static Value draw_term(Draw *draw, const Value *input, bool multiplies) {
  Access a = {*input, ALL_AXES(input->type.rank)};
  Access b = {.axes = draw_one_in(draw, 3) ? a.axes & (AxisSet)draw_below(draw, 256) : a.axes};
  Tensor type = keep_axes(&input->type, b.axes);
  b.value = draw_source(draw, &type);
  if (multiplies && !draw_one_in(draw, 3))
    b.value = draw_activation(draw, &b.value);
  if (draw_one_in(draw, 16))
    add_result(draw, &b.value);
  return add_generic(draw, &a, &b, a.axes,
                     multiplies ? "%r = arith.mulf %a, %b : $" : "%r = arith.addf %b, %a : $")
      .value;
}

static Value draw_plain_norm(Draw *draw, const Value *input) {
  static const char *const NAMES[] = {"rms_norm", "layer_norm", "scale_shift"};
  Value result = new_value(draw, &input->type);
  text_printf(&draw->body, "%%v%d = norm.%s %%v%d : (!v%d) -> !v%d\n", result.id,
              DRAW_FROM(draw, NAMES), input->id, input->id, result.id);
  return result;
}

Value draw_layer(Draw *draw, const Value *input) {
  // In the order of the ops' formula: casts, multiplies, adds, the norm and the activation.
  static const char STEPS[] = "c*+cn*+a*c";
  Value value = *input;
  draw->has_layer = true;
  for (const char *step = STEPS; *step; step++) {
    if (*step != 'n' && !draw_one_in(draw, 2))
      continue;
    if (draw_one_in(draw, 16))
      add_result(draw, &value);
    if (*step == 'n')
      value = draw_one_in(draw, 4) ? draw_spelled_out(draw, &value) : draw_plain_norm(draw, &value);
    else if (*step == 'c')
      value = draw_conversion(draw, &value);
    else
      value = *step == 'a' ? draw_activation(draw, &value) : draw_term(draw, &value, *step == '*');
  }
  return value;
}
