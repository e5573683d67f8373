// mlir-opt with the norm dialect and its passes.
#include "lib/bridge/bridge.h"
#include "tools/common/input_file.h"
#include "tools/common/output_file.h"
#include <norm/norm.h>

static bool read_source(const char *path, MlirStringCallback consume, void *consume_data) {
  Text contents = {0};
  bool is_read = read_whole_file(path, &contents) && check_nesting(path, &contents);
  if (is_read) {
    strip_byte_order_mark(&contents);
    consume(mlirStringRefCreate(text_string(&contents), contents.length), consume_data);
  }
  text_deinit(&contents);
  return is_read;
}

static const BridgeOptTool TOOL = {
    .overview = "mlir-opt with the norm dialect and its passes\n\n"
                "Example: norm-opt model.mlir --norm-decompose --canonicalize -o decomposed.mlir\n",
    .version = "norm-opt " NORM_VERSION,
    .read = read_source,
    .write = write_whole_file,
};

int main(int argc, char **argv) {
  normRegisterPasses();
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  normRegisterDialects(registry);
  bool succeeded = bridge_opt_main(argc, argv, registry, &TOOL);
  mlirDialectRegistryDestroy(registry);
  return succeeded ? 0 : 1;
}
