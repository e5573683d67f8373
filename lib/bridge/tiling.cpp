#include "lib/bridge/models.h"

#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/Interfaces/LoopLikeInterface.h>
#include <mlir/Interfaces/TilingInterface.h>
#include <mlir/Interfaces/ValueBoundsOpInterface.h>

using namespace mlir;
using namespace norm_bridge;

namespace {

using Indices = ArrayRef<OpFoldResult>;
using IndexLists = ArrayRef<SmallVector<OpFoldResult>>;

BridgeIndex toIndex(OpFoldResult index) {
  if (auto value = dyn_cast<Value>(index))
    return {0, wrap(value)};
  return {cast<IntegerAttr>(cast<Attribute>(index)).getInt(), {}};
}

BridgeBox toBox(Indices offsets, Indices sizes) {
  BridgeBox box = {static_cast<int>(offsets.size())};
  llvm::transform(offsets, box.offsets, toIndex);
  llvm::transform(sizes, box.sizes, toIndex);
  return box;
}

void readBox(Operation *op, const BridgeBox &box, SmallVectorImpl<OpFoldResult> &offsets,
             SmallVectorImpl<OpFoldResult> &sizes) {
  offsets.resize(box.rank);
  sizes.resize(box.rank);
  for (int axis = 0; axis < box.rank; ++axis) {
    offsets[axis] = toFoldResult(op->getContext(), box.offsets[axis]);
    sizes[axis] = toFoldResult(op->getContext(), box.sizes[axis]);
  }
}

TilingResult readTile(const BridgeTile &tile, unsigned resultCount) {
  TilingResult result = {{unwrap(tile.op)}};
  for (MlirValue value : ArrayRef(tile.results, resultCount))
    result.tiledValues.push_back(unwrap(value));
  for (MlirOperation slice : ArrayRef(tile.slices, tile.slice_count))
    result.generatedSlices.push_back(unwrap(slice));
  return result;
}

LogicalResult loopsForPart(Operation *op, OpBuilder &builder, unsigned number, Indices offsets,
                           Indices sizes, SmallVectorImpl<OpFoldResult> &loopOffsets,
                           SmallVectorImpl<OpFoldResult> &loopSizes) {
  IRRewriter rewriter(builder);
  BridgeBox part = toBox(offsets, sizes);
  BridgeBox loops;
  if (!isRanked(op) || !hooksOf(op).loops_for_part(wrap(&rewriter), wrap(op),
                                                   static_cast<int>(number), &part, &loops))
    return failure();
  readBox(op, loops, loopOffsets, loopSizes);
  return success();
}

// Consumer fusion never asks for all the loops, which is when an op checks its sizes. It passes a
// copy of the op inside the loops, whose fused operand is the tile inserted into a loop's tensor.
// The checks go before the loops, which may have no turn.
void checkSizesBeforeLoops(OpOperand &fused, OpBuilder &builder) {
  Operation *op = fused.getOwner();
  Value given = fused.get();
  auto insertion = given.getDefiningOp<tensor::InsertSliceOp>();
  Value whole = insertion ? insertion.getDest() : given;
  IRRewriter rewriter(builder);
  while (auto argument = dyn_cast<BlockArgument>(whole)) {
    auto loop = dyn_cast<LoopLikeOpInterface>(argument.getOwner()->getParentOp());
    if (!loop || !loop.getTiedLoopInit(argument) ||
        llvm::any_of(op->getOperands(), [&](Value other) {
          return other != given && !loop.isDefinedOutsideOfLoop(other);
        }))
      break;
    whole = loop.getTiedLoopInit(argument)->get();
    rewriter.setInsertionPoint(loop);
  }
  BridgeBox unused;
  fused.set(whole);
  hooksOf(op).all_loops(wrap(&rewriter), wrap(op), &unused);
  fused.set(given);
}

// An op with an unranked operand has no loops.
struct Tiling : TilingInterface::ExternalModel<Tiling, AnyOp> {
  // MLIR 23 has overloads with hints, whose defaults call the ones here.
  using ExternalModel::generateResultTileValue;
  using ExternalModel::getIterationDomainTileFromOperandTiles;
  using ExternalModel::getTiledImplementation;
  using ExternalModel::getTiledImplementationFromOperandTiles;

  SmallVector<utils::IteratorType> getLoopIteratorTypes(Operation *op) const {
    uint64_t reductions = 0;
    int count = isRanked(op) ? hooksOf(op).loops(wrap(op), &reductions) : 0;
    SmallVector<utils::IteratorType> types;
    for (int loop = 0; loop < count; ++loop)
      types.push_back(reductions >> loop & 1 ? utils::IteratorType::reduction
                                             : utils::IteratorType::parallel);
    return types;
  }

