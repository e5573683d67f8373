#include "tools/norm-run/arguments.h"

#include "tools/common/npy.h"
#include "tools/common/report.h"

#include <inttypes.h>

bool shape_fits_port(const Shape *shape, const NormPort *port) {
  if (shape->rank != port->rank)
    return false;
  for (int axis = 0; axis < shape->rank; axis++)
    if (port->sizes[axis] != DYNAMIC_SIZE && port->sizes[axis] != shape->sizes[axis])
      return false;
  return true;
}

static bool is_float(Element element) {
  return element_info(element)->kind == KIND_FLOAT;
}

static bool read_argument(const NormPort *port, int position, const char *path, Array *argument) {
  Element element = (Element)port->elementType;
  if (!npy_read(path, argument))
    return false;
  if (!shape_fits_port(&argument->shape, port) || is_float(argument->element) != is_float(element))
    return report_error("argument %d needs %s, but '%s' holds %s%s", position, port->type, path,
                        argument->shape.rank == 0 ? "a single " : "",
                        describe_array(argument).text);
  if (argument->element == element)
    return true;

  Array stored = *argument;
  bool ok = array_init(argument, element, &stored.shape);
  int64_t misfit = ok ? array_convert(&stored, argument) : -1;
  if (misfit >= 0)
    ok = report_error("argument %d needs %s, but element %" PRId64 " of '%s' is %.0f", position,
                      port->type, misfit, path, array_get(&stored, misfit));
  array_deinit(&stored);
  return ok;
}

static bool report_count(const Call *call, int given) {
  int count = call->argument_count;
  if (given > count)
    return report_error("the function has %d argument%s, but got %d --input", count,
                        count == 1 ? "" : "s", given);
  return report_error("the function has %d arguments, but got %d --input; argument %d needs %s",
                      count, given, given, call->signature->arguments[given].type);
}

bool read_arguments(const Call *call, WordList paths) {
  if (paths.count != call->argument_count)
    return report_count(call, paths.count);
  for (int i = 0; i < paths.count; i++)
    if (!read_argument(&call->signature->arguments[i], i, paths.words[i], &call->arguments[i]))
      return false;
  return true;
}
