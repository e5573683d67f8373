// Each region holds one loop, so its barriers can do nothing, and its members need not run at once.
// Each member is a guarded call of its own, which lets it fail.
#include "lib/targets/llvm/parallel.h"

#include <pthread.h>
#include <string.h>

// It gets two thread numbers, and a struct of the values that it captures.
typedef void (*Region)(int32_t *, int32_t *, void *captures);

typedef struct {
  Region region;
  void *captures;
  int size;
  // For reductions, and for the rest of the team.
  pthread_mutex_t lock;
  bool has_failed;
  Text failure;
} Team;

typedef struct Member {
  Team *team;
  int32_t index;
  bool holds_lock;
} Member;

// Clang's check of function types would read the bytes before the region.
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
static void enter_region(void *const *arguments) {
  Member *member = arguments[0];
  int32_t index = member->index;
  member->team->region(&index, &index, member->team->captures);
}

// A member has no pool, so a region within it has a team of one.
static void run_member(void *context, int index) {
  Team *team = context;
  Member member = {team, index};
  Text failure = {0};
  if (call_guarded(enter_region, (void *[]){&member}, (Threading){.member = &member}, &failure))
    return;
  if (!member.holds_lock)
    pthread_mutex_lock(&team->lock);
  if (!team->has_failed)
    text_printf(&team->failure, "%s", text_string(&failure));
  team->has_failed = true;
  pthread_mutex_unlock(&team->lock);
  text_deinit(&failure);
}

static int max_threads(void) {
  const ThreadPool *pool = &current_threading()->pool;
  int size = pool->run ? pool->size(pool->data) : 1;
  return size > 1 ? size : 1;
}

static void push_num_threads(void *where, int32_t thread, int32_t count) {
  (void)where, (void)thread;
  current_threading()->next_team_size = count;
}

static void fork_call(void *where, int32_t count, Region region, ...) {
  (void)where;
  va_list rest;
  va_start(rest, region);
  Team team = {region, count ? va_arg(rest, void *) : NULL, .lock = PTHREAD_MUTEX_INITIALIZER};
  va_end(rest);
  Threading *threading = current_threading();
  const ThreadPool *pool = &threading->pool;
  team.size = pool->run && threading->next_team_size ? threading->next_team_size : max_threads();
  threading->next_team_size = 0;
  if (pool->run && team.size > 1)
    pool->run(pool->data, team.size, run_member, &team);
  else
    run_member(&team, 0);
  pthread_mutex_destroy(&team.lock);
  if (team.has_failed)
    fail_current_call(&team.failure);
}

static int32_t thread_number(void *where) {
  (void)where;
  const Member *member = current_threading()->member;
  return member ? member->index : 0;
}

// Narrows the inclusive bounds to this member's share. An empty range wraps around.
static void static_init(void *where, int32_t thread, int32_t schedule, int32_t *is_last,
                        uint64_t *lower, uint64_t *upper, int64_t *stride, int64_t step,
                        int64_t chunk) {
  (void)where, (void)schedule, (void)step, (void)chunk;
  uint64_t size = (uint64_t)current_threading()->member->team->size;
  uint64_t index = (uint64_t)thread;
  uint64_t trips = *upper - *lower + 1;
  uint64_t longer = trips % size;
  *lower += index * (trips / size) + (index < longer ? index : longer);
  *upper = *lower + trips / size + (index < longer) - 1;
  *is_last = index + 1 == (trips < size ? trips : size);
  *stride = (int64_t)trips;
}

static void do_nothing(void *where, int32_t thread) {
  (void)where, (void)thread;
}

// 1 tells the caller to add its part itself.
static int32_t begin_reduction(void) {
  Member *member = current_threading()->member;
  pthread_mutex_lock(&member->team->lock);
  member->holds_lock = true;
  return 1;
}

static void end_reduction(void) {
  Member *member = current_threading()->member;
  member->holds_lock = false;
  pthread_mutex_unlock(&member->team->lock);
}

AnyFunction parallel_function_named(const char *name) {
  static const RuntimeFunction FUNCTIONS[] = {
      {"omp_get_max_threads", (AnyFunction)max_threads},
      {"__kmpc_push_num_threads", (AnyFunction)push_num_threads},
      {"__kmpc_fork_call", (AnyFunction)fork_call},
      {"__kmpc_global_thread_num", (AnyFunction)thread_number},
      {"__kmpc_for_static_init_8u", (AnyFunction)static_init},
      {"__kmpc_for_static_fini", (AnyFunction)do_nothing},
      {"__kmpc_barrier", (AnyFunction)do_nothing},
      {"__kmpc_reduce", (AnyFunction)begin_reduction},
      {"__kmpc_end_reduce", end_reduction},
  };
  for (int i = 0; i < COUNT_OF(FUNCTIONS); i++)
    if (strcmp(FUNCTIONS[i].name, name) == 0)
      return FUNCTIONS[i].function;
  return NULL;
}
