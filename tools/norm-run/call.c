#include "tools/norm-run/call.h"

#include "tools/common/program.h"
#include "tools/common/report.h"

#include <stdlib.h>

bool call_init(Call *call, MlirModule module, const char *function) {
  *call = (Call){0};
  if (!succeeded(normSignatureCreate(module, function, &call->signature)))
    return false;
  size_t count = (size_t)(call->signature->numArguments + call->signature->numResults);
  call->arguments = allocate(count, sizeof(Array));
  call->tensors = allocate(count, sizeof(NormTensor));
  if (!call->arguments || !call->tensors)
    return false;
  call->argument_count = (int)call->signature->numArguments;
  call->result_count = (int)call->signature->numResults;
  call->results = call->arguments + call->argument_count;
  return true;
}

void call_deinit(Call *call) {
  for (int i = 0; i < call->argument_count + call->result_count; i++)
    array_deinit(&call->arguments[i]);
  free(call->arguments);
  free(call->tensors);
  normSignatureDestroy(call->signature);
  *call = (Call){0};
}

Shape port_shape(const NormPort *port) {
  Shape shape = {(int)port->rank};
  for (int axis = 0; axis < shape.rank; axis++)
    shape.sizes[axis] = port->sizes[axis];
  return shape;
}

static NormTensor tensor_of(const Array *array) {
  return normTensorDefaults((NormElementType)array->element, array->shape.rank, array->shape.sizes,
                            array->data);
}

bool allocate_results(const Call *call) {
  int64_t **sizes = allocate((size_t)call->result_count, sizeof *sizes);
  if (!sizes)
    return false;
  for (int i = 0; i < call->argument_count; i++)
    call->tensors[i] = tensor_of(&call->arguments[i]);
  for (int i = 0; i < call->result_count; i++)
    sizes[i] = call->results[i].shape.sizes;
  bool ok = succeeded(normSignatureResultSizes(call->signature, call->tensors, call->argument_count,
                                               sizes, call->result_count));
  free(sizes);
  for (int i = 0; ok && i < call->result_count; i++) {
    const NormPort *port = &call->signature->results[i];
    Shape shape = call->results[i].shape;
    shape.rank = (int)port->rank;
    ok = array_init(&call->results[i], (Element)port->elementType, &shape);
    call->tensors[call->argument_count + i] = tensor_of(&call->results[i]);
  }
  return ok;
}
