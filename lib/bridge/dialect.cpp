#include "lib/bridge/models.h"

#include <mlir/CAPI/Registration.h>
#include <mlir/IR/BuiltinDialect.h>
#include <mlir/IR/ExtensibleDialect.h>
#include <mlir/IR/OpImplementation.h>
#include <mlir/InitAllExtensions.h>
#include <mlir/Target/LLVMIR/Dialect/All.h>

using namespace mlir;
using namespace norm_bridge;

static_assert(sizeof(BridgeDialectHandle) == sizeof(MlirDialectRegistrationHooks));

namespace {

MlirStringRef nameForHooks(OperationName name) {
  return wrap(name.getStringRef().drop_back(isDps(name) ? strlen(BRIDGE_DPS_SUFFIX) : 0));
}

SmallVector<StringRef> keywordsOf(const BridgeDialect &hooks, OperationName name) {
  const char *keywords[BRIDGE_MAX_SEGMENTS];
  int count = hooks.keywords(nameForHooks(name), keywords);
  return {keywords, keywords + count};
}

ParseResult parseOperands(OpAsmParser &parser, OperationName name, ArrayRef<StringRef> keywords,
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
  StringRef next;
  bool hasMore = succeeded(parser.parseOptionalKeyword(&next));
  if (next == "outs" && isDps(name))
    return parser.parseOperandList(operands, OpAsmParser::Delimiter::Paren);
  if (next == "outs")
    return parser.emitError(location) << "takes no outs; '" << name << BRIDGE_DPS_SUFFIX "' does";
  if (hasMore)
    return parser.emitError(location)
           << "has unexpected operand '" << next << "'; it takes, in this order: " << keywords;
  return isDps(name) ? parser.emitError(location, "needs outs(...)") : success();
}

ParseResult parseOp(const BridgeDialect &hooks, OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<int32_t> segments;
  FunctionType type;
  if (parseOperands(parser, state.name, keywordsOf(hooks, state.name), operands, segments) ||
      parser.parseOptionalAttrDict(state.attributes) || parser.parseColonType(type) ||
      parser.resolveOperands(operands, type.getInputs(), parser.getNameLoc(), state.operands))
    return failure();
  state.addTypes(type.getResults());

  Builder &builder = parser.getBuilder();
  state.attributes.set(operandSegments, builder.getDenseI32ArrayAttr(segments));
  int32_t results[BRIDGE_MAX_SEGMENTS];
  Attribute attributes = state.attributes.getDictionary(parser.getContext());
  ArrayRef<Type> written =
      isDps(state.name) ? type.getInputs().drop_front(llvm::count(segments, 1)) : type.getResults();
  int count = hooks.result_segments(
      nameForHooks(state.name), wrap(state.location), wrap(attributes),
      wrap(written.empty() ? Type() : written.front()), static_cast<int>(written.size()), results);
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
  if (isDps(op->getName()))
    printer << " outs(" << op->getOperands().drop_front(next) << ')';
  printer.printOptionalAttrDict(op->getAttrs(), {operandSegments, resultSegments});
  printer << " : ";
  printer.printFunctionalType(op);
}

void padSegments(const BridgeDialect &hooks, OperationName name, NamedAttrList &attributes) {
  for (bool ofResults : {false, true}) {
    StringRef key = ofResults ? resultSegments : operandSegments;
    BridgeSegmentCounts counts = hooks.segment_counts(nameForHooks(name), ofResults);
    auto given = dyn_cast_or_null<DenseI32ArrayAttr>(attributes.get(key));
    if (!given || given.size() < counts.first || given.size() >= counts.current)
      continue;
    SmallVector<int32_t> segments(given.asArrayRef());
    segments.resize(counts.current);
    attributes.set(key, DenseI32ArrayAttr::get(given.getContext(), segments));
  }
}

DynamicOpDefinition &definitionOf(OperationName name) {
  return *static_cast<DynamicOpDefinition *>(
      static_cast<OperationName::Impl *>(name.getAsOpaquePointer()));
}

SmallVector<RegisteredOperationName> opsOf(Dialect *dialect) {
  return llvm::filter_to_vector(
      dialect->getContext()->getRegisteredOperations(), [=](RegisteredOperationName name) {
        return name.getDialect().getNamespace() == dialect->getNamespace();
      });
}

void addDpsForms(ExtensibleDialect *dialect) {
  for (RegisteredOperationName name : opsOf(dialect))
    dialect->registerDynamicOp(DynamicOpDefinition::get(
        (name.stripDialect() + BRIDGE_DPS_SUFFIX).str(), dialect,
        [](Operation *op) {
          return success(succeeded(OpTrait::impl::verifyZeroRegions(op)) &&
                         succeeded(OpTrait::impl::verifyZeroSuccessors(op)));
        },
        nullptr));
}

Dialect *loadDialect(MLIRContext *context, const BridgeDialect *hooks) {
  if (Dialect *loaded = context->getLoadedDialect(hooks->name))
    return loaded;
  if (!hooks->load(wrap(context)))
    return nullptr;

  Dialect *dialect = context->getLoadedDialect(hooks->name);
  addDpsForms(cast<ExtensibleDialect>(dialect));
  bool isFirst = true;
  for (RegisteredOperationName name : opsOf(dialect)) {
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
  attachInterfaces(*dialect, opsOf(dialect), *hooks->interfaces);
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

void bridge_allow_unregistered_dialects(MlirDialectRegistry registry) {
  unwrap(registry)->addExtension(
      +[](MLIRContext *context, BuiltinDialect *) { context->allowUnregisteredDialects(); });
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
