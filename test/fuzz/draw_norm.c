// One norm op, which is more often valid than not.
#include "test/fuzz/draw.h"

#include "lib/support/diagnostics.h"

#include <inttypes.h>
#include <string.h>

typedef enum { LAYER, RMS, INSTANCE, GROUP, BATCH, SCALE_SHIFT } Kind;
typedef enum { SCALE, BIAS, MEAN, VARIANCE, RESIDUAL, SKIP, GATE, GRAD, SUM_GRAD, ROLE_COUNT } Role;

static const char *const NAMES[] = {"layer_norm", "rms_norm",   "instance_norm",
                                    "group_norm", "batch_norm", "scale_shift"};
static const char *const ROLES[] = {"scale", "bias", "mean", "variance", "residual",
                                    "skip",  "gate", "grad", "sum_grad"};
static const char *const ACTIVATIONS[] = {"relu",  "silu",      "gelu",    "gelu_tanh",
                                          "relu6", "hardswish", "sigmoid", "leaky_relu"};

typedef struct {
  Kind kind;
  Tensor input;
  // Negative for an op that has none.
  int channel;
  int64_t groups;
  AxisSet reduced;
  bool is_given, is_training, has_sum, is_gradient;
  Text attributes;
} Norm;

static Text *attribute(Norm *norm, const char *start) {
  text_printf(&norm->attributes, "%s%s", norm->attributes.length ? ", " : "", start);
  return &norm->attributes;
}

static int64_t draw_spelling(Draw *draw, int axis, int rank) {
  static const int64_t ODD[] = {0, -1, 32, 64, -65, INT64_MAX, INT64_MIN, INT64_C(1) << 32};
  if (draw_one_in(draw, 32))
    return DRAW_FROM(draw, ODD);
  return draw_one_in(draw, 3) ? axis - rank : axis;
}

static void draw_axes(Draw *draw, Norm *norm, int rank) {
  norm->reduced = BIT(rank - 1);
  if (!draw_one_in(draw, 2))
    return;
  norm->reduced = ((AxisSet)draw_below(draw, 256) * 0x0101010101010101) & ALL_AXES(rank);
  Text *text = attribute(norm, "axes = array<i64");
  FOR_EACH_BIT(axis, norm->reduced)
    text_printf(text, "%s%" PRId64, axis == next_bit(norm->reduced, 0) ? ": " : ", ",
                draw_spelling(draw, axis, rank));
  text_printf(text, ">");
}

static void draw_channel(Draw *draw, Norm *norm, int rank) {
  norm->channel = (1 + draw_below(draw, rank)) % rank;
  if (norm->channel != 1)
    text_printf(attribute(norm, "channel_axis = "), "%" PRId64,
                draw_spelling(draw, norm->channel, rank));
  if (norm->kind != GROUP)
    return;
  int64_t channels = norm->input.sizes[norm->channel];
  int64_t any = draw_size(draw);
  const int64_t choices[] = {channels % 2 ? 1 : 2, 1, channels > 0 ? channels : 3, any};
  norm->groups = DRAW_FROM(draw, choices);
  text_printf(attribute(norm, "num_groups = "), "%" PRId64, norm->groups);
}

static void draw_float_attribute(Draw *draw, Norm *norm, const char *start, double usual) {
  const char *type = draw_element(draw);
  text_printf(attribute(norm, start), "%s : %s", draw_float(draw, type, usual).text, type);
}

