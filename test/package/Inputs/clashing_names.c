// A host's own functions, named as two of ours are. norm must neither collide with nor call them.
#include <stdlib.h>

void ir_add(void), text_printf(void);

void ir_add(void) {
  abort();
}

void text_printf(void) {
  abort();
}
