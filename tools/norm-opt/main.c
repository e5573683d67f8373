// mlir-opt with the norm dialect and its passes.
#include "lib/bridge/bridge.h"
#include "tools/common/input_file.h"
#include "tools/common/output_file.h"
#include "tools/common/report.h"

#include <norm/norm.h>

static bool read_source(const char *path, MlirStringCallback consume, void *consume_data) {
  Text contents = {0};
  bool is_read = read_whole_file(path, false, &contents) &&
                 (!nests_too_deep(text_ref(&contents)) || report_error(NESTS_TOO_DEEP, path));
  if (is_read)
    consume(without_byte_order_mark(text_ref(&contents)), consume_data);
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
