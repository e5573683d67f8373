// Growing arrays, and a hash map from IR objects to records of one size.
#ifndef NORM_TARGETS_WGSL_MAP_H
#define NORM_TARGETS_WGSL_MAP_H

#include "lib/support/pointer_map.h"

// Gives an array of `count` items, which only this function has allocated, room for one more.
// Returns null, and leaves the array as it was, if memory runs out.
void *with_room(void *items, int count, size_t item_size);

// Start from `Map map = {sizeof(Record)}`.
typedef struct {
  size_t record_size;
  PointerMap records;
} Map;

void map_deinit(Map *map);
// Null if the key is absent. A record never moves.
const void *map_find(const Map *map, const void *key);
// Copies the record in, over any older one. False if memory runs out.
bool map_set(Map *map, const void *key, const void *record);

#endif
