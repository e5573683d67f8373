// Calls mixed-module.mlir, with the linker's --wrap sending its allocations through here.
#include <stdint.h>
#include <stdio.h>

void *__real_malloc(size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
void __real_free(void *memory);
float _mlir_ciface_last_element(intptr_t rows, int32_t branch);

static int allocated, freed;

void *__wrap_malloc(size_t size) {
  allocated++;
  return __real_malloc(size);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
  allocated++;
  return __real_aligned_alloc(alignment, size);
}

void __wrap_free(void *memory) {
  freed += memory != NULL;
  __real_free(memory);
}

int main(void) {
  printf("without the branch: %.4f\n", _mlir_ciface_last_element(5, 0));
  printf("with the branch: %.4f\n", _mlir_ciface_last_element(37, 1));
  printf("%d buffers allocated, %d left\n", allocated, allocated - freed);
  return 0;
}
