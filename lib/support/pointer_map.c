#include "lib/support/pointer_map.h"

#include <stdlib.h>

void pointer_map_deinit(PointerMap *map) {
  free(map->entries);
  *map = (PointerMap){0};
}

// The key's entry, or the free one where it belongs. The capacity is a power of two.
static PointerMapEntry *probe(const PointerMap *map, const void *key) {
  size_t mask = map->capacity - 1;
  size_t index = (size_t)(((uintptr_t)key * UINT64_C(0x9E3779B97F4A7C15)) >> 32) & mask;
  while (map->entries[index].key && map->entries[index].key != key)
    index = (index + 1) & mask;
  return &map->entries[index];
}

static bool grow(PointerMap *map) {
  PointerMap grown = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 8};
  grown.entries = calloc(grown.capacity, sizeof *grown.entries);
  if (!grown.entries)
    return false;
  for (size_t i = 0; i < map->capacity; i++)
    if (map->entries[i].key)
      *probe(&grown, map->entries[i].key) = map->entries[i];
  free(map->entries);
  *map = grown;
  return true;
}

static bool store(PointerMap *map, PointerMapEntry entry) {
  if (2 * map->count >= map->capacity && !grow(map))
    return false;
  PointerMapEntry *place = probe(map, entry.key);
  map->count += !place->key;
  *place = entry;
  return true;
}

const void *pointer_map_get(const PointerMap *map, const void *key) {
  return map->capacity ? probe(map, key)->pointer : NULL;
}

uint64_t pointer_map_get_number(const PointerMap *map, const void *key) {
  return map->capacity ? probe(map, key)->number : 0;
}

bool pointer_map_set(PointerMap *map, const void *key, const void *pointer) {
  return store(map, (PointerMapEntry){key, .pointer = pointer});
}

bool pointer_map_set_number(PointerMap *map, const void *key, uint64_t number) {
  return store(map, (PointerMapEntry){key, .number = number});
}
