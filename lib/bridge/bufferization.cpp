// An op or a DPS op on tensors becomes the DPS form on memrefs.
#include "lib/bridge/models.h"

#include <llvm/Config/llvm-config.h>
#include <mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h>
#include <mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h>

using namespace mlir;
using namespace mlir::bufferization;
using namespace norm_bridge;

namespace {

// Carries the analysis's verdict to the rewrite. Replacing the op at once would leave the analysis
// with values that are gone.
std::string reuseMark(Operation *op) {
  return (op->getName().getDialectNamespace() + ".reuses_operand").str();
}

// The hook looks at an op's neighbours, which change as upstream inserts copies. So each op keeps
// the answer that the analysis got.
struct ReusableOperands : OneShotAnalysisState::Extension {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ReusableOperands)
  explicit ReusableOperands(OneShotAnalysisState &analysis) : Extension(analysis) {}
  DenseMap<Operation *, int> numbers;
};

// Null without an analysis, as under copy-before-write.
OpOperand *reusableOperand(Operation *op, const AnalysisState &state) {
  auto *analysis = const_cast<OneShotAnalysisState *>(dyn_cast<OneShotAnalysisState>(&state));
  if (!analysis || isDps(op->getName()) || !isRanked(op))
    return nullptr;
  auto *reusable = analysis->getExtension<ReusableOperands>();
  if (!reusable)
    reusable = &analysis->addExtension<ReusableOperands>();
  auto [entry, isNew] = reusable->numbers.try_emplace(op);
  if (isNew)
    entry->second = hooksOf(op).reusable_operand(wrap(op));
  return entry->second < 0 ? nullptr : &op->getOpOperand(entry->second);
}

// The operand whose buffer a result has, or null if it needs a new one.
Value bufferSource(OpResult result) {
  Operation *op = result.getOwner();
  if (isDps(op->getName()))
    return destinationsOf(op)[result.getResultNumber()].get();
  auto mark = op->getDiscardableAttr(reuseMark(op));
  return mark && result.getResultNumber() == 0 ? op->getOperand(cast<IntegerAttr>(mark).getInt())
                                               : nullptr;
}

std::optional<Value> allocate(RewriterBase &rewriter, OpResult result,
                              const BufferizationOptions &options,
                              const BufferizationState &state) {
  std::optional<BufferLikeType> type = getBufferType(result, options, state);
  if (!type)
    return std::nullopt;
  auto memref = cast<MemRefType>(*type);
  SmallVector<Value> sizes;
  for (int axis = 0; axis < memref.getRank(); ++axis)
    if (memref.isDynamicDim(axis))
      sizes.push_back(unwrap(hooksOf(result.getOwner())
                                 .result_size(wrap(&rewriter), wrap(result.getOwner()),
                                              static_cast<int>(result.getResultNumber()), axis)
                                 .value));
#if LLVM_VERSION_MAJOR == 22
  return options.createAlloc(rewriter, result.getLoc(), memref, sizes);
#else
  return options.allocationFn(rewriter, result.getLoc(), memref, sizes, options.bufferAlignment);
#endif
}

struct Bufferizable : BufferizableOpInterface::ExternalModel<Bufferizable, AnyOp> {
  bool bufferizesToAllocation(Operation *op, Value) const {
    return !isDps(op->getName());
  }

  bool bufferizesToMemoryRead(Operation *, OpOperand &operand, const AnalysisState &) const {
    return !isDestination(operand);
  }

  bool bufferizesToMemoryWrite(Operation *op, OpOperand &operand,
                               const AnalysisState &state) const {
    return isDestination(operand) || &operand == reusableOperand(op, state);
  }

  // Only for one and the same value, since that is how a lowering knows that it works in place.
  bool bufferizesToElementwiseAccess(Operation *op, const AnalysisState &,
                                     ArrayRef<OpOperand *> operands) const {
    for (OpOperand *written : operands)
      for (OpOperand *read : operands)
        if (written->get() != read->get() ||
            (isDestination(*written) && read != written &&
             !hooksOf(op).may_overwrite(wrap(op), static_cast<int>(written->getOperandNumber()),
                                        static_cast<int>(read->getOperandNumber()))))
          return false;
    return true;
  }

