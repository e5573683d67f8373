// What the C++ files that give interfaces to a BridgeDialect's ops have in common.
#ifndef NORM_BRIDGE_MODELS_H
#define NORM_BRIDGE_MODELS_H

#include "lib/bridge/bridge.h"

#include <mlir/CAPI/IR.h>
#include <mlir/CAPI/Rewrite.h>
#include <mlir/IR/OpDefinition.h>

namespace norm_bridge {

constexpr llvm::StringLiteral operandSegments = "operandSegmentSizes";
constexpr llvm::StringLiteral resultSegments = "resultSegmentSizes";

// An ExternalModel needs an op class to supply upstream's default methods, and IRDL makes none.
struct AnyOp : mlir::Op<AnyOp> {
  using Op::Op;
  static bool classof(mlir::Operation *) {
    return true;
  }
  static llvm::StringRef getOperationName() {
    return "";
  }
};

const BridgeInterfaces &hooksOf(mlir::Operation *op);
bool isDps(mlir::OperationName name);
// Empty but for a DPS op.
mlir::MutableOperandRange destinationsOf(mlir::Operation *op);
bool isDestination(mlir::OpOperand &operand);
// Whether the hooks that need ranks can take the op.
bool isRanked(mlir::Operation *op);
mlir::OpFoldResult toFoldResult(mlir::MLIRContext *context, BridgeIndex index);

void attachInterfaces(mlir::Dialect &dialect, llvm::ArrayRef<mlir::RegisteredOperationName> ops,
                      const BridgeInterfaces &hooks);
void attachBufferization(mlir::RegisteredOperationName name);
void attachTiling(mlir::RegisteredOperationName name);

} // namespace norm_bridge

#endif
