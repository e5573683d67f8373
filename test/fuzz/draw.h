// Draws a function from bytes. A zero, and the end of the bytes, pick what is ordinary and valid.
#ifndef NORM_FUZZ_DRAW_H
#define NORM_FUZZ_DRAW_H

#include "lib/support/shape.h"
#include "lib/support/text.h"

enum { MAX_DRAWN_RANK = MAX_RANK + 1, UNRANKED = -1 };

typedef struct {
  int rank;
  int64_t sizes[MAX_DRAWN_RANK];
  const char *element;
} Tensor;

// Written as %v<id>, and its type as !v<id>.
typedef struct {
  int id;
  Tensor type;
} Value;

typedef struct {
  const uint8_t *bytes;
  size_t size;
  int value_count;
  // Whether some dynamic size may have a value that canonicalization can find.
  bool has_hidden_size;
  bool has_generic_form;
  bool has_dps;
  bool has_layer;
  Text aliases, arguments, body, results, result_types;
} Draw;

//===--- Choices and values (draw.c) ---===//

int draw_below(Draw *draw, int count);
// True for about one byte in `count`.
bool draw_one_in(Draw *draw, int count);
#define DRAW_FROM(draw, choices) ((choices)[draw_below(draw, COUNT_OF(choices))])

int64_t draw_size(Draw *draw);
const char *draw_element(Draw *draw);
Tensor draw_tensor(Draw *draw);
// Usually leaves it alone.
void draw_damage(Draw *draw, Tensor *type);
// The text of a float of that type, usually `usual`.
Description draw_float(Draw *draw, const char *element, double usual);

Value new_value(Draw *draw, const Tensor *type);
Value new_argument(Draw *draw, const Tensor *type);
// An argument or a constant.
Value draw_source(Draw *draw, const Tensor *type);
void add_result(Draw *draw, const Value *value);
// Appends the module, and frees the Draw.
void finish_function(Draw *draw, Text *module);

//===--- Ops (draw_norm.c, draw_neighbours.c, draw_spelled_out.c, draw_layer.c) ---===//

// An operand of a linalg.generic, and the loops that its dimensions run along.
typedef struct {
  Value value;
  AxisSet axes;
} Access;

Tensor keep_axes(const Tensor *type, AxisSet axes);
// Loops over the first input, and sums over the axes that the result lacks. `body` computes %r from
// %a, %b and the accumulator %sum, with $ for the element type.
Access add_generic(Draw *draw, const Access *a, const Access *b, AxisSet result_axes,
                   const char *body);

// Each gives its output. The last three need a ranked input.
Value draw_norm(Draw *draw, const Value *input);
Value draw_neighbour(Draw *draw, const Value *input);
Value draw_spelled_out(Draw *draw, const Value *input);
Value draw_layer(Draw *draw, const Value *input);

#endif
