#include "lib/onnx/read/import.h"

#include "dialect/dialect.h"
#include "lib/builder/dialects.h"
#include "lib/onnx/convert/pass.h"
#include "lib/onnx/read/functions.h"
#include "lib/onnx/read/graph.h"
#include "lib/onnx/read/wire_check.h"
#include "lib/support/inspect.h"
#include "lib/support/passes.h"

#include <stdlib.h>

static Onnx__ModelProto *unpack(const OnnxSource *source) {
  if (source->size == 0) {
    error_at(source->location, "not an ONNX model: the file is empty");
    return NULL;
  }
  if (!check_wire_format(&onnx__model_proto__descriptor, source->bytes, source->size,
                         source->location))
    return NULL;
  Onnx__ModelProto *model = onnx__model_proto__unpack(NULL, source->size, source->bytes);
  if (!model)
    error_at(source->location, "not an ONNX model: a field is malformed, or memory ran out");
  return model;
}

// An output that the file gives no shape takes the one that the conversion has computed.
static void drop_casts_to_unranked(MlirOperation terminator) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(terminator); i++) {
    MlirValue result = op_operand(terminator, i);
    MlirOperation cast = defining_op(result);
    if (!op_is(cast, "tensor.cast") || !mlirTypeIsAUnrankedTensor(type_of(result)))
      continue;
    mlirOperationSetOperand(terminator, i, op_operand(cast, 0));
    if (!is_used(result))
      mlirOperationDestroy(cast);
  }
}

// The conversion may change the types that are returned, so the verifier waits for the new
// signature.
static bool convert(MlirModule module, ConversionOptions options) {
  MlirOperation function = mlirBlockGetFirstOperation(mlirModuleGetBody(module));
  MlirOperation root = mlirModuleGetOperation(module);
  load_tensor_dialects(mlirModuleGetContext(module));
  bridge_load_dialect(mlirModuleGetContext(module), &NORM_DIALECT);
  bool ok = onnx_convert(root, options);
  if (ok)
    drop_casts_to_unranked(mlirBlockGetTerminator(op_body(function, 0)));
  return ok && set_function_type(function) && mlirOperationVerify(root);
}

// A domain that is listed twice binds to its higher version.
static bool index_opsets(ModelReader *reader, Onnx__ModelProto *model) {
  for (size_t i = 0; i < model->n_opset_import; i++) {
    Onnx__OperatorSetIdProto *opset = model->opset_import[i];
    const void *key = name_key(reader->context, canonical_domain(opset->domain));
    const Onnx__OperatorSetIdProto *earlier = pointer_map_get(&reader->opsets, key);
    if ((!earlier || earlier->version < opset->version) &&
        !pointer_map_set(&reader->opsets, key, opset))
      return error_out_of_memory(reader->location);
  }
  return true;
}

static bool read_model(ModelReader *reader, Onnx__ModelProto *model, MlirModule module) {
  if (!model->graph)
    return error_at(reader->location, "not an ONNX model: it has no graph");
  mlirContextGetOrLoadDialect(reader->context, string_ref("func"));
  Builder b = builder_at_end(reader->rewriter, mlirModuleGetBody(module),
                             name_location(reader->context, model->graph->name));
  MlirOperation function = ir_function(&b, "main", (MlirType){0}, false);
  return index_opsets(reader, model) && index_functions(reader, model) &&
         read_graph(reader, model->graph, NULL, mlirOperationGetRegion(function, 0),
                    reader->location) &&
         set_function_type(function);
}

MlirModule onnx_import(const OnnxSource *source) {
  Onnx__ModelProto *model = unpack(source);
  if (!model)
    return (MlirModule){0};
  ModelReader reader = {.context = mlirLocationGetContext(source->location),
                        .location = source->location,
                        .external = {source->path, source->data_files}};
  reader.rewriter = mlirIRRewriterCreate(reader.context);
  mlirContextSetAllowUnregisteredDialects(reader.context, true);
  MlirModule module = mlirModuleCreateEmpty(mlirLocationUnknownGet(reader.context));
  bool ok = read_model(&reader, model, module);
  mlirIRRewriterDestroy(reader.rewriter);
  pointer_map_deinit(&reader.opsets);
  pointer_map_deinit(&reader.warned_domains);
  pointer_map_deinit(&reader.functions);
  pointer_map_deinit(&reader.resource_names);
  pointer_map_deinit(&reader.tensors);
  pointer_map_deinit(&reader.external.bytes_read);
  onnx__model_proto__free_unpacked(model, NULL);
  ok = ok && (!source->check_nodes || source->check_nodes(module)) &&
       convert(module, (ConversionOptions){&reader.size_names, source->is_for_extraction});
  pointer_map_deinit(&reader.size_names);
  return module_if(ok, module);
}
