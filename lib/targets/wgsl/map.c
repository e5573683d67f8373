#include "lib/targets/wgsl/map.h"

#include <stdlib.h>
#include <string.h>

void *with_room(void *items, int count, size_t item_size) {
  bool is_full = (count & (count - 1)) == 0;
  return is_full ? realloc(items, (count ? 2 * (size_t)count : 1) * item_size) : items;
}

void map_deinit(Map *map) {
  for (size_t i = 0; i < map->records.capacity; i++)
    free((void *)map->records.entries[i].pointer);
  pointer_map_deinit(&map->records);
}

const void *map_find(const Map *map, const void *key) {
  return pointer_map_get(&map->records, key);
}

bool map_set(Map *map, const void *key, const void *record) {
  void *own = (void *)map_find(map, key);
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
