// Fuzzes the .npy reader. What it accepts must be written and read back unchanged.
#include "tools/common/npy.h"
#include "test/fuzz/finding.h"

#include <string.h>

static void require_round_trip(const Array *array) {
  Text file = {0};
  Array again = {0};
  require(npy_write_header(array, &file), "what is read can be written");
  text_append(&file, array->data, array_bytes(array));
  require(npy_parse(file.data, file.length, "written.npy", &again), "what is written can be read");
  require(strcmp(describe_array(array).text, describe_array(&again).text) == 0 &&
              memcmp(array->data, again.data, array_bytes(array)) == 0,
          "an array comes back as it was written");
  array_deinit(&again);
  text_deinit(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  Array array = {0};
  if (!npy_parse(bytes, size, "input.npy", &array))
    return 0;
  require(array_bytes(&array) <= size, "an array is no larger than its file");
  require_round_trip(&array);
  array_deinit(&array);
  return 0;
}
