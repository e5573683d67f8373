// A PointerMap that owns its values, which are records of one size.
#ifndef NORM_SUPPORT_RECORD_MAP_H
#define NORM_SUPPORT_RECORD_MAP_H

#include "lib/support/pointer_map.h"

// Start from `RecordMap map = {sizeof(Record)}`.
typedef struct {
  size_t record_size;
  PointerMap records;
} RecordMap;

void record_map_deinit(RecordMap *map);
// Null if the key is absent. A record never moves.
const void *record_map_find(const RecordMap *map, const void *key);
// Copies the record in, over any older one. False if memory runs out.
bool record_map_set(RecordMap *map, const void *key, const void *record);

#endif
