// mlir-lsp-server with the norm dialect.
#include "lib/bridge/bridge.h"

#include <norm/norm.h>

static const char HELP[] = "\nAn editor starts this server, and talks to it over standard input "
                           "and output.\n\nExample: norm-lsp-server --log=verbose\n";

int main(int argc, char **argv) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  normRegisterDialects(registry);
  bool succeeded = bridge_lsp_main(argc, argv, registry, "norm-lsp-server " NORM_VERSION, HELP);
  mlirDialectRegistryDestroy(registry);
  return succeeded ? 0 : 1;
}
