// Loads MLIR text, bytecode or ONNX into a context of its own.
#include "lib/api/program.h"

#include "lib/api/errors.h"
#include "lib/api/foreign_ops.h"
#include "lib/api/registration.h"
#include "lib/onnx/extract.h"
#include "lib/onnx/read/import.h"
#include "lib/support/diagnostics.h"
#include "lib/support/passes.h"
#include "lib/support/source.h"

#include <stdlib.h>
#include <string.h>

struct NormProgram {
  MlirContext context;
  MlirModule module;
  Text name;
  Text data_files;
  MlirStringCallback report;
  void *report_data;
};

// A NormSource whose bytes are in memory.
typedef struct {
  const char *path;
  const char *name;
  MlirStringRef bytes;
  // Whether a zero follows the bytes.
  bool is_terminated;
  // For the errors that name the source themselves.
  MlirLocation nowhere;
  Text *data_files;
} Input;

typedef enum { LOAD_ANY, IMPORT_ONNX, EXTRACT_ONNX, EXTRACT_FUSED_ONNX } Loading;

static MlirLocation place_in(const Input *input, int line, int column) {
  return mlirLocationFileLineColGet(mlirLocationGetContext(input->nowhere), string_ref(input->name),
                                    (unsigned)line, (unsigned)column);
}

//===--- MLIR ---===//

static bool check_mlir(const Input *input) {
  if (starts_with(input->bytes, "\xFF\xFE") || starts_with(input->bytes, "\xFE\xFF"))
    return error_at(input->nowhere, "'%s' is UTF-16 or UTF-32 text; save it as UTF-8", input->name);
  if (starts_with(input->bytes, "\x93NUMPY"))
    return error_at(input->nowhere, "'%s' is a .npy array, not a program", input->name);
  return !nests_too_deep(input->bytes) || error_at(input->nowhere, NESTS_TOO_DEEP, input->name);
}

// The lexer wants a zero after the text, and the bytecode reader wants the buffer aligned as
// strictly as any resource in it.
static MlirModule parse_mlir(const Input *input) {
  enum { ALIGNMENT = 4096 };
  MlirContext context = mlirLocationGetContext(input->nowhere);
  MlirStringRef bytes = without_byte_order_mark(input->bytes);
  if (input->is_terminated && !is_bytecode(bytes))
    return mlirModuleCreateParse(context, bytes);
  void *copy = NULL;
  if (posix_memalign(&copy, ALIGNMENT, bytes.length + 1) != 0) {
    error_out_of_memory(input->nowhere);
    return (MlirModule){0};
  }
  memcpy(copy, bytes.data, bytes.length);
  ((char *)copy)[bytes.length] = '\0';
  MlirModule module = mlirModuleCreateParse(context, mlirStringRefCreate(copy, bytes.length));
  free(copy);
  return module;
}

//===--- ONNX ---===//

#if NORM_READS_ONNX
// `source` has only the options.
static MlirModule read_onnx(const Input *input, OnnxSource source) {
  source.bytes = input->bytes.data;
  source.size = input->bytes.length;
  source.path = input->path;
  source.data_files = input->data_files;
  source.location = place_in(input, 0, 0);
  MlirModule module = onnx_import(&source);
  return module_if(!input->data_files->failed || error_out_of_memory(input->nowhere), module);
}

static MlirModule extract(const Input *input, bool fuses) {
  MlirModule model = read_onnx(input, (OnnxSource){.is_for_extraction = true});
  if (!model.ptr)
    return model;
  MlirModule norms = extract_norms(model, fuses);
  mlirModuleDestroy(model);
  return module_if(norms.ptr &&
                       (mlirBlockGetFirstOperation(mlirModuleGetBody(norms)).ptr ||
                        error_at(input->nowhere, "found no norm layer in '%s'", input->name)),
                   norms);
}
#else
static MlirModule read_onnx(const Input *input, OnnxSource source) {
  (void)source;
  error_at(input->nowhere, "cannot read '%s' as an ONNX model: libnorm was built without NORM_ONNX",
           input->name);
  return (MlirModule){0};
}

static MlirModule extract(const Input *input, bool fuses) {
  (void)fuses;
  return read_onnx(input, (OnnxSource){0});
}
#endif

//===--- Programs ---===//

// The functions that take only the module learn its source's name from its location.
static void name_module(MlirModule module, const Input *input) {
  MlirOperation op = mlirModuleGetOperation(module);
  MlirLocation old = mlirOperationGetLocation(op);
  bool has_line = mlirLocationIsAFileLineColRange(old) && !file_of(old, NULL);
  mlirOperationSetLocation(op, has_line
                                   ? place_in(input, mlirLocationFileLineColRangeGetStartLine(old),
                                              mlirLocationFileLineColRangeGetStartColumn(old))
                                   : place_in(input, 0, 0));
}

