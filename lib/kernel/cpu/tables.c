#include "lib/kernel/cpu/tables.h"

#include "lib/builder/arith.h"
#include "lib/builder/buffer.h"

// At the function's start, where LLVM makes it part of the frame.
Value allocate_table(const CpuKernel *k, int64_t size) {
  Builder *b = k->b;
  MlirOperation table = ir_op(
      b, "memref.alloca", RESULTS(ir_flat_buffer_type(ir_float_type(b, k->recipe->element), size)),
      ATTRIBUTES({"alignment", ir_integer_attribute(b, 64, CACHE_LINE_BYTES)}, SEGMENTS(b, 0, 0)));
  mlirRewriterBaseMoveOpBefore(b->rewriter, table, mlirBlockGetFirstOperation(k->entry));
  return mlirOperationGetResult(table, 0);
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

Value load_table(const CpuKernel *k, Value table, Value offset, int lanes) {
  return table.ptr ? ir_load(k->b, table, offset, lanes) : NO_VALUE;
}

void store_table(const CpuKernel *k, Value value, Value table, const Lanes *at) {
  ir_store(k->b, ir_broadcast(k->b, value, at->lanes), table, at->offset);
}

void stage_tensors(CpuKernel *k) {
  int dim = k->recipe->rank - 1;
  int lanes = k->plan->lanes;
  Position origin = position_origin(k);
  FOR_EACH_BIT(tensor, k->plan->staged) {
    int64_t length = k->recipe->sizes[dim] / lanes * lanes;
    Value table = allocate_table(k, length);
    IR_FOR(k->b, loop, .end = ir_index(k->b, length), .step = lanes) {
      Env env = empty_env(k);
      Lanes at = {loop.index, lanes};
      load_tensors(k, BIT(tensor), (Place){&origin, dim, &at, true}, &env);
      store_table(k, env.tensors[tensor], table, &at);
    }
    k->staged[tensor] = table;
  }
}

Env load_variables(const CpuKernel *k, const Tables *tables, VariableSet variables, Value offset,
                   int lanes) {
  Env env = empty_env(k);
  FOR_EACH_BIT(variable, variables)
    env.variables[variable] = load_table(k, tables->of[variable], offset, lanes);
  return env;
}

void store_variables(const CpuKernel *k, const Env *env, VariableSet variables,
                     const Tables *tables, const Lanes *at) {
  FOR_EACH_BIT(variable, variables)
    store_table(k, env->variables[variable], tables->of[variable], at);
}
