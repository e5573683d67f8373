#include "lib/builder/vector.h"

Value ir_shuffle(Builder *b, Value x, Value y, const int64_t *positions, int count) {
  return ir_value(b, "vector.shuffle", OPERANDS(x, y),
                  RESULTS(ir_lanes_type(scalar_of(type_of(x)), count)),
                  ATTRIBUTES({"mask", mlirDenseI64ArrayGet(b->context, count, positions)}));
}

Value ir_slice(Builder *b, Value x, Value y, int first, int count) {
  int64_t positions[MAX_LANES];
  for (int lane = 0; lane < count; lane++)
    positions[lane] = first + lane;
  return ir_shuffle(b, x, y, positions, count);
}

Value ir_evens_then_odds(Builder *b, Value x, int period) {
  int lanes = lanes_of(type_of(x));
  int64_t positions[MAX_LANES];
  for (int lane = 0; lane < lanes; lane++) {
    int own = lane % period;
    positions[lane] = lane - own + 2 * own % period + (2 * own >= period);
  }
  return ir_shuffle(b, x, x, positions, lanes);
}

Value ir_interleave_halves(Builder *b, Value x, int period) {
  int lanes = lanes_of(type_of(x));
  int64_t positions[MAX_LANES];
  for (int lane = 0; lane < lanes; lane++) {
    int own = lane % period;
    positions[lane] = lane - own + own / 2 + own % 2 * (period / 2);
  }
  return ir_shuffle(b, x, x, positions, lanes);
}

static Attribute lane_position(Builder *b, int64_t lane) {
  return (Attribute){"static_position", mlirDenseI64ArrayGet(b->context, 1, &lane)};
}

Value ir_extract(Builder *b, Value x, int lane) {
  if (lanes_of(type_of(x)) == 1)
    return x;
  return ir_value(b, "vector.extract", OPERANDS(x), RESULTS(scalar_of(type_of(x))),
                  ATTRIBUTES(lane_position(b, lane)));
}

Value ir_insert(Builder *b, Value scalar, Value vector, int lane) {
  if (lanes_of(type_of(vector)) == 1)
    return scalar;
  return ir_value(b, "vector.insert", OPERANDS(scalar, vector), RESULTS(type_of(vector)),
                  ATTRIBUTES(lane_position(b, lane)));
}

Value ir_from_elements(Builder *b, const Value *scalars, int count) {
  if (count == 1)
    return scalars[0];
  return ir_value(b, "vector.from_elements", .operands = scalars, .operand_count = count,
                  RESULTS(ir_lanes_type(type_of(scalars[0]), count)));
}

Value ir_half(Builder *b, Value x, int which) {
  int half = lanes_of(type_of(x)) / 2;
  return half == 1 ? ir_extract(b, x, which) : ir_slice(b, x, x, which * half, half);
}

Value ir_combine_lanes(Builder *b, BinaryOp combine, Value x, int count) {
  while (lanes_of(type_of(x)) > count) {
    Value low = ir_half(b, x, 0);
    x = combine(b, low, ir_half(b, x, 1));
  }
  return x;
}

// Each step halves the lanes of every vector, and packs what is left of two into one.
Value ir_combine_lanes_of_each(Builder *b, BinaryOp combine, Value *vectors) {
  int lanes = lanes_of(type_of(vectors[0]));
  for (int half = lanes / 2; half >= 1; half /= 2) {
    int64_t own[MAX_LANES];
    int64_t across[MAX_LANES];
    for (int lane = 0; lane < lanes; lane++) {
      own[lane] = lane + (lane & half ? lanes : 0);
      across[lane] = own[lane] ^ half;
    }
    for (int i = 0; i < half; i++) {
      Value term = ir_shuffle(b, vectors[i], vectors[i + half], own, lanes);
      vectors[i] = combine(b, term, ir_shuffle(b, vectors[i], vectors[i + half], across, lanes));
    }
  }
  return vectors[0];
}

Value ir_concatenate(Builder *b, Value *vectors, int count) {
  for (; count > 1; count /= 2)
    for (int i = 0; i < count; i += 2)
      vectors[i / 2] =
          ir_slice(b, vectors[i], vectors[i + 1], 0, 2 * lanes_of(type_of(vectors[i])));
  return vectors[0];
}

// Where a square's side is 128 bits, each of these shuffles is one instruction on any target.
void ir_transpose_squares(Builder *b, Value *vectors, int count) {
  int lanes = lanes_of(type_of(vectors[0]));
  for (int done = 1; done < count; done *= 2) {
    Value zipped[MAX_LANES];
    for (int i = 0; i < count; i++) {
      int64_t positions[MAX_LANES];
      for (int lane = 0; lane < lanes; lane++)
        positions[lane] =
            lane - lane % count + (i % 2 * count + lane % count) / 2 + lane % 2 * lanes;
      zipped[i] = ir_shuffle(b, vectors[i / 2], vectors[(i + count) / 2], positions, lanes);
    }
    for (int i = 0; i < count; i++)
      vectors[i] = zipped[i];
  }
}

Value ir_any_lane(Builder *b, Value condition) {
  if (lanes_of(type_of(condition)) == 1)
    return condition;
  return ir_value(b, "vector.reduction", OPERANDS(condition), RESULTS(ir_integer_type(b, 1)),
                  ATTRIBUTES({"kind", ir_parse_attribute(b, "#vector.kind<or>")}));
}

Value ir_lanes_from(Builder *b, Value first, int lanes) {
  MlirType i32 = ir_integer_type(b, 32);
  MlirType type = ir_lanes_type(i32, lanes);
  int32_t ordinals[MAX_LANES];
  for (int lane = 0; lane < lanes; lane++)
    ordinals[lane] = lane + 1;
  Value ordinal = ir_attribute_constant(b, mlirDenseElementsAttrInt32Get(type, lanes, ordinals));
  return ir_greater(b, ordinal, ir_cast(b, "arith.index_cast", first, i32));
}