static void draw_attributes(Draw *draw, Norm *norm) {
  static const char *const ODD_NAMES[] = {
      "axes",          "epsilon",      "num_groups",      "activation",    "training",
      "return_sum",    "channel_axis", "momentum",        "unbiased",      "other.tag",
      "subtract_mean", "gate_at",      "gate_activation", "negative_slope"};
  static const char *const ODD_VALUES[] = {
      "unit",      "true",         "1 : i1",        "2 : i128",
      "0 : i0",    "1 : ui64",     "1 : index",     "1 : si8",
      "\"\"",      "[0]",          "array<i32: 0>", "array<i64>",
      "1.0 : f80", "1.0 : f8E5M2", "1.0 : f128",    "dense<1> : tensor<1xi64>"};
  int rank = norm->input.rank > 0 ? norm->input.rank : 3;
  norm->is_training = norm->kind == BATCH && draw_one_in(draw, 2);
  norm->is_given = norm->kind == BATCH ? !norm->is_training || !draw_one_in(draw, 3)
                                       : norm->kind == LAYER && draw_one_in(draw, 4);
  if (norm->kind <= RMS && !norm->is_given)
    draw_axes(draw, norm, rank);
  if (norm->kind == LAYER && !norm->is_given && draw_one_in(draw, 4))
    attribute(norm, "subtract_mean = false");
  if (norm->kind >= INSTANCE && norm->kind <= BATCH)
    draw_channel(draw, norm, rank);
  if (norm->is_training) {
    attribute(norm, draw_one_in(draw, 2) ? "training = true, unbiased = true" : "training = true");
    draw_float_attribute(draw, norm, "momentum = ", 0.5);
  }
  if (norm->kind != SCALE_SHIFT && draw_one_in(draw, 2))
    draw_float_attribute(draw, norm, "epsilon = ", 1e-3);
  if (draw_one_in(draw, 4))
    text_printf(attribute(norm, "activation = "), "\"%s\"", DRAW_FROM(draw, ACTIVATIONS));
  if (draw_one_in(draw, 16)) {
    Text *text = attribute(norm, DRAW_FROM(draw, ODD_NAMES));
    text_printf(text, " = %s", DRAW_FROM(draw, ODD_VALUES));
  }
}

static Tensor draw_parameter(Draw *draw, const Norm *norm, Role role) {
  Tensor type = norm->input;
  int form = draw_below(draw, 4);
  if (type.rank > 0 && form == 3) {
    AxisSet full = (AxisSet)draw_below(draw, 256) * 0x0101010101010101;
    for (int axis = 0; axis < type.rank; axis++)
      if (!HAS_BIT(full, axis))
        type.sizes[axis] = 1;
    type = keep_axes(&type, ~bits_below(draw_below(draw, type.rank + 1)));
  } else if (type.rank > 0 && role < RESIDUAL) {
    type = keep_axes(&type, BIT(norm->channel >= 0 ? norm->channel : type.rank - 1));
    if (form == 2 && norm->groups > 0)
      type.sizes[0] = norm->groups;
  }
  // Either side may know a size that the other does not.
  if (type.rank > 0 && draw_one_in(draw, 4)) {
    int64_t *size = &type.sizes[draw_below(draw, type.rank)];
    *size = *size == DYNAMIC_SIZE ? draw_size(draw) : DYNAMIC_SIZE;
  }
  if (draw_one_in(draw, 4))
    type.element = draw_element(draw);
  draw_damage(draw, &type);
  return type;
}

static Tensor computed_statistic(Draw *draw, const Norm *norm) {
  Tensor type = norm->input;
  type.element = strcmp(type.element, "f64") == 0 || draw_one_in(draw, 4) ? "f64" : "f32";
  FOR_EACH_BIT(axis, norm->reduced)
    type.sizes[axis] = 1;
  return type;
}

static Tensor full_size_result(Draw *draw, const Norm *norm) {
  Tensor type = norm->input;
  if (draw_one_in(draw, 6))
    type.element = draw_element(draw);
  return type;
}

static int draw_result_types(Draw *draw, const Norm *norm, const Value *operands, Tensor *types) {
  int count = 0;
  types[count++] = full_size_result(draw, norm);
  if (norm->is_training && norm->is_given && !draw_one_in(draw, 4)) {
    types[count++] = operands[MEAN].type;
    types[count++] = operands[VARIANCE].type;
  } else if (norm->kind <= RMS && !norm->is_given && draw_one_in(draw, 3)) {
    for (int i = norm->kind == LAYER ? 2 : 1; i > 0; i--)
      types[count++] = computed_statistic(draw, norm);
  }
  if (norm->has_sum)
    types[count++] = full_size_result(draw, norm);
  if (draw_one_in(draw, 64))
    types[count++] = norm->input;
  if (count > 1 && draw_one_in(draw, 64))
    count--;
  draw_damage(draw, &types[draw_below(draw, count)]);
  return count;
}

