#include "lib/bridge/bridge.h"

#include <mlir/CAPI/IR.h>
#include <mlir/CAPI/Registration.h>
#include <mlir/CAPI/Rewrite.h>
#include <mlir/IR/ExtensibleDialect.h>
#include <mlir/IR/OpImplementation.h>
#include <mlir/InitAllExtensions.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>
#include <mlir/Target/LLVMIR/Dialect/All.h>
#include <mlir/Transforms/InliningUtils.h>

using namespace mlir;

static_assert(sizeof(BridgeDialectHandle) == sizeof(MlirDialectRegistrationHooks));

namespace {

constexpr StringLiteral operandSegments = "operandSegmentSizes";
constexpr StringLiteral resultSegments = "resultSegmentSizes";

struct NoEffects : MemoryEffectOpInterface::FallbackModel<NoEffects> {
  void getEffects(Operation *, SmallVectorImpl<MemoryEffects::EffectInstance> &) const {}
};

struct AlwaysInline : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  using DialectInlinerInterface::isLegalToInline;
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};

SmallVector<StringRef> keywordsOf(const BridgeDialect &hooks, OperationName name) {
  const char *keywords[BRIDGE_MAX_SEGMENTS];
  int count = hooks.keywords(wrap(name.getStringRef()), keywords);
  return {keywords, keywords + count};
}

ParseResult parseOperands(OpAsmParser &parser, ArrayRef<StringRef> keywords,
                          SmallVectorImpl<OpAsmParser::UnresolvedOperand> &operands,
                          SmallVectorImpl<int32_t> &segments) {
  if (parser.parseOperand(operands.emplace_back()))
    return failure();
  segments.push_back(1);
  for (StringRef keyword : keywords) {
    segments.push_back(succeeded(parser.parseOptionalKeyword(keyword)) ? 1 : 0);
    if (segments.back() && (parser.parseLParen() || parser.parseOperand(operands.emplace_back()) ||
                            parser.parseRParen()))
      return failure();
  }
  SMLoc location = parser.getCurrentLocation();
  StringRef stray;
  if (succeeded(parser.parseOptionalKeyword(&stray)))
    return parser.emitError(location)
           << "has unexpected operand '" << stray << "'; it takes, in this order: " << keywords;
  return success();
}

ParseResult parseOp(const BridgeDialect &hooks, OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<int32_t> segments;
  FunctionType type;
  if (parseOperands(parser, keywordsOf(hooks, state.name), operands, segments) ||
      parser.parseOptionalAttrDict(state.attributes) || parser.parseColonType(type) ||
      parser.resolveOperands(operands, type.getInputs(), parser.getNameLoc(), state.operands))
    return failure();
  state.addTypes(type.getResults());

  int32_t results[BRIDGE_MAX_SEGMENTS];
  Attribute attributes = state.attributes.getDictionary(parser.getContext());
  int count =
      hooks.result_segments(wrap(state.name.getStringRef()), wrap(state.location), wrap(attributes),
                            static_cast<int>(type.getNumResults()), results);
  Builder &builder = parser.getBuilder();
  state.attributes.set(operandSegments, builder.getDenseI32ArrayAttr(segments));
  state.attributes.set(resultSegments, builder.getDenseI32ArrayAttr(ArrayRef(results, count)));
  return success(count > 0);
}

void printOp(const BridgeDialect &hooks, Operation *op, OpAsmPrinter &printer) {
  ArrayRef<int32_t> segments = op->getAttrOfType<DenseI32ArrayAttr>(operandSegments);
  unsigned next = 0;
  printer << op->getName() << ' ' << op->getOperand(next++);
  for (auto [keyword, present] : llvm::zip(keywordsOf(hooks, op->getName()), segments.drop_front()))
    if (present)
      printer << ' ' << keyword << '(' << op->getOperand(next++) << ')';
  printer.printOptionalAttrDict(op->getAttrs(), {operandSegments, resultSegments});
  printer << " : ";
  printer.printFunctionalType(op);
}

void padSegments(const BridgeDialect &hooks, OperationName name, NamedAttrList &attributes) {
  auto given = dyn_cast_or_null<DenseI32ArrayAttr>(attributes.get(operandSegments));
  if (!given || given.size() < hooks.first_segment_count(wrap(name.getStringRef())))
    return;
  SmallVector<int32_t> segments(given.asArrayRef());
  segments.resize(std::max(segments.size(), 1 + keywordsOf(hooks, name).size()));
  attributes.set(operandSegments, DenseI32ArrayAttr::get(given.getContext(), segments));
}

DynamicOpDefinition &definitionOf(OperationName name) {
  return *static_cast<DynamicOpDefinition *>(
      static_cast<OperationName::Impl *>(name.getAsOpaquePointer()));
}

Dialect *loadDialect(MLIRContext *context, const BridgeDialect *hooks) {
  if (Dialect *loaded = context->getLoadedDialect(hooks->name))
    return loaded;
  if (!hooks->load(wrap(context)))
    return nullptr;

  bool isFirst = true;
  for (RegisteredOperationName name : context->getRegisteredOperations()) {
    if (name.getDialectNamespace() != hooks->name)
      continue;
    name.attachInterface<NoEffects>();
    DynamicOpDefinition &op = definitionOf(name);
    // The region hook, so that IRDL's own checks still run before it.
    op.setVerifyRegionFn(
        [=](Operation *verified) { return success(hooks->verify(wrap(verified))); });
    op.setPopulateDefaultAttrsFn([=](const OperationName &created, NamedAttrList &attributes) {
      padSegments(*hooks, created, attributes);
    });
    op.setParseFn(
        [=](OpAsmParser &parser, OperationState &state) { return parseOp(*hooks, parser, state); });
    op.setPrintFn([=](Operation *printed, OpAsmPrinter &printer, StringRef) {
      printOp(*hooks, printed, printer);
    });
    // A dynamic dialect has no hook of its own for patterns, so its first op carries them all.
    if (std::exchange(isFirst, false))
      op.setGetCanonicalizationPatternsFn([=](RewritePatternSet &patterns, MLIRContext *owner) {
        hooks->add_canonicalizations(wrap(&patterns), wrap(owner));
      });
  }
  Dialect *dialect = context->getLoadedDialect(hooks->name);
  dialect->addInterface<AlwaysInline>();
  return dialect;
}

} // namespace

void bridge_insert_dialect(MlirDialectRegistry registry, const BridgeDialect *dialect) {
  // This ID is the same in every copy of the library. Two IDs for one name would be fatal.
  unwrap(registry)->insert(TypeID::get<DynamicDialect>(), dialect->name,
                           [=](MLIRContext *context) { return loadDialect(context, dialect); });
}

MlirDialect bridge_load_dialect(MlirContext context, const BridgeDialect *dialect) {
  return wrap(loadDialect(unwrap(context), dialect));
}

void bridge_register_all_extensions(MlirDialectRegistry registry) {
  registerAllExtensions(*unwrap(registry));
  registerAllToLLVMIRTranslations(*unwrap(registry));
}

void bridge_emit_warning(MlirLocation location, const char *message) {
  emitWarning(unwrap(location), message);
}

void bridge_emit_remark(MlirLocation location, const char *message) {
  emitRemark(unwrap(location), message);
}

MlirAttribute bridge_properties(MlirOperation op) {
  return wrap(unwrap(op)->getPropertiesAsAttribute());
}
