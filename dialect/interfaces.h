// The hooks of the ops' interfaces, which lib/bridge/bridge.h describes.
#ifndef NORM_DIALECT_INTERFACES_H
#define NORM_DIALECT_INTERFACES_H

#include "dialect/op.h"
#include "lib/bridge/bridge.h"

extern const BridgeInterfaces NORM_INTERFACES;

// What the bridge's number of an operand or a result stands for. A destination counts as its
// result.
typedef struct {
  // OPERAND_COUNT for a result.
  Operand operand;
  Result result;
} Role;

Role role_of(const NormOp *op, int number);

// In tiling.c.
int tiling_loops(MlirOperation operation, uint64_t *reductions);
void tiling_all_loops(MlirRewriterBase rewriter, MlirOperation operation, BridgeBox *loops);
void tiling_part_for_loops(MlirRewriterBase rewriter, MlirOperation operation, int number,
                           const BridgeBox *loops, BridgeBox *part);
bool tiling_loops_for_part(MlirRewriterBase rewriter, MlirOperation operation, int number,
                           const BridgeBox *part, BridgeBox *loops);
bool tiling_tile(MlirRewriterBase rewriter, MlirOperation operation, const BridgeBox *loops,
                 BridgeTile *tile);
void tiling_tile_result(MlirRewriterBase rewriter, MlirOperation operation, int result,
                        const BridgeBox *part, BridgeTile *tile);

#endif
