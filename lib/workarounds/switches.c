#include "lib/workarounds/switches.h"

#include "lib/builder/arith.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <stdlib.h>

typedef struct {
  MlirOperation op;
  // The number of the region that runs. The default's is 0.
  Value taken;
  int result_count;
  MlirType *types;
  Value *results;
} Switch;

// Emits the choice among a range of the regions, and sets `results`.
static void choose(Builder *b, const Switch *s, int first, int end) {
  MlirOperation chosen;
  if (end - first == 1) {
    chosen = ir_op(b, "scf.execute_region", .results = s->types, .result_count = s->result_count,
                   .region_count = 1);
    mlirRewriterBaseMergeBlocks(b->rewriter, op_body(s->op, first), ir_enter(b, chosen, 0, NULL, 0),
                                0, NULL);
  } else {
    int ends[] = {first, (first + end) / 2, end};
    chosen = ir_op(b, "scf.if", OPERANDS(ir_with(b, ir_less, s->taken, ends[1])),
                   .results = s->types, .result_count = s->result_count, .region_count = 2);
    for (int arm = 0; arm < 2; arm++) {
      ir_enter(b, chosen, arm, NULL, 0);
      choose(b, s, ends[arm], ends[arm + 1]);
      ir_op(b, "scf.yield", .operands = s->results, .operand_count = s->result_count);
    }
  }
  ir_leave(b, chosen);
  for (int i = 0; i < s->result_count; i++)
    s->results[i] = op_result(chosen, i);
}

static Value taken_region(Builder *b, MlirOperation op) {
  MlirAttribute cases = op_attribute(op, "cases");
  Value taken = ir_index(b, 0);
  for (intptr_t i = 0; i < mlirDenseArrayGetNumElements(cases); i++) {
    Value label = ir_index(b, mlirDenseI64ArrayGetElement(cases, i));
    Value matches = ir_equal(b, op_operand(op, 0), label);
    taken = ir_select(b, matches, ir_index(b, i + 1), taken);
  }
  return taken;
}

bool switch_to_branches(Builder *b, MlirOperation op, const void *options) {
  (void)options;
  int count = (int)mlirOperationGetNumResults(op);
  Switch s = {op, .result_count = count, calloc(count + 1, sizeof(MlirType)),
              calloc(count + 1, sizeof(Value))};
  bool ok = s.types && s.results;
  if (ok) {
    for (int i = 0; i < count; i++)
      s.types[i] = type_of(op_result(op, i));
    s.taken = taken_region(b, op);
    choose(b, &s, 0, (int)mlirOperationGetNumRegions(op));
    mlirRewriterBaseReplaceOpWithValues(b->rewriter, op, count, s.results);
  }
  free(s.types);
  free(s.results);
  return ok || error_out_of_memory(b->location);
}
