// A norm, or nearly one, in linalg.generic ops.
#include "test/fuzz/draw.h"

#include <stdio.h>

static Access add_with_constant(Draw *draw, const Access *a, const char *lines, double usual) {
  char body[512];
  snprintf(body, sizeof body, "%%k = arith.constant %s : $\n%s",
           draw_float(draw, a->value.type.element, usual).text, lines);
  return add_generic(draw, a, NULL, a->axes, body);
}

static Access draw_mean(Draw *draw, const Value *input, const Access *terms, AxisSet kept) {
  Access sum = add_generic(draw, terms, NULL, kept, "%r = arith.addf %a, %sum : $");
  double count = 1;
  Text body = {0};
  // One dynamic size is asked of the input. A second makes a near miss.
  FOR_EACH_BIT(axis, terms->axes & ~kept) {
    if (input->type.sizes[axis] != DYNAMIC_SIZE || body.length > 0) {
      count *= (double)input->type.sizes[axis];
      continue;
    }
    text_printf(&body,
                "%%c = arith.constant %d : index\n%%n = tensor.dim %%v%d, %%c : !v%d\n"
                "%%i = arith.index_cast %%n : index to i64\n%%f = arith.sitofp %%i : i64 to $\n"
                "%%all = arith.mulf %%f, %%k : $\n%%r = arith.divf %%a, %%all : $",
                axis, input->id, input->id);
  }
  Access mean;
  if (body.length > 0)
    mean = add_with_constant(draw, &sum, text_string(&body), count);
  else if (count != 0 && draw_one_in(draw, 2))
    mean = add_with_constant(draw, &sum, "%r = arith.mulf %a, %k : $", 1 / count);
  else
    mean = add_with_constant(draw, &sum, "%r = arith.divf %a, %k : $", count);
  text_deinit(&body);
  if (draw_one_in(draw, 8))
    add_result(draw, &mean.value);
  return mean;
}

static Access draw_given(Draw *draw, const Value *input, AxisSet axes) {
  Tensor type = keep_axes(&input->type, axes);
  return (Access){draw_source(draw, &type), axes};
}

Value draw_spelled_out(Draw *draw, const Value *input) {
  static const char SQUARE[] = "%r = arith.mulf %a, %a : $";
  static const char SUBTRACT[] = "%r = arith.subf %a, %b : $";
  enum { TWO_PASSES, ONE_PASS, NO_MEAN, GIVEN, FORM_COUNT };
  AxisSet all = ALL_AXES(input->type.rank);
  AxisSet kept = all & ((all >> 1) ^ (AxisSet)draw_below(draw, 256));
  int form = draw_below(draw, FORM_COUNT);

  Access x = {*input, all}, mean = x, centred = x;
  if (form != NO_MEAN) {
    mean = form == GIVEN ? draw_given(draw, input, kept) : draw_mean(draw, input, &x, kept);
    centred = add_generic(draw, &x, &mean, all, SUBTRACT);
  }
  Access variance;
  if (form == GIVEN) {
    variance = draw_given(draw, input, kept);
  } else {
    Access squares = add_generic(draw, form == ONE_PASS ? &x : &centred, NULL, all, SQUARE);
    variance = draw_mean(draw, input, &squares, draw_one_in(draw, 16) ? kept >> 1 : kept);
  }
  if (form == ONE_PASS && variance.axes == kept) {
    Access square = add_generic(draw, &mean, NULL, kept, SQUARE);
    variance = add_generic(draw, &variance, &square, kept, SUBTRACT);
  }
  bool divides = draw_one_in(draw, 2);
  Access root = add_with_constant(draw, &variance,
                                  divides ? "%p = arith.addf %a, %k : $\n%r = math.sqrt %p : $"
                                          : "%p = arith.addf %a, %k : $\n%r = math.rsqrt %p : $",
                                  1e-3);
  const char *body = divides ? "%r = arith.divf %a, %b : $" : "%r = arith.mulf %a, %b : $";
  return add_generic(draw, &centred, &root, all, body).value;
}
