#include "lib/bridge/bridge.h"

#include <mlir/CAPI/IR.h>
#include <mlir/CAPI/Pass.h>
#include <mlir/CAPI/Support.h>
#include <mlir/IR/Verifier.h>
#include <mlir/Pass/PassInstrumentation.h>
#include <mlir/Pass/PassRegistry.h>

using namespace mlir;

namespace {

// MLIR options that mirror the fields of a C struct.
template <template <typename...> class Option> class Fields {
public:
  template <typename Owner> Fields(Owner &owner, const BridgeOptions &options) : table(options) {
    for (const BridgeOption *const *option = table.list; option && *option; ++option) {
      const void *field = static_cast<const char *>(table.default_values) + (*option)->offset;
      switch ((*option)->type) {
      case BRIDGE_BOOL:
        add(owner, **option, *static_cast<const bool *>(field));
        break;
      case BRIDGE_INT:
        add(owner, **option, *static_cast<const int *>(field));
        break;
      case BRIDGE_REAL:
        add(owner, **option, *static_cast<const double *>(field));
        break;
      case BRIDGE_STRING:
        add(owner, **option, std::string(static_cast<const char *>(field)));
        break;
      }
    }
  }

  std::vector<char> read() const {
    const char *defaults = static_cast<const char *>(table.default_values);
    std::vector<char> values(defaults, defaults + table.values_size);
    for (const auto &reader : readers)
      reader(values.data());
    return values;
  }

private:
  template <typename Value> static void store(char *field, const Value &value) {
    memcpy(field, &value, sizeof value);
  }

  static void store(char *field, const std::string &value) {
    field[value.copy(field, BRIDGE_STRING_CAPACITY - 1)] = '\0';
  }

  template <typename Owner, typename Value>
  void add(Owner &owner, const BridgeOption &option, const Value &initial) {
    auto declared = std::make_shared<Option<Value>>(
        owner, option.name, llvm::cl::desc(option.description), llvm::cl::init(initial));
    readers.emplace_back([declared, offset = option.offset](char *values) {
      store(values + offset, declared->getValue());
    });
  }

  const BridgeOptions &table;
  std::vector<std::function<void(char *)>> readers;
};

class TablePass : public Pass {
public:
  explicit TablePass(const BridgePass &pass)
      : Pass(TypeID::getFromOpaquePointer(&pass),
             pass.anchor ? std::optional<StringRef>(pass.anchor) : std::nullopt),
        table(pass), fields(*this, pass.options) {}

  StringRef getName() const override {
    return table.name;
  }
  StringRef getArgument() const override {
    return table.name;
  }
  StringRef getDescription() const override {
    return table.description;
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    table.insert_dependent_dialects(wrap(&registry));
  }
  bool canScheduleOn(RegisteredOperationName name) const override {
    return !table.anchor || name.getStringRef() == table.anchor;
  }
  std::unique_ptr<Pass> clonePass() const override {
    return std::make_unique<TablePass>(table);
  }
  void runOnOperation() override {
    if (!table.run(wrap(getOperation()), fields.read().data()))
      signalPassFailure();
  }

private:
  const BridgePass &table;
  Fields<Option> fields;
};

struct PipelineOptions : detail::PassOptions {
  explicit PipelineOptions(const BridgePipeline &pipeline) : fields(*this, pipeline.options) {}
  Fields<Option> fields;
};

using ErrorHandler = function_ref<LogicalResult(const Twine &)>;

LogicalResult buildPipeline(const BridgePipeline &pipeline, OpPassManager &manager, StringRef text,
                            ErrorHandler onError) {
  PipelineOptions options(pipeline);
  std::string message;
  llvm::raw_string_ostream stream(message);
  if (failed(options.parseFromString(text, stream)))
    return onError(message);

  auto append = [](MlirStringRef chunk, void *target) {
    static_cast<std::string *>(target)->append(chunk.data, chunk.length);
  };
  bool built = pipeline.build(wrap(&manager), options.fields.read().data(), append, &message);
  return built ? success() : onError(message);
}

class PartialVerifier : public PassInstrumentation {
public:
  explicit PartialVerifier(bool (*test)(MlirOperation)) : trusted(test) {}

  void runAfterPass(Pass *pass, Operation *op) override {
    if (!isValid(op))
      signalPassFailure(pass);
  }

private:
  bool isValid(Operation *op) const {
    auto module = dyn_cast<ModuleOp>(op);
    if (!module)
      return trusted(wrap(op)) || succeeded(verify(op));
    return llvm::all_of(*module.getBody(), [&](Operation &each) { return isValid(&each); }) &&
           succeeded(verify(op, /*verifyRecursively=*/false));
  }

  bool (*trusted)(MlirOperation);
};

} // namespace

void bridge_register_pass(const BridgePass *pass) {
  if (!PassInfo::lookup(pass->name))
    registerPass([=] { return std::make_unique<TablePass>(*pass); });
}

bool bridge_has_pipeline(const char *name) {
  return PassPipelineInfo::lookup(name) != nullptr;
}

void bridge_register_pipeline(const BridgePipeline *pipeline) {
  if (bridge_has_pipeline(pipeline->name))
    return;
  registerPassPipeline(
      pipeline->name, pipeline->description,
      [=](OpPassManager &manager, StringRef text, ErrorHandler onError) {
        return buildPipeline(*pipeline, manager, text, onError);
      },
      [=](function_ref<void(const detail::PassOptions &)> show) {
        show(PipelineOptions(*pipeline));
      });
}

void bridge_verify_except(MlirPassManager manager, bool (*trusted)(MlirOperation op)) {
  unwrap(manager)->enableVerifier(false);
  unwrap(manager)->addInstrumentation(std::make_unique<PartialVerifier>(trusted));
}
