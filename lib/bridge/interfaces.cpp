#include "lib/bridge/models.h"

#include <mlir/Interfaces/DestinationStyleOpInterface.h>
#include <mlir/Interfaces/InferTypeOpInterface.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>
#include <mlir/Transforms/InliningUtils.h>

#include <numeric>

using namespace mlir;
using namespace norm_bridge;

namespace {

// A model has no state, so it finds its hooks on the dialect.
struct Hooks : DialectInterface::Base<Hooks> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Hooks)
  Hooks(Dialect *owner, const BridgeInterfaces &hooks) : Base(owner), table(hooks) {}
  const BridgeInterfaces &table;
};

struct AlwaysInline : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  using DialectInlinerInterface::isLegalToInline;
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};

struct Effects : MemoryEffectOpInterface::FallbackModel<Effects> {
  void getEffects(Operation *op, SmallVectorImpl<MemoryEffects::EffectInstance> &effects) const {
    for (OpOperand &operand : op->getOpOperands()) {
      if (!isa<BaseMemRefType>(operand.get().getType()))
        continue;
      if (isDestination(operand))
        effects.emplace_back(MemoryEffects::Write::get(), &operand);
      else
        effects.emplace_back(MemoryEffects::Read::get(), &operand);
    }
  }
};

struct Speculatable : ConditionallySpeculatable::FallbackModel<Speculatable> {
  Speculation::Speculatability getSpeculatability(Operation *op) const {
    return hooksOf(op).is_speculatable(wrap(op)) ? Speculation::Speculatable
                                                 : Speculation::NotSpeculatable;
  }
};

struct DestinationStyle : DestinationStyleOpInterface::FallbackModel<DestinationStyle> {
  MutableOperandRange getDpsInitsMutable(Operation *op) const {
    return destinationsOf(op);
  }
};

struct Shapes : ReifyRankedShapedTypeOpInterface::FallbackModel<Shapes> {
  FailureOr<OpFoldResult> reifyDimOfResult(Operation *op, OpBuilder &builder, int result,
                                           int axis) const {
    if (!isRanked(op))
      return failure();
    IRRewriter rewriter(builder);
    return toFoldResult(op->getContext(),
                        hooksOf(op).result_size(wrap(&rewriter), wrap(op), result, axis));
  }

  FailureOr<SmallVector<OpFoldResult>> reifyShapeOfResult(Operation *op, OpBuilder &builder,
                                                          int result) const {
    if (!isRanked(op))
      return failure();
    SmallVector<OpFoldResult> sizes;
    for (int axis = 0; axis < cast<ShapedType>(op->getResult(result).getType()).getRank(); ++axis)
      sizes.push_back(reifyDimOfResult(op, builder, result, axis).value_or(nullptr));
    return sizes;
  }

  LogicalResult reifyResultShapes(Operation *op, OpBuilder &builder,
                                  ReifiedRankedShapedTypeDims &shapes) const {
    for (int result = 0; result < static_cast<int>(op->getNumResults()); ++result) {
      std::optional<SmallVector<OpFoldResult>> sizes = reifyShapeOfResult(op, builder, result);
      if (!sizes)
        return failure();
      shapes.push_back(*sizes);
    }
    return success();
  }
};

} // namespace

const BridgeInterfaces &norm_bridge::hooksOf(Operation *op) {
  return op->getDialect()->getRegisteredInterface<Hooks>()->table;
}

bool norm_bridge::isDps(OperationName name) {
  return name.getStringRef().ends_with(BRIDGE_DPS_SUFFIX);
}

MutableOperandRange norm_bridge::destinationsOf(Operation *op) {
  ArrayRef<int32_t> segments = op->getAttrOfType<DenseI32ArrayAttr>(operandSegments);
  auto first = static_cast<unsigned>(std::accumulate(segments.begin(), segments.end(), 0));
  return {op, first, op->getNumOperands() - first};
}

bool norm_bridge::isDestination(OpOperand &operand) {
  Operation *op = operand.getOwner();
  return operand.getOperandNumber() >= op->getNumOperands() - destinationsOf(op).size();
}

bool norm_bridge::isRanked(Operation *op) {
  auto hasRank = [](Type type) { return cast<ShapedType>(type).hasRank(); };
  return llvm::all_of(op->getOperandTypes(), hasRank) &&
         llvm::all_of(op->getResultTypes(), hasRank);
}

OpFoldResult norm_bridge::toFoldResult(MLIRContext *context, BridgeIndex index) {
  if (index.value.ptr)
    return unwrap(index.value);
  return Builder(context).getIndexAttr(index.number);
}

void norm_bridge::attachInterfaces(Dialect &dialect, ArrayRef<RegisteredOperationName> ops,
                                   const BridgeInterfaces &hooks) {
  dialect.addInterface<Hooks>(hooks);
  dialect.addInterface<AlwaysInline>();
  for (RegisteredOperationName name : ops) {
    name.attachInterface<Effects, Speculatable, Shapes>();
    if (isDps(name))
      name.attachInterface<DestinationStyle>();
    attachBufferization(name);
    attachTiling(name);
  }
}
