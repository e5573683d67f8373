// A hash table from pointers, such as those in MLIR's handles, to a pointer or a number.
#ifndef NORM_SUPPORT_POINTER_MAP_H
#define NORM_SUPPORT_POINTER_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  const void *key;
  union {
    const void *pointer;
    uint64_t number;
  };
} PointerMapEntry;

// Start from `PointerMap map = {0}`. No key is null.
typedef struct {
  PointerMapEntry *entries;
  size_t count;
  size_t capacity;
} PointerMap;

void pointer_map_deinit(PointerMap *map);
// Null and 0 for a key that is absent.
const void *pointer_map_get(const PointerMap *map, const void *key);
uint64_t pointer_map_get_number(const PointerMap *map, const void *key);
// False if memory runs out.
bool pointer_map_set(PointerMap *map, const void *key, const void *pointer);
bool pointer_map_set_number(PointerMap *map, const void *key, uint64_t number);

#endif
