#include "lib/targets/wgsl/map.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void *with_room(void *items, int count, size_t item_size) {
  bool is_full = (count & (count - 1)) == 0;
  return is_full ? realloc(items, (count ? 2 * (size_t)count : 1) * item_size) : items;
}

struct MapSlot {
  const void *key;
  void *record;
};

void map_deinit(Map *map) {
  for (size_t i = 0; i < map->capacity; i++)
    free(map->slots[i].record);
  free(map->slots);
  *map = (Map){map->record_size};
}

// The key's slot, or the empty one where it belongs.
static MapSlot *slot_for(MapSlot *slots, size_t capacity, const void *key) {
  const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
  size_t index = (size_t)(((uintptr_t)key * golden_ratio) >> 32) & (capacity - 1);
  while (slots[index].key && slots[index].key != key)
    index = (index + 1) & (capacity - 1);
  return &slots[index];
}

const void *map_find(const Map *map, const void *key) {
  return map->capacity ? slot_for(map->slots, map->capacity, key)->record : NULL;
}

static bool grow(Map *map) {
  size_t capacity = map->capacity ? 2 * map->capacity : 64;
  MapSlot *slots = calloc(capacity, sizeof *slots);
  if (!slots)
    return false;
  for (size_t i = 0; i < map->capacity; i++)
    if (map->slots[i].key)
      *slot_for(slots, capacity, map->slots[i].key) = map->slots[i];
  free(map->slots);
  map->slots = slots;
  map->capacity = capacity;
  return true;
}

bool map_set(Map *map, const void *key, const void *record) {
  if (2 * map->count >= map->capacity && !grow(map))
    return false;
  MapSlot *slot = slot_for(map->slots, map->capacity, key);
  if (!slot->record) {
    slot->record = malloc(map->record_size);
    if (!slot->record)
      return false;
    slot->key = key;
    map->count++;
  }
  memmove(slot->record, record, map->record_size);
  return true;
}
