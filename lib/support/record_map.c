#include "lib/support/record_map.h"

#include <stdlib.h>
#include <string.h>

void record_map_deinit(RecordMap *map) {
  for (size_t i = 0; i < map->records.capacity; i++)
    free((void *)map->records.entries[i].pointer);
  pointer_map_deinit(&map->records);
}

const void *record_map_find(const RecordMap *map, const void *key) {
  return pointer_map_get(&map->records, key);
}

bool record_map_set(RecordMap *map, const void *key, const void *record) {
  void *own = (void *)record_map_find(map, key);
  if (!own) {
    own = malloc(map->record_size);
    if (!own || !pointer_map_set(&map->records, key, own)) {
      free(own);
      return false;
    }
  }
  memmove(own, record, map->record_size);
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the map has it now.
  return true;
}