  AliasingValueList getAliasingValues(Operation *op, OpOperand &operand,
                                      const AnalysisState &state) const {
    if (isDestination(operand)) {
      unsigned first = op->getNumOperands() - op->getNumResults();
      return {{op->getResult(operand.getOperandNumber() - first), BufferRelation::Equivalent}};
    }
    if (&operand == reusableOperand(op, state))
      return {{op->getResult(0), BufferRelation::Unknown, /*isDefinite=*/false}};
    return {};
  }

  // An operand that can't be reused needs no copy: the result gets a new buffer.
  LogicalResult resolveConflicts(Operation *op, RewriterBase &rewriter,
                                 const AnalysisState &analysis,
                                 const BufferizationState &state) const {
    if (isDps(op->getName()))
      return cast<BufferizableOpInterface>(op).resolveTensorOpOperandConflicts(rewriter, analysis,
                                                                               state);
    op->removeDiscardableAttr(reuseMark(op));
    if (OpOperand *operand = reusableOperand(op, analysis); operand && analysis.isInPlace(*operand))
      op->setDiscardableAttr(reuseMark(op), rewriter.getIndexAttr(operand->getOperandNumber()));
    return success();
  }

  FailureOr<BufferLikeType> getBufferType(Operation *op, Value value,
                                          const BufferizationOptions &options,
                                          const BufferizationState &state,
                                          SmallVector<Value> &stack) const {
    if (Value source = bufferSource(cast<OpResult>(value)))
      return bufferization::getBufferType(source, options, state, stack);
    auto type = cast<TensorType>(value.getType());
#if LLVM_VERSION_MAJOR == 22
    std::optional<Attribute> space = options.defaultMemorySpaceFn(type);
#else
    std::optional<Attribute> space = options.defaultMemorySpaceFn(cast<TensorLikeType>(type));
#endif
    if (!space)
      return op->emitOpError("could not infer the memory space of its results");
    return cast<BufferLikeType>(getMemRefTypeWithStaticIdentityLayout(type, *space));
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options, BufferizationState &state) const {
    if (!isRanked(op))
      return op->emitOpError("can't be bufferized with an unranked operand or result");
    DenseMap<Value, Value> buffers;
    SmallVector<Value> operands;
    for (OpOperand &operand : op->getOpOperands()) {
      if (!buffers.contains(operand.get())) {
        std::optional<Value> buffer = getBuffer(rewriter, operand.get(), options, state);
        if (!buffer)
          return failure();
        buffers[operand.get()] = *buffer;
      }
      if (!isDestination(operand))
        operands.push_back(buffers[operand.get()]);
    }
    for (OpResult result : op->getResults()) {
      Value source = bufferSource(result);
      std::optional<Value> buffer =
          source ? buffers[source] : allocate(rewriter, result, options, state);
      if (!buffer)
        return failure();
      operands.push_back(*buffer);
    }
    op->removeDiscardableAttr(reuseMark(op));
    StringRef suffix = isDps(op->getName()) ? "" : BRIDGE_DPS_SUFFIX;
    rewriter.create(op->getLoc(), rewriter.getStringAttr(op->getName().getStringRef() + suffix),
                    operands, {}, op->getAttrs());
    replaceOpWithBufferizedValues(rewriter, op, ArrayRef(operands).take_back(op->getNumResults()));
    return success();
  }
};

} // namespace

void norm_bridge::attachBufferization(RegisteredOperationName name) {
  name.attachInterface<Bufferizable>();
}

bool bridge_bufferize(MlirOperation root) {
  BufferizationState state;
  return succeeded(runOneShotBufferize(unwrap(root), OneShotBufferizationOptions(), state));
}

void bridge_for_each_aliased(MlirValue result, BridgeAliasCallback callback, void *data) {
  const BufferizationOptions options;
  const AnalysisState state(options);
  for (AliasingOpOperand alias : state.getAliasingOpOperands(unwrap(result)))
    callback(wrap(alias.opOperand->get()), state.bufferizesToMemoryWrite(*alias.opOperand), data);
}
