#include "lib/kernel/cpu/tables.h"

#include "lib/builder/buffer.h"

Value allocate_table(const CpuKernel *k, int64_t size) {
  return ir_alloca(k->b, k->entry, size, k->recipe->element, CACHE_LINE_BYTES);
}

Value borrow_table(const CpuKernel *k, int64_t size) {
  Value *table = &k->spare_tables->tables[k->spare_tables->in_use++];
  if (!table->ptr)
    *table = allocate_table(k, size);
  return *table;
}

void return_tables(const CpuKernel *k) {
  k->spare_tables->in_use = 0;
}

void stage_tensors(CpuKernel *k) {
  int dim = k->recipe->rank - 1;
  int lanes = k->plan->vector.lanes;
  FOR_EACH_BIT(tensor, k->plan->map.staged) {
    int64_t length = k->recipe->sizes[dim] / lanes * lanes;
    Value table = allocate_table(k, length);
    IR_VECTORS(k, at, LOOP_ELEMENTS, ir_index(k->b, length)) {
      Env env = {k->b, k->recipe};
      load_tensors(k, BIT(tensor), (Place){&k->origin, dim, *at}, &env);
      store_lanes(k->b, env.tensors[tensor], table, *at);
    }
    k->staged[tensor] = table;
  }
}

Env load_variables(const CpuKernel *k, const Tables *tables, VariableSet variables, Lanes at) {
  Env env = {k->b, k->recipe};
  FOR_EACH_BIT(variable, variables)
    env.variables[variable] = load_lanes(k->b, tables->of[variable], at);
  return env;
}

void store_variables(const Env *env, VariableSet variables, const Tables *tables, Lanes at) {
  FOR_EACH_BIT(variable, variables)
    store_lanes(env->b, env->variables[variable], tables->of[variable], at);
}
