// Stands in for libFuzzer's main where the compiler has none.
#include "test/fuzz/finding.h"
#include "tools/common/input_file.h"

#include <stdio.h>

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    Text contents = {0};
    if (!read_whole_file(argv[i], false, &contents))
      return 1;
    fprintf(stderr, "Running: %s\n", argv[i]);
    LLVMFuzzerTestOneInput((const uint8_t *)text_string(&contents), contents.length);
    text_deinit(&contents);
  }
  return 0;
}
