// Fuzzes the ONNX importer, with external data, the conversion and the extraction.
#include "lib/onnx/extract.h"
#include "lib/onnx/read/import.h"
#include "test/fuzz/checked_ir.h"
#include "test/fuzz/data_folder.h"
#include "test/fuzz/finding.h"

#include <string.h>

static MlirModule import(IrChecker *checker, const uint8_t *bytes, size_t size,
                         bool is_for_extraction) {
  Text files = {0};
  MlirModule model =
      onnx_import(&(OnnxSource){bytes, size, data_folder_model_path(), &files, is_for_extraction,
                                mlirLocationUnknownGet(checker->context)});
  for (size_t start = 0; start < files.length; start += strlen(files.data + start) + 1) {
    trace("// read: %s", files.data + start);
    require(data_folder_allows(files.data + start), "only the model's own files are read");
  }
  text_deinit(&files);
  check_outcome(checker, model, "import");
  return model;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  static IrChecker checker;
  checker_start(&checker);
  MlirModule model = import(&checker, bytes, size, false);
  if (model.ptr) {
    require_readable_text(&checker, model);
    mlirModuleDestroy(model);
  }
  model = import(&checker, bytes, size, true);
  if (!model.ptr)
    return 0;
  MlirModule norms = extract_norms(model, size % 2);
  if (check_outcome(&checker, norms, "extract"))
    mlirModuleDestroy(norms);
  mlirModuleDestroy(model);
  return 0;
}
