// Arrays that grow one item at a time.
#ifndef NORM_SUPPORT_GROW_H
#define NORM_SUPPORT_GROW_H

#include <stdbool.h>
#include <stdlib.h>

// Gives an array of `count` items, which only this function has allocated, room for one more.
// Returns null, and leaves the array as it was, if memory runs out.
static inline void *with_room(void *items, int count, size_t item_size) {
  bool is_full = (count & (count - 1)) == 0;
  return is_full ? realloc(items, (count ? 2 * (size_t)count : 1) * item_size) : items;
}

#endif
