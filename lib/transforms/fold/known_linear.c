#include "lib/transforms/fold/known_linear.h"

void linear_storage_deinit(LinearStorage *storage) {
  for (Part part = 0; part < PART_COUNT; part++)
    table_deinit(&storage->parts[part]);
}

bool linear_to_loops(KnownLinear *linear, const IndexedOperand *operand, int loop_count) {
  bool ok = true;
  for (Part part = 0; ok && part < PART_COUNT; part++)
    ok = known_to_loops(&linear->parts[part], operand, loop_count);
  return ok;
}

bool linear_from_loops(KnownLinear *linear, const IndexedOperand *operand) {
  bool ok = true;
  for (Part part = 0; ok && part < PART_COUNT; part++)
    ok = known_from_loops(&linear->parts[part], operand);
  return ok;
}

bool linear_reshape(KnownLinear *linear, LinearStorage *storage, MlirOperation reshape, Value to) {
  bool ok = true;
  for (Part part = 0; ok && part < PART_COUNT; part++)
    ok = known_reshape_or_copy(&linear->parts[part], &storage->parts[part], reshape, to);
  return ok;
}