// Adds `wrt`, and gives the results for it.
static int draw_gradient_types(Draw *draw, Norm *norm, const Value *operands, uint64_t roles,
                               Tensor *types) {
  Text *text = attribute(norm, "wrt = [");
  int count = 0;
  FOR_EACH_BIT(role, roles & bits_below(GRAD) &
                         (draw_one_in(draw, 32) ? UINT64_MAX : ~(BIT(MEAN) | BIT(VARIANCE)))) {
    if (draw_one_in(draw, 3))
      continue;
    text_printf(text, "%s\"%s\"", count ? ", " : "", ROLES[role]);
    types[count++] = operands[role].type;
  }
  if (count == 0 || !draw_one_in(draw, 3)) {
    text_printf(text, "%s\"input\"", count ? ", " : "");
    types[count++] = norm->input;
  }
  text_printf(text, "]");
  draw_damage(draw, &types[draw_below(draw, count)]);
  return count;
}

//===--- The generic form, which spells out what the custom parser would compute ---===//

enum { MAX_SEGMENTS = ROLE_COUNT + 2 };

static void damage_segments(Draw *draw, int32_t *sizes, int *count) {
  static const int32_t ODD[] = {0, 1, 2, -1, INT32_MAX, INT32_MIN};
  int first = draw_below(draw, *count), second = draw_below(draw, *count);
  int32_t moved = sizes[first];
  switch (draw_below(draw, 4)) {
  case 0:
    sizes[first] = sizes[second];
    sizes[second] = moved;
    break;
  case 1:
    sizes[first] = DRAW_FROM(draw, ODD);
    break;
  case 2:
    // The total stays right.
    sizes[first] -= 1;
    sizes[second] += 1;
    break;
  default:
    *count = draw_below(draw, MAX_SEGMENTS + 1);
  }
}

static void draw_segments(Draw *draw, Norm *norm, const char *name, int32_t *sizes, int count) {
  static const char *const ODD[] = {" = array<i64: 1>", " = [1, 0]", " = dense<1> : tensor<1xi32>",
                                    " = 1", ""};
  if (draw_one_in(draw, 4))
    damage_segments(draw, sizes, &count);
  if (draw_one_in(draw, 32))
    return;
  Text *text = attribute(norm, name);
  if (draw_one_in(draw, 32)) {
    text_printf(text, "%s", DRAW_FROM(draw, ODD));
    return;
  }
  text_printf(text, " = array<i32");
  for (int i = 0; i < count; i++)
    text_printf(text, "%s%" PRId32, i ? ", " : ": ", sizes[i]);
  text_printf(text, ">");
}

static void draw_both_segments(Draw *draw, Norm *norm, uint64_t roles, int result_count) {
  bool takes_statistics = norm->kind == LAYER || norm->kind == BATCH;
  int32_t operands[MAX_SEGMENTS] = {1};
  int count = 1;
  for (Role role = SCALE; role < (norm->is_gradient ? ROLE_COUNT : GRAD); role++)
    if (takes_statistics || (role != MEAN && role != VARIANCE))
      operands[count++] = HAS_BIT(roles, role);
  draw_segments(draw, norm, "operandSegmentSizes", operands, count);

  int32_t results[MAX_SEGMENTS] = {0};
  if (norm->is_gradient) {
    for (int i = 0; i < result_count; i++)
      results[i] = 1;
    draw_segments(draw, norm, "resultSegmentSizes", results, 6);
    return;
  }
  int sum = takes_statistics ? 3 : norm->kind == RMS ? 2 : 1;
  for (int i = 0; i < sum; i++)
    results[i] = i < result_count - norm->has_sum;
  results[sum] = norm->has_sum;
  draw_segments(draw, norm, "resultSegmentSizes", results, sum + 1);
}

// What stands between the operands and the attributes.
static const char *draw_generic_parts(Draw *draw) {
  static const char *const ODD[] = {" ({})", " ({^bb0:})", " <{}>", " <{epsilon = 1.0}>", " <1>"};
  return draw_one_in(draw, 16) ? DRAW_FROM(draw, ODD) : "";
}

//===--- The op ---===//