  SmallVector<Range> getIterationDomain(Operation *op, OpBuilder &builder) const {
    IRRewriter rewriter(builder);
    rewriter.setInsertionPoint(op);
    BridgeBox loops = {};
    if (isRanked(op))
      hooksOf(op).all_loops(wrap(&rewriter), wrap(op), &loops);
    SmallVector<Range> ranges;
    for (BridgeIndex size : ArrayRef(loops.sizes, loops.rank))
      ranges.push_back(
          {builder.getIndexAttr(0), toFoldResult(op->getContext(), size), builder.getIndexAttr(1)});
    return ranges;
  }

  FailureOr<TilingResult> getTiledImplementation(Operation *op, OpBuilder &builder, Indices offsets,
                                                 Indices sizes) const {
    if (!isRanked(op))
      return op->emitOpError("can't be tiled with an unranked operand or result");
    IRRewriter rewriter(builder);
    BridgeBox loops = toBox(offsets, sizes);
    BridgeTile tile;
    if (!hooksOf(op).tile(wrap(&rewriter), wrap(op), &loops, &tile))
      return failure();
    return readTile(tile, op->getNumResults());
  }

  LogicalResult getResultTilePosition(Operation *op, OpBuilder &builder, unsigned result,
                                      Indices offsets, Indices sizes,
                                      SmallVector<OpFoldResult> &resultOffsets,
                                      SmallVector<OpFoldResult> &resultSizes) const {
    if (!isRanked(op))
      return failure();
    IRRewriter rewriter(builder);
    BridgeBox loops = toBox(offsets, sizes);
    BridgeBox part;
    hooksOf(op).part_for_loops(wrap(&rewriter), wrap(op),
                               static_cast<int>(op->getNumOperands() + result), &loops, &part);
    readBox(op, part, resultOffsets, resultSizes);
    return success();
  }

  FailureOr<TilingResult> generateResultTileValue(Operation *op, OpBuilder &builder,
                                                  unsigned result, Indices offsets,
                                                  Indices sizes) const {
    if (!isRanked(op))
      return failure();
    IRRewriter rewriter(builder);
    BridgeBox part = toBox(offsets, sizes);
    BridgeTile tile;
    hooksOf(op).tile_result(wrap(&rewriter), wrap(op), static_cast<int>(result), &part, &tile);
    return readTile(tile, 1);
  }

  LogicalResult getIterationDomainTileFromResultTile(
      Operation *op, OpBuilder &builder, unsigned result, Indices offsets, Indices sizes,
      SmallVectorImpl<OpFoldResult> &loopOffsets, SmallVectorImpl<OpFoldResult> &loopSizes) const {
    return loopsForPart(op, builder, op->getNumOperands() + result, offsets, sizes, loopOffsets,
                        loopSizes);
  }

  LogicalResult getIterationDomainTileFromOperandTiles(
      Operation *op, OpBuilder &builder, ArrayRef<unsigned> operands, IndexLists offsets,
      IndexLists sizes, SmallVectorImpl<OpFoldResult> &loopOffsets,
      SmallVectorImpl<OpFoldResult> &loopSizes) const {
    if (operands.size() != 1)
      return failure();
    return loopsForPart(op, builder, operands[0], offsets[0], sizes[0], loopOffsets, loopSizes);
  }

  FailureOr<TilingResult> getTiledImplementationFromOperandTiles(Operation *op, OpBuilder &builder,
                                                                 ArrayRef<unsigned> operands,
                                                                 IndexLists offsets,
                                                                 IndexLists sizes) const {
    SmallVector<OpFoldResult> loopOffsets;
    SmallVector<OpFoldResult> loopSizes;
    if (failed(getIterationDomainTileFromOperandTiles(op, builder, operands, offsets, sizes,
                                                      loopOffsets, loopSizes)))
      return failure();
    checkSizesBeforeLoops(op->getOpOperand(operands[0]), builder);
    return getTiledImplementation(op, builder, loopOffsets, loopSizes);
  }
};

} // namespace

bool bridge_is_positive(MlirValue index) {
  auto isPositive = [](const ValueBoundsConstraintSet::Variable &variable) {
    FailureOr<int64_t> least =
        ValueBoundsConstraintSet::computeConstantBound(presburger::BoundType::LB, variable);
    return least.value_or(0) > 0;
  };
  // Upstream knows only upper bounds of a minimum.
  auto minimum = unwrap(index).getDefiningOp<affine::AffineMinOp>();
  if (!minimum)
    return isPositive(unwrap(index));
  return llvm::all_of(llvm::seq(minimum.getMap().getNumResults()), [&](unsigned result) {
    return isPositive({minimum.getMap().getSubMap(result), ValueRange(minimum.getOperands())});
  });
}

void norm_bridge::attachTiling(RegisteredOperationName name) {
  name.attachInterface<Tiling>();
}
