#include "lib/bridge/bridge.h"

#include <llvm/Support/CommandLine.h>
#include <mlir/CAPI/IR.h>
#include <mlir/Tools/mlir-lsp-server/MlirLspServerMain.h>

using namespace mlir;

bool bridge_lsp_main(int argc, char **argv, MlirDialectRegistry registry, const char *version,
                     const char *more_help) {
  llvm::cl::SetVersionPrinter([=](raw_ostream &stream) { stream << version << '\n'; });
  // The flags so far are libLLVM's, which do nothing here. The server adds its own later.
  llvm::cl::HideUnrelatedOptions(ArrayRef<const llvm::cl::OptionCategory *>());
  llvm::cl::extrahelp help(more_help);
  return succeeded(MlirLspServerMain(argc, argv, *unwrap(registry)));
}
