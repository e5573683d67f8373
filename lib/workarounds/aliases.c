#include "lib/workarounds/aliases.h"

#include "lib/bridge/bridge.h"
#include "lib/builder/buffer.h"
#include "lib/support/grow.h"
#include "lib/support/inspect.h"

#include <mlir-c/BuiltinTypes.h>

enum { REGION_LENGTH = 3, UNKNOWN = -1 };

// The tensors that may share a buffer form a tree, whose root is the one that was defined first.
typedef struct AliasNode {
  Alias alias;
  int parent;
  // These are for the whole tree, and are kept at its root.
  int uses_to_come;
  MlirOperation claimant;
  // The time just after its latest write.
  int written_at;
} AliasNode;

void aliases_deinit(Aliases *aliases) {
  free(aliases->nodes);
  pointer_map_deinit(&aliases->numbers);
}

int aliases_now(const Aliases *aliases) {
  return aliases->count;
}

static int number_of(const Aliases *aliases, Value value) {
  return (int)pointer_map_get_number(&aliases->numbers, value.ptr) - 1;
}

static int root_of(Aliases *aliases, int number) {
  AliasNode *nodes = aliases->nodes;
  for (; nodes[number].parent != number; number = nodes[number].parent)
    nodes[number].parent = nodes[nodes[number].parent].parent;
  return number;
}

static int count_uses(Value value) {
  int count = 0;
  FOR_EACH_USE(use, value)
    count++;
  return count;
}

void aliases_note_uses(Aliases *aliases, MlirOperation op) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++) {
    int number = number_of(aliases, op_operand(op, i));
    if (number != UNKNOWN)
      aliases->nodes[root_of(aliases, number)].uses_to_come--;
  }
}

//===--- Definitions ---===//

static void follow(Alias *alias, Alias source, int step) {
  alias->length = source.length + step > alias->length ? source.length + step : alias->length;
  alias->is_view |= source.is_view;
}

// For the newest tensor, where its source is not known.
static void assume_the_worst(Aliases *aliases) {
  aliases->nodes[root_of(aliases, aliases->count - 1)].uses_to_come++;
  aliases->nodes[aliases->count - 1].alias.is_read_only = true;
}

// Relates the newest tensor to one of its sources.
static void join(Value source, bool is_written, void *data) {
  Aliases *aliases = data;
  AliasNode *nodes = aliases->nodes;
  int newest = aliases->count - 1;
  int number = number_of(aliases, source);
  // It is in a block that comes later in the text.
  if (number == UNKNOWN) {
    assume_the_worst(aliases);
    return;
  }
  follow(&nodes[newest].alias, nodes[number].alias, 1);
  nodes[newest].alias.is_written |= is_written;
  nodes[newest].alias.is_read_only |= !is_written && nodes[number].alias.is_read_only;
  int own = root_of(aliases, newest);
  int other = root_of(aliases, number);
  int root = own < other ? own : other;
  if (own != other)
    nodes[root].uses_to_come = nodes[own].uses_to_come + nodes[other].uses_to_come;
  int latest = nodes[own].written_at > nodes[other].written_at ? own : other;
  nodes[root].written_at = is_written ? aliases->count : nodes[latest].written_at;
  nodes[own].parent = nodes[other].parent = root;
}

static void follow_operands(const Aliases *aliases, Alias *alias, MlirOperation op, int step) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++) {
    int number = number_of(aliases, op_operand(op, i));
    if (number != UNKNOWN && mlirTypeIsATensor(type_of(op_operand(op, i))))
      follow(alias, aliases->nodes[number].alias, step);
  }
}

// What a loop carries counts as a buffer of its own, but the chain goes on through it.
static Alias of_argument(const Aliases *aliases, Value argument) {
  MlirOperation owner = owner_of(argument);
  Alias alias = {.is_written = op_is(owner, "scf.for") || op_is(owner, "scf.while")};
  follow_operands(aliases, &alias, owner, REGION_LENGTH);
  return alias;
}

static Alias of_result(const Aliases *aliases, MlirOperation op) {
  Alias alias = {.is_view = op_is(op, "tensor.extract_slice"),
                 .is_read_only = op_is(op, "arith.constant")};
  if (op_is(op, "bufferization.to_tensor")) {
    Value buffer = op_operand(op, 0);
    alias.is_view = has_shape(type_of(buffer)) && !has_identity_layout(buffer);
    // A kernel's result is not marked writable, but nothing else reads its memory.
    bool is_new = op_is(defining_op(buffer), "memref.alloc") &&
                  mlirOperationGetBlock(defining_op(buffer)).ptr == mlirOperationGetBlock(op).ptr;
    alias.is_read_only = !op_attribute(op, "writable").ptr && !is_new;
  }
  for (intptr_t i = 0; op_is_of(op, "scf") && i < mlirOperationGetNumRegions(op); i++) {
    alias.is_written = true;
    follow_operands(aliases, &alias, op, REGION_LENGTH);
    follow_operands(aliases, &alias, mlirBlockGetTerminator(op_body(op, (int)i)),
                    op_is(op, "scf.if") ? REGION_LENGTH : 0);
  }
  return alias;
}

Alias aliases_define(Aliases *aliases, Value tensor) {
  AliasNode *grown = with_room(aliases->nodes, aliases->count, sizeof *grown);
  aliases->nodes = grown ? grown : aliases->nodes;
  if (!grown || !pointer_map_set_number(&aliases->numbers, tensor.ptr, aliases->count + 1)) {
    aliases->failed = true;
    return (Alias){0};
  }
  MlirOperation op = defining_op(tensor);
  Alias alias = op.ptr ? of_result(aliases, op) : of_argument(aliases, tensor);
  int number = aliases->count++;
  grown[number] = (AliasNode){alias, number, count_uses(tensor)};
  if (op.ptr)
    bridge_for_each_aliased(tensor, join, aliases);
  else if (mlirBlockGetNumPredecessors(mlirBlockArgumentGetOwner(tensor)))
    assume_the_worst(aliases);
  return grown[number].alias;
}

//===--- Questions ---===//

bool aliases_is_last(Aliases *aliases, Value tensor, int since) {
  int root = root_of(aliases, number_of(aliases, tensor));
  return root >= since && aliases->nodes[root].uses_to_come == count_uses(tensor);
}

bool aliases_is_written(Aliases *aliases, Value tensor, int since) {
  int number = number_of(aliases, tensor);
  return number != UNKNOWN && aliases->nodes[root_of(aliases, number)].written_at > since;
}

bool aliases_may_share(Aliases *aliases, Value tensor, Value other) {
  int numbers[] = {number_of(aliases, tensor), number_of(aliases, other)};
  return numbers[0] == UNKNOWN || numbers[1] == UNKNOWN ||
         root_of(aliases, numbers[0]) == root_of(aliases, numbers[1]);
}

bool aliases_claim(Aliases *aliases, Value tensor, MlirOperation op, int since) {
  int number = number_of(aliases, tensor);
  if (number == UNKNOWN || aliases->nodes[number].alias.is_read_only ||
      root_of(aliases, number) < since)
    return false;
  AliasNode *root = &aliases->nodes[root_of(aliases, number)];
  bool is_first = root->claimant.ptr != op.ptr;
  root->claimant = op;
  return is_first;
}
