// Fuzzes the ONNX importer, with the conversion and the extraction. It opens no file.
#include "lib/onnx/extract.h"
#include "lib/onnx/read/import.h"
#include "test/fuzz/checked_ir.h"
#include "test/fuzz/finding.h"

static void require_readable_text(IrChecker *checker, MlirModule module) {
  Text text = {0};
  mlirOperationPrint(mlirModuleGetOperation(module), text_callback, &text);
  trace("%s", text_string(&text));
  MlirModule again = mlirModuleCreateParse(checker->context, string_ref(text_string(&text)));
  require(check_outcome(checker, again, "parse"), "what is printed can be parsed");
  mlirModuleDestroy(again);
  text_deinit(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  static IrChecker checker;
  checker_start(&checker);
  MlirModule model = onnx_import(&(OnnxSource){
      .bytes = bytes, .size = size, .location = mlirLocationUnknownGet(checker.context)});
  if (!check_outcome(&checker, model, "import"))
    return 0;
  require_readable_text(&checker, model);
  MlirModule norms = extract_norms(model);
  if (check_outcome(&checker, norms, "extract"))
    mlirModuleDestroy(norms);
  mlirModuleDestroy(model);
  return 0;
}