static MlirModule load_any(const Input *input) {
  MlirModule module = {0};
  bool has_been_converted = is_named_as_onnx(input->path) || starts_as_onnx(input->bytes);
  if (has_been_converted)
    module = read_onnx(input, (OnnxSource){.check_nodes = check_onnx_ops_are_known});
  else if (check_mlir(input))
    module = parse_mlir(input);
  bool ok =
      module.ptr && (has_been_converted || convert_onnx_ops(module)) && remove_foreign_ops(module);
  if (ok)
    name_module(module, input);
  else if (!has_been_converted && has_tm_tensor_ops(input->bytes))
    error_at(input->nowhere, TM_TENSOR_ADVICE, input->name);
  return module_if(ok, module);
}

static MlirLogicalResult report_diagnostic(MlirDiagnostic diagnostic, void *data) {
  const NormProgram *program = data;
  Text lines = {0};
  append_diagnostic(&lines, diagnostic, text_string(&program->name));
  if (program->report)
    program->report(text_ref(&lines), program->report_data);
  text_deinit(&lines);
  return mlirLogicalResultSuccess();
}

static NormError *load_module(NormProgram *program, Input input, Loading how) {
  program->context = mlirContextCreate();
  register_everything(program->context);
  mlirContextSetAllowUnregisteredDialects(program->context, true);
  mlirContextAttachDiagnosticHandler(program->context, report_diagnostic, program, NULL);
  input.nowhere = mlirLocationUnknownGet(program->context);
  input.data_files = &program->data_files;
  Capture capture;
  capture_open(&capture, program->context, input.name);
  program->module = how == LOAD_ANY      ? load_any(&input)
                    : how == IMPORT_ONNX ? read_onnx(&input, (OnnxSource){0})
                                         : extract(&input, how == EXTRACT_FUSED_ONNX);
  return capture_close(&capture, program->module.ptr);
}

static NormError *read_source(NormProgram *program, const NormSource *source, Loading how) {
  const char *path = source->path;
  Input input = {path, source->name ? source->name : path, {source->bytes, source->size}};
  if (!input.name)
    input.name = "<source>";
  text_printf(&program->name, "%s", input.name);
  if (source->bytes)
    return load_module(program, input, how);

  Text contents = {0};
  int cause = read_file(path, how != LOAD_ANY, &contents);
  input.bytes = text_ref(&contents);
  input.is_terminated = true;
  NormError *error = cause ? error_create(CANNOT_READ, path, read_failure_text(cause))
                           : load_module(program, input, how);
  text_deinit(&contents);
  return error;
}

static NormError *create(const NormSource *source, Loading how, NormProgram **result) {
  if (!result)
    return error_create("the place for the NormProgram is null");
  *result = NULL;
  if (!source || (!source->path && !source->bytes))
    return error_create("the NormSource has neither a path nor bytes");
  NormProgram *program = malloc(sizeof *program);
  if (!program)
    return error_no_memory();
  *program = (NormProgram){.report = source->report, .report_data = source->reportData};
  NormError *error = read_source(program, source, how);
  if (error)
    normProgramDestroy(program);
  else
    *result = program;
  return error;
}

NormSource normSourceDefaults(void) {
  return (NormSource){0};
}

NormError *normProgramLoad(const NormSource *source, NormProgram **program) {
  return create(source, LOAD_ANY, program);
}

NormError *normProgramImportONNX(const NormSource *source, NormProgram **program) {
  return create(source, IMPORT_ONNX, program);
}

NormError *normProgramExtractONNX(const NormSource *source, NormProgram **program) {
  return create(source, EXTRACT_ONNX, program);
}

NormError *normProgramExtractFusedONNX(const NormSource *source, NormProgram **program) {
  return create(source, EXTRACT_FUSED_ONNX, program);
}

MlirModule normProgramModule(const NormProgram *program) {
  return program ? program->module : (MlirModule){0};
}

MlirStringRef program_data_files(const NormProgram *program) {
  return text_ref(&program->data_files);
}

void normProgramDestroy(NormProgram *program) {
  if (!program)
    return;
  if (program->module.ptr)
    mlirModuleDestroy(program->module);
  if (program->context.ptr)
    mlirContextDestroy(program->context);
  text_deinit(&program->name);
  text_deinit(&program->data_files);
  free(program);
}
