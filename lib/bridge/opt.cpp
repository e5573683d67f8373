#include "lib/bridge/bridge.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/MemoryBuffer.h>
#include <mlir/CAPI/IR.h>
#include <mlir/Tools/mlir-opt/MlirOptMain.h>

using namespace mlir;

namespace {

struct Input {
  std::string name;
  std::unique_ptr<llvm::MemoryBuffer> buffer;
};

void keepCopy(MlirStringRef bytes, void *data) {
  auto *input = static_cast<Input *>(data);
  // Bytecode's resources are used in place, so the buffer must be aligned as a mapped file is.
  auto copy = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(bytes.length, input->name,
                                                                llvm::Align(4096));
  if (copy)
    std::copy_n(bytes.data, bytes.length, copy->getBufferStart());
  input->buffer = std::move(copy);
}

} // namespace

bool bridge_opt_main(int argc, char **argv, MlirDialectRegistry registry,
                     const BridgeOptTool *tool) {
  llvm::cl::SetVersionPrinter([=](raw_ostream &stream) { stream << tool->version << '\n'; });
  auto [inputPath, outputPath] =
      registerAndParseCLIOptions(argc, argv, tool->overview, *unwrap(registry));
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();

  Input input{inputPath == "-" ? "<stdin>" : inputPath, llvm::MemoryBuffer::getMemBuffer("")};
  bool needsInput = !config.shouldShowDialects() && !config.shouldListPasses();
  if (needsInput && !tool->read(inputPath.c_str(), keepCopy, &input))
    return false;
  if (!input.buffer) {
    llvm::errs() << input.name << ": error: out of memory\n";
    return false;
  }

  std::string output;
  llvm::raw_string_ostream stream(output);
  return succeeded(MlirOptMain(stream, std::move(input.buffer), *unwrap(registry), config)) &&
         tool->write(outputPath.c_str(), output.data(), output.size());
}
