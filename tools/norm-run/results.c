#include "tools/norm-run/results.h"

#include "tools/common/npy.h"
#include "tools/common/output_file.h"
#include "tools/common/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void print_values(const Array *array, FILE *stream) {
  fputs(" = [", stream);
  for (int64_t i = 0; i < array->count; i++)
    fprintf(stream, "%s%.7g", i ? ", " : "",
            isnan(array_get(array, i)) ? NAN : array_get(array, i));
  fputs("]", stream);
}

static void print_range(const Array *array, FILE *stream) {
  double least = INFINITY;
  double greatest = -INFINITY;
  double sum = 0;
  int64_t finite = 0;
  for (int64_t i = 0; i < array->count; i++) {
    double value = array_get(array, i);
    if (!isfinite(value))
      continue;
    least = fmin(least, value);
    greatest = fmax(greatest, value);
    sum += value;
    finite++;
  }
  if (finite > 0)
    fprintf(stream, ", min %.6g, mean %.6g, max %.6g", least, sum / (double)finite, greatest);
  if (finite < array->count)
    fprintf(stream, ", %" PRId64 " not finite", array->count - finite);
}

void summarize_results(const Call *call, FILE *stream) {
  enum { MAX_PRINTED = 16 };
  for (int i = 0; i < call->result_count; i++) {
    const Array *result = &call->results[i];
    fprintf(stream, "result %d: %s", i, describe_array(result).text);
    if (result->count <= MAX_PRINTED)
      print_values(result, stream);
    else
      print_range(result, stream);
    fputc('\n', stream);
  }
}

static bool widen_for_npy(Array *array) {
  if (array->element != ELEMENT_BF16 && array->element != ELEMENT_F8E4M3FN &&
      array->element != ELEMENT_F8E5M2)
    return true;
  Array narrow = *array;
  bool ok = array_init(array, ELEMENT_F32, &narrow.shape);
  if (ok)
    array_convert(&narrow, array);
  array_deinit(&narrow);
  return ok;
}

bool write_results(const Call *call, WordList paths) {
  Text *headers = allocate((size_t)paths.count, sizeof *headers);
  OutputFile *files = allocate((size_t)paths.count, sizeof *files);
  bool ok = headers && files;
  for (int i = 0; ok && i < paths.count; i++) {
    Array *result = &call->results[i];
    ok = widen_for_npy(result) && npy_write_header(result, &headers[i]);
    files[i] = (OutputFile){paths.words[i], result->data, array_bytes(result), headers[i].data,
                            headers[i].length};
  }
  ok = ok && write_whole_files(files, paths.count);
  for (int i = 0; headers && i < paths.count; i++)
    text_deinit(&headers[i]);
  free(headers);
  free(files);
  return ok;
}
