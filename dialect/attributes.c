#include "dialect/attributes.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define FIELD(name, form) #name, form, offsetof(NormOp, name), sizeof(((NormOp *)0)->name)

#define CHOICES(names) .choices = (names), .choice_count = COUNT_OF(names)

_Static_assert(sizeof(Activation) == sizeof(int) && sizeof(GateAt) == sizeof(int) &&
                   sizeof(EpsilonAt) == sizeof(int),
               "a choice is stored as an int");

static const char *const ACTIVATIONS[ACTIVATION_COUNT] = {
    NULL, "relu", "silu", "gelu", "gelu_tanh", "relu6", "hardswish", "sigmoid", "leaky_relu"};
static const char *const GATE_PLACES[GATE_AT_COUNT] = {"output", "input"};
static const char *const EPSILON_PLACES[EPSILON_AT_COUNT] = {"variance", "deviation", "floor"};

static const AttributeInfo ATTRIBUTES[ATTRIBUTE_COUNT] = {
    [ATTRIBUTE_ACTIVATION] = {FIELD(activation, FORM_CHOICE), CHOICES(ACTIVATIONS)},
    [ATTRIBUTE_AXES] = {FIELD(axes, FORM_AXES)},
    [ATTRIBUTE_CHANNEL_AXIS] = {FIELD(channel_axis, FORM_AXIS), 1},
    [ATTRIBUTE_EPSILON] = {FIELD(epsilon, FORM_REAL), 1e-5, 0, INFINITY, "finite and zero or more"},
    [ATTRIBUTE_EPSILON_AT] = {FIELD(epsilon_at, FORM_CHOICE), CHOICES(EPSILON_PLACES)},
    [ATTRIBUTE_GATE_ACTIVATION] = {FIELD(gate_activation, FORM_CHOICE), CHOICES(ACTIVATIONS)},
    [ATTRIBUTE_GATE_AT] = {FIELD(gate_at, FORM_CHOICE), CHOICES(GATE_PLACES)},
    [ATTRIBUTE_MOMENTUM] = {FIELD(momentum, FORM_REAL), 0.9, 0, 1, "between 0 and 1"},
    [ATTRIBUTE_NEGATIVE_SLOPE] = {FIELD(negative_slope, FORM_REAL), 0.01, -FLT_MAX, FLT_MAX,
                                  "finite in f32"},
    [ATTRIBUTE_NUM_GROUPS] = {FIELD(num_groups, FORM_INTEGER), .is_required = true},
    [ATTRIBUTE_RETURN_SUM] = {FIELD(return_sum, FORM_FLAG)},
    [ATTRIBUTE_SUBTRACT_MEAN] = {FIELD(subtract_mean, FORM_FLAG), true},
    [ATTRIBUTE_TRAINING] = {FIELD(training, FORM_FLAG)},
    [ATTRIBUTE_UNBIASED] = {FIELD(unbiased, FORM_FLAG)},
    [ATTRIBUTE_WRT] = {FIELD(wrt, FORM_GRADIENTS)},
};

const AttributeInfo *attribute_info(OpAttribute attribute) {
  return &ATTRIBUTES[attribute];
}

const char *attribute_name(OpAttribute attribute) {
  return ATTRIBUTES[attribute].name;
}

void set_default_attributes(NormOp *op, int rank) {
  for (const AttributeInfo *info = ATTRIBUTES; info < ATTRIBUTES + ATTRIBUTE_COUNT; info++) {
    void *field = (char *)op + info->offset;
    switch (info->form) {
    case FORM_FLAG:
      *(bool *)field = info->usual != 0;
      break;
    case FORM_INTEGER:
      *(int64_t *)field = (int64_t)info->usual;
      break;
    case FORM_REAL:
      *(double *)field = info->usual;
      break;
    case FORM_CHOICE:
    case FORM_AXIS:
      *(int *)field = (int)info->usual;
      break;
    case FORM_AXES:
      *(AxisSet *)field = rank > 0 ? BIT(rank - 1) : 0;
      break;
    case FORM_GRADIENTS:
      *(ResultList *)field = (ResultList){1, {RESULT_INPUT_GRAD}};
      break;
    }
  }
}

uint64_t differing_attributes(const NormOp *a, const NormOp *b) {
  uint64_t differing = 0;
  for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++) {
    const AttributeInfo *info = &ATTRIBUTES[attribute];
    const void *x = (const char *)a + info->offset;
    const void *y = (const char *)b + info->offset;
    // A negative zero equals zero.
    if (info->form == FORM_REAL ? *(const double *)x != *(const double *)y
                                : memcmp(x, y, info->size) != 0)
      differing |= BIT(attribute);
  }
  return differing;
}
