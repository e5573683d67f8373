#include "lib/kernel/gpu/pack.h"

#include "lib/builder/buffer.h"
#include "lib/builder/vector.h"

// Those that vary along the fewest dimensions, which are the cheapest to copy.
TensorSet tensors_to_pack(const Recipe *recipe, TensorSet reads, TensorSet packed, int bindings) {
  while (count_bits(reads & ~packed) + (packed != 0) > bindings) {
    TensorSet smallest = 0;
    int fewest = MAX_DIMS;
    FOR_EACH_BIT(tensor, reads & ~packed) {
      if (count_bits(recipe->tensors[tensor].varies) <= fewest) {
        fewest = count_bits(recipe->tensors[tensor].varies);
        smallest = BIT(tensor);
      }
    }
    packed |= smallest;
  }
  return packed;
}

Value pack_start(Builder *b, const Recipe *recipe, const Value *sizes, TensorSet packed,
                 int tensor) {
  Value start = ir_index(b, 0);
  FOR_EACH_BIT(earlier, packed & bits_below(tensor))
    start = ir_add(b, start, ir_product(b, sizes, recipe->tensors[earlier].varies));
  return start;
}

Value pack_load(Builder *b, Value buffer, Value offset, int lanes) {
  Value value = ir_broadcast(b, ir_load(b, buffer, offset, 1), lanes);
  for (int lane = 1; lane < lanes; lane++) {
    Value next = ir_load(b, buffer, ir_with(b, ir_add, offset, lane), 1);
    value = ir_slice(b, value, ir_broadcast(b, next, lanes), 1, lanes);
  }
  return value;
}

void pack_store(Builder *b, Value value, Value buffer, Value offset) {
  for (int lane = 0; lane < lanes_of(type_of(value)); lane++) {
    Value element = ir_extract(b, value, lane);
    ir_store(b, element, buffer, ir_with(b, ir_add, offset, lane));
  }
}
