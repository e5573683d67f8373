// mlir-opt with the norm dialect and its passes.
#include "lib/bridge/bridge.h"
#include "tools/common/input_file.h"
#include "tools/common/output_file.h"
#include "tools/common/report.h"

#include <norm/norm.h>
#include <string.h>

// Upstream's flags that name a file to write, besides -o.
static const char *const OUTPUT_FLAGS[] = {"log-actions-to", "mlir-generate-reproducer",
                                           "mlir-pass-pipeline-crash-reproducer",
                                           "remarks-output-file"};

// The driver's callbacks take no state.
static char **command_line;
static bool has_read_source;
static Text advice_on_failure;

// Null if the flag is not given.
static const char *value_of(const char *flag) {
  const char *value = NULL;
  for (char **word = command_line + 1; *word; word++) {
    const char *name = *word + strspn(*word, "-");
    const char *end = name + strcspn(name, "=");
    if (name != *word && string_is(mlirStringRefCreate(name, (size_t)(end - name)), flag))
      value = *end ? end + 1 : word[1];
  }
  return value;
}

// Only the module may take its source's place.
static bool check_outputs(const char *source) {
  const char *paths[1 + COUNT_OF(OUTPUT_FLAGS)] = {value_of("o") ? value_of("o") : "-"};
  int count = 1;
  for (int i = 0; i < COUNT_OF(OUTPUT_FLAGS); i++) {
    paths[count] = value_of(OUTPUT_FLAGS[i]);
    count += paths[count] != NULL;
  }
  return check_outputs_differ((WordList){paths, count}) &&
         check_source_is_kept(source, (WordList){paths + 1, count - 1});
}

static bool read_source(const char *path, MlirStringCallback consume, void *consume_data) {
  Text contents = {0};
  bool is_read = check_outputs(path) && read_whole_file(path, false, &contents) &&
                 (!nests_too_deep(text_ref(&contents)) || report_error(NESTS_TOO_DEEP, path));
  if (is_read)
    consume(without_byte_order_mark(text_ref(&contents)), consume_data);
  if (is_read && has_tm_tensor_ops(text_ref(&contents)))
    text_printf(&advice_on_failure, TM_TENSOR_ADVICE, source_name(path));
  text_deinit(&contents);
  return has_read_source = is_read;
}

// With --show-dialects there is no module, and the file that -o names stays as it is.
static bool write_module(const char *path, const void *bytes, size_t size) {
  return !has_read_source || write_whole_file(path, bytes, size);
}

static const BridgeOptTool TOOL = {
    .overview = "mlir-opt with the norm dialect and its passes\n\n"
                "Example: norm-opt model.mlir --norm-decompose --canonicalize -o decomposed.mlir\n",
    .version = "norm-opt " NORM_VERSION,
    .read = read_source,
    .write = write_module,
};

int main(int argc, char **argv) {
  command_line = argv;
  normRegisterPasses();
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  normRegisterDialects(registry);
  bool succeeded = bridge_opt_main(argc, argv, registry, &TOOL);
  if (!succeeded && advice_on_failure.length)
    report_error("%s", text_string(&advice_on_failure));
  text_deinit(&advice_on_failure);
  mlirDialectRegistryDestroy(registry);
  return succeeded ? 0 : 1;
}
