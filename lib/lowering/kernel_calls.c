#include "lib/lowering/kernel_calls.h"

#include "lib/builder/arith.h"
#include "lib/builder/control.h"
#include "lib/lowering/lowering.h"
#include "lib/support/diagnostics.h"
#include "lib/support/inspect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  MlirOperation module;
  Problem problem;
  MlirOperation function;
} Emitted;

typedef struct {
  KernelEmitter emit;
  const void *options;
  MlirRewriterBase rewriter;
  // The module that the last kernel went into.
  MlirOperation module;
  MlirSymbolTable symbols;
  // An open hash table that is never full, of positions in `emitted` counted from 1.
  size_t *slots;
  size_t slot_count;
  Emitted *emitted;
  size_t emitted_count;
} Lowering;

MlirOperation enclosing_module(MlirOperation op) {
  while (!op_is(op, "builtin.module") && !op_is(op, "gpu.module"))
    op = mlirOperationGetParentOperation(op);
  return op;
}

static size_t *find_slot(Lowering *l, MlirOperation module, const Problem *problem) {
  // Problems start zeroed, padding and all, so their bytes stand for them.
  const unsigned char *bytes = (const unsigned char *)problem;
  uint64_t hash = (uintptr_t)module.ptr;
  for (size_t i = 0; i < sizeof *problem; i++)
    hash = (hash ^ bytes[i]) * UINT64_C(0x100000001b3);
  for (size_t slot = hash % l->slot_count;; slot = (slot + 1) % l->slot_count) {
    if (!l->slots[slot])
      return &l->slots[slot];
    const Emitted *other = &l->emitted[l->slots[slot] - 1];
    const unsigned char *other_bytes = (const unsigned char *)&other->problem;
    if (other->module.ptr == module.ptr && memcmp(other_bytes, bytes, sizeof *problem) == 0)
      return &l->slots[slot];
  }
}

// Such as norm_kernel_Dx768xf32, for a profile's reader.
static void name_kernel(const Problem *problem, Text *name) {
  text_printf(name, "norm_kernel_");
  for (int dim = 0; dim < problem->rank; dim++) {
    if (problem->sizes[dim] == DYNAMIC_SIZE)
      text_printf(name, "Dx");
    else
      text_printf(name, "%lldx", (long long)problem->sizes[dim]);
  }
  text_printf(name, "%s", element_name(problem->operands[OPERAND_INPUT]));
}

static MlirOperation kernel_for(Lowering *l, Builder *b, MlirOperation op,
                                const OperandBuffers *call) {
  MlirOperation module = enclosing_module(op);
  size_t *slot = find_slot(l, module, &call->problem);
  if (*slot)
    return l->emitted[*slot - 1].function;
  if (module.ptr != l->module.ptr) {
    if (l->symbols.ptr)
      mlirSymbolTableDestroy(l->symbols);
    l->module = module;
    l->symbols = mlirSymbolTableCreate(module);
  }
  Text name = {0};
  name_kernel(&call->problem, &name);
  Emitted *added = &l->emitted[l->emitted_count++];
  added->module = module;
  memcpy(&added->problem, &call->problem, sizeof added->problem);
  added->function =
      l->emit(b, l->symbols, name.failed ? "norm_kernel" : text_string(&name), call, l->options);
  text_deinit(&name);
  *slot = l->emitted_count;
  return added->function;
}

// Folding index arithmetic leaves these behind.
static void erase_unused_constants(Builder *b, MlirOperation first, MlirOperation end) {
  for (MlirOperation op = first, next; op.ptr != end.ptr; op = next) {
    next = mlirOperationGetNextInBlock(op);
    if (op_is(op, "arith.constant") && !is_used(mlirOperationGetResult(op, 0)))
      mlirRewriterBaseEraseOp(b->rewriter, op);
  }
}

static void lower(Lowering *l, MlirOperation operation) {
  NormOp op;
  norm_op_match(operation, &op);
  Builder b = builder_before(l->rewriter, operation);
  MlirOperation first = defining_op(ir_index(&b, 0));
  OperandBuffers call;
  operand_buffers_open(&b, &call, &op);
  MlirOperation kernel = kernel_for(l, &b, operation, &call);
  b = builder_before(l->rewriter, operation);
  operand_buffers_pin(&b, &call, ir_call(&b, kernel, call.arguments, call.argument_count));
  erase_unused_constants(&b, first, operation);
  operand_buffers_close(&b, &call, &op);
}

bool lower_to_kernels(MlirOperation module, KernelEmitter emit, const void *options) {
  OpList ops = {0};
  bool is_ready = check_ranked(module) && op_list_collect(&ops, module, is_norm_op);
  Lowering l = {emit, options, mlirIRRewriterCreate(mlirOperationGetContext(module)),
                .slot_count = 2 * ops.count + 1};
  l.slots = calloc(l.slot_count, sizeof *l.slots);
  l.emitted = calloc(ops.count + 1, sizeof *l.emitted);
  if (is_ready && (!l.slots || !l.emitted)) {
    error_at(mlirOperationGetLocation(module), "out of memory");
    is_ready = false;
  }
  for (size_t i = 0; is_ready && i < ops.count; i++)
    lower(&l, ops.ops[i]);

  if (l.symbols.ptr)
    mlirSymbolTableDestroy(l.symbols);
  mlirIRRewriterDestroy(l.rewriter);
  free(l.emitted);
  free(l.slots);
  op_list_deinit(&ops);
  return is_ready;
}