Value draw_norm(Draw *draw, const Value *input) {
  Norm norm = {
      .kind = (Kind)draw_below(draw, COUNT_OF(NAMES)), .input = input->type, .channel = -1};
  draw_attributes(draw, &norm);

  Value operands[ROLE_COUNT];
  uint64_t roles = (uint64_t)draw_below(draw, 64) & ~(BIT(MEAN) | BIT(VARIANCE));
  roles |= draw_one_in(draw, 4) ? BIT(GATE) : 0;
  roles |= norm.is_given ? BIT(MEAN) | BIT(VARIANCE) : 0;
  if (!norm.is_given && draw_one_in(draw, 64))
    roles |= BIT(MEAN);
  norm.is_gradient = draw_one_in(draw, 5);
  if (norm.is_gradient)
    roles |= BIT(GRAD) | (HAS_BIT(roles, SKIP) && draw_one_in(draw, 2) ? BIT(SUM_GRAD) : 0);
  FOR_EACH_BIT(role, roles) {
    Tensor type = draw_parameter(draw, &norm, (Role)role);
    operands[role] = draw_one_in(draw, 16) ? *input : draw_source(draw, &type);
  }
  bool gates_input = HAS_BIT(roles, GATE) && draw_one_in(draw, 2);
  if (gates_input)
    attribute(&norm, "gate_at = \"input\"");
  if (HAS_BIT(roles, GATE) && draw_one_in(draw, 2))
    text_printf(attribute(&norm, "gate_activation = "), "\"%s\"", DRAW_FROM(draw, ACTIVATIONS));
  norm.has_sum = draw_one_in(draw, HAS_BIT(roles, SKIP) || gates_input ? 2 : 64);
  if (norm.has_sum)
    attribute(&norm, "return_sum = true");

  Tensor types[ROLE_COUNT];
  Value results[COUNT_OF(types)] = {0};
  int count = norm.is_gradient ? draw_gradient_types(draw, &norm, operands, roles, types)
                               : draw_result_types(draw, &norm, operands, types);
  Value outs[COUNT_OF(types)];
  int out_count = draw_one_in(draw, 8) ? count : 0;
  draw->has_dps |= out_count > 0;
  for (int i = 0; i < out_count; i++)
    outs[i] = draw_source(draw, &types[i]);
  Description name = describe("norm.%s%s%s", NAMES[norm.kind], norm.is_gradient ? "_grad" : "",
                              out_count ? ".into" : "");
  for (int i = 0; i < count; i++) {
    results[i] = new_value(draw, &types[i]);
    text_printf(&draw->body, "%s%%v%d", i ? ", " : "", results[i].id);
    if (i > 0 && !draw_one_in(draw, 4))
      add_result(draw, &results[i]);
  }
  if (draw_one_in(draw, 4)) {
    draw->has_generic_form = true;
    draw_both_segments(draw, &norm, roles, count);
    text_printf(&draw->body, " = \"%s\"(%%v%d", name.text, input->id);
    FOR_EACH_BIT(role, roles)
      text_printf(&draw->body, ", %%v%d", operands[role].id);
    for (int i = 0; i < out_count; i++)
      text_printf(&draw->body, ", %%v%d", outs[i].id);
    text_printf(&draw->body, ")%s", draw_generic_parts(draw));
  } else {
    text_printf(&draw->body, " = %s %%v%d", name.text, input->id);
    FOR_EACH_BIT(role, roles)
      text_printf(&draw->body, " %s(%%v%d)", ROLES[role], operands[role].id);
    for (int i = 0; i < out_count; i++)
      text_printf(&draw->body, "%s%%v%d%s", i ? ", " : " outs(", outs[i].id,
                  i + 1 == out_count ? ")" : "");
  }
  text_printf(&draw->body, " {%s} : (!v%d", text_string(&norm.attributes), input->id);
  FOR_EACH_BIT(role, roles)
    text_printf(&draw->body, ", !v%d", operands[role].id);
  for (int i = 0; i < out_count; i++)
    text_printf(&draw->body, ", !v%d", outs[i].id);
  for (int i = 0; i < count; i++)
    text_printf(&draw->body, "%s!v%d", i ? ", " : ") -> (", results[i].id);
  text_printf(&draw->body, ")\n");
  text_deinit(&norm.attributes);
  return results[0];
}
