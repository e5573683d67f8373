#include "test/fuzz/finding.h"

#include <stdio.h>
#include <stdlib.h>

void require(bool holds, const char *promise) {
  if (holds)
    return;
  fprintf(stderr, "broken: %s\n", promise);
  abort();
}
