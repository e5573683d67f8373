#include "lib/targets/llvm/runtime.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

// A call in progress.
typedef struct {
  jmp_buf *way_out;
  Text *failure;
  Threading threading;
  int depth_at_entry;
  // What the code has allocated and not yet freed.
  void **blocks;
  size_t block_count;
  size_t block_capacity;
} Guard;

// The compiled code has no parameter to pass it in. It is null on OpenMP's worker threads.
static _Thread_local Guard *innermost; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

// A jump out of a parallel region would leave the other threads running in it.
static _Noreturn void stop(void) {
  ParallelDepth depth = innermost ? innermost->threading.depth : NULL;
  if (!innermost || (depth && depth() != innermost->depth_at_entry))
    abort();
  longjmp(*innermost->way_out, 1);
}

Threading *current_threading(void) {
  return &innermost->threading;
}

_Noreturn void fail_current_call(Text *failure) {
  text_printf(innermost->failure, "%s", text_string(failure));
  text_deinit(failure);
  stop();
}

//===--- Assertions ---===//

static int note_assertion(const char *message) {
  if (innermost)
    text_printf(innermost->failure, "error: %.*s\n", (int)strcspn(message, "\n"), message);
  return 0;
}

static _Noreturn void stop_at_assertion(void) {
  note_assertion("the program stopped at a failed assertion");
  stop();
}

//===--- Memory ---===//

static bool remember(Guard *guard, void *block) {
  if (guard->block_count == guard->block_capacity) {
    size_t capacity = 2 * guard->block_capacity + 16;
    void **blocks = (void **)realloc((void *)guard->blocks, capacity * sizeof *blocks);
    if (!blocks)
      return false;
    guard->blocks = blocks;
    guard->block_capacity = capacity;
  }
  guard->blocks[guard->block_count++] = block;
  return true;
}

static void *keep_or_stop(void *block, size_t size) {
  if (block ? !innermost || remember(innermost, block) : size == 0)
    return block;
  free(block);
  if (innermost)
    text_printf(innermost->failure, "error: the program ran out of memory, asking for %zu bytes\n",
                size);
  stop();
}

static void *allocate(size_t size) {
  return keep_or_stop(malloc(size), size);
}

// LLVM makes this call out of a malloc and a loop that stores zeros.
static void *allocate_zeros(size_t count, size_t size) {
  return keep_or_stop(calloc(count, size), count * size);
}

// The latest blocks are the likeliest. One that an external function allocated is not on the list.
static void forget(const void *block) {
  Guard *guard = innermost;
  for (size_t i = guard ? guard->block_count : 0; i > 0; i--) {
    if (guard->blocks[i - 1] == block) {
      guard->blocks[i - 1] = guard->blocks[--guard->block_count];
      break;
    }
  }
}

static void release(void *block) {
  forget(block);
  free(block);
}

static void *reallocate(void *block, size_t size) {
  forget(block);
  // Whether realloc frees a block for a size of 0 depends on the C library.
  void *moved = realloc(block, size ? size : 1);
  if (!moved)
    free(block);
  return keep_or_stop(moved, size);
}

//===--- Calls ---===//

const RuntimeFunction *runtime_function_named(const char *name) {
  static const RuntimeFunction FUNCTIONS[] = {
      {"puts", (AnyFunction)note_assertion},
      {"abort", stop_at_assertion},
      {"malloc", (AnyFunction)allocate, .manages_memory = true},
      {"calloc", (AnyFunction)allocate_zeros, .manages_memory = true},
      {"realloc", (AnyFunction)reallocate, .manages_memory = true},
      {"free", (AnyFunction)release, .manages_memory = true},
  };
  for (int i = 0; i < COUNT_OF(FUNCTIONS); i++)
    if (strcmp(FUNCTIONS[i].name, name) == 0)
      return &FUNCTIONS[i];
  return NULL;
}

// It is apart because a jump leaves the changed variables of setjmp's caller indeterminate. Clang's
// check of function types reads the bytes before a function, and the JIT's first starts its
// mapping.
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
static bool runs_to_its_end(Guard *guard, PackedEntry entry, void *const *arguments) {
  if (setjmp(*guard->way_out))
    return false;
  entry(arguments);
  return true;
}

bool call_guarded(PackedEntry entry, void *const *arguments, Threading threading, Text *failure) {
  jmp_buf way_out;
  Guard guard = {&way_out, failure, threading, threading.depth ? threading.depth() : 0};
  // The code may call a function of the user's, which calls compiled code again.
  Guard *outer = innermost;
  innermost = &guard;
  bool ok = runs_to_its_end(&guard, entry, arguments);
  innermost = outer;
  for (size_t i = 0; !ok && i < guard.block_count; i++)
    free(guard.blocks[i]);
  free((void *)guard.blocks);
  if (ok)
    text_deinit(failure);
  return ok;
}
