#include "parallel.h"

#include "base/memory.h"
#include "constructs.h"
#include "core/callers.h"
#include "core/definitions.h"
#include "core/event.h"
#include "core/stacks.h"
#include "core/warn.h"
#include "spool/writer.h"

#include <string.h>

enum { MOST_MEMBERS = 1 << 14, MOST_TEAMS = 10000, DISMISSAL_WAIT_NS = 1000000000 };

/* It serves all forks that one thread makes at one depth. What the workers read mostly stays the
 * same, and is written only if it changes, so that it stays in their caches. */
struct ut_fork {
    const void *place;
    uint32_t region, workers_region;
    uint32_t capacity;
    struct ut_spool_location **members; /* NULL for one that is not recorded */
    uint32_t *numbers;                  /* of their threads */
    atomic_bool has_changed;
    uintptr_t shared[UT_MOST_SHARED_WORDS];

    char apart[UT_CACHE_LINE]; /* the rest is the forking thread's alone */
    uint32_t size, team, team_size;
    struct ut_fork *outer, *inner;
};

static bool make_room(struct ut_fork *fork, uint32_t most)
{
    const size_t each = sizeof(void *) + sizeof *fork->numbers;

    if (most <= fork->capacity)
        return true;

    void *lists = ut_pages_alloc(most * each);

    if (!lists)
        return false;
    ut_pages_free(fork->members, fork->capacity * each);
    fork->members = lists;
    fork->numbers = (uint32_t *)(fork->members + most);
    fork->capacity = most;
    return true;
}

static struct ut_fork *next_fork(struct ut_openmp_state *open, uint32_t most)
{
    struct ut_fork **link = open->innermost ? &open->innermost->inner : &open->forks;

    if (!*link && (*link = ut_arena_alloc(sizeof **link + UT_CACHE_LINE)))
        (*link)->outer = open->innermost;
    return *link && make_room(*link, UT_MIN(most, MOST_MEMBERS)) ? *link : NULL;
}

static uint32_t known_path(const struct ut_thread *thread, const struct ut_spool_node *node)
{
    const struct ut_map_slot *slot =
        ut_map_find(&ut_openmp_of(thread)->forking_paths, (uintptr_t)node);

    return slot ? UT_HIGH(slot->number) : 0;
}

/* Outer paths come first. A tree may be too deep for recursion. */
static uint32_t define_path(struct ut_thread *thread, const struct ut_spool_node *node)
{
    const struct ut_spool_node *known = node, **unknown;
    size_t count = 0;

    for (; known && !known_path(thread, known); known = known->parent_address)
        count++;

    size_t size = count * sizeof(void *);
    uint32_t path = known ? known_path(thread, known) : 0;

    if (count == 0 || !(unknown = ut_pages_alloc(size)))
        return count == 0 ? path : 0;
    for (size_t i = 0; i < count; i++, node = node->parent_address)
        unknown[i] = node;
    while (count-- > 0) {
        struct ut_definition_key key = {
            UT_KIND_PATH, .path = { .parent = path, .region = unknown[count]->region }
        };
        struct ut_map_slot *slot =
            ut_map_obtain(&ut_openmp_of(thread)->forking_paths, (uintptr_t)unknown[count]);

        if (!(path = slot ? ut_id_of(ut_define(key, "", 0)) : 0))
            break;
        slot->number = UT_PAIR(path, UT_LOW(slot->number));
    }
    ut_pages_free(unknown, size);
    return path;
}

/* It includes the frames of the stack that has led to the parallel region. */
static uint32_t define_forking_path(struct ut_thread *thread, const struct ut_spool_node *node)
{
    struct ut_definition_key key = { UT_KIND_PATH,
                                     .path = { .parent = define_path(thread, node->parent_address),
                                               .region = node->region,
                                               .ends_before = true } };

    return key.path.parent ? ut_id_of(ut_define(key, "", 0)) : 0;
}

/* The same region, with the path under which unification hangs it. */
static uint32_t workers_region(struct ut_thread *thread, uint32_t region)
{
    struct ut_map *paths = &ut_openmp_of(thread)->forking_paths;
    const struct ut_spool_node *node = ut_thread_child(thread, region);
    struct ut_map_slot *slot = node ? ut_thread_obtain(thread, paths, (uintptr_t)node) : NULL;

    if (UT_LIKELY(slot && UT_LOW(slot->number)))
        return UT_LOW(slot->number);

    const struct ut_spool_definition *plain = ut_definition_of(region, UT_KIND_REGION)->stored;
    struct ut_definition_key key = plain->key;

    if (!node || !(key.region.stack = define_forking_path(thread, node)) ||
        !(slot = ut_map_obtain(paths, (uintptr_t)node)))
        return 0;
    slot->number |= ut_id_of(ut_define(key, plain->bytes, plain->size));
    return UT_LOW(slot->number);
}

static struct ut_fork *prepare(struct ut_thread *thread, const void *place, uint32_t most)
{
    place = place                               ? place
            : ut_openmp_of(thread)->scope.place ? ut_openmp_of(thread)->scope.place
                                                : UT_UNKNOWN_PLACE;

    uint32_t region = ut_constructs_region(thread, UT_OMP_PARALLEL, place);

    /* In the static library, our frames cannot be told from the program's. */
    if (region && ut_calls_have_stacks() && ut_stacks_is_ours((uintptr_t)prepare))
        region = ut_callers_find(thread, region, __builtin_frame_address(0), NULL).region;

    uint32_t of_workers = region && most > 1 ? workers_region(thread, region) : region;
    struct ut_fork *fork = of_workers ? next_fork(ut_openmp_of(thread), UT_MAX(most, 1)) : NULL;

    if (fork && (fork->workers_region != of_workers || fork->place != place)) {
        fork->place = place;
        fork->region = region;
        fork->workers_region = of_workers;
    }
    return fork;
}

struct ut_fork *ut_parallel_fork(const void *place, uint32_t most)
{
    struct ut_thread *thread = ut_openmp_event_begin(UT_TRIGGER_THREAD);

    if (!thread)
        return NULL;

    struct ut_fork *fork = prepare(thread, place, most);

    if (fork) {
        ut_openmp_of(thread)->innermost = fork;
        if (thread->journal.window)
            ut_thread_log(thread, UT_EVENT_FORK, 0, ut_clock_now(), &(uint64_t){ most }, 1);
    }
    ut_event_end(thread);
    return fork;
}

void *ut_parallel_share(struct ut_fork *fork, void *data, size_t size)
{
    if (!fork)
        return data;
    if (memcmp(fork->shared, data, size) != 0)
        memcpy(fork->shared, data, size);
    return fork->shared;
}

static void leave_team(struct ut_thread *thread, uint64_t ticks, uint64_t team)
{
    bool is_recorded = ut_openmp_of(thread)->scope.is_recorded;

    if (ut_constructs_reach(thread, UT_OMP_PARALLEL, ticks))
        ut_openmp_of(thread)->scope = ut_constructs_pop(thread, ticks)->outer;
    if (is_recorded)
        ut_thread_log(thread, UT_EVENT_TEAM_END, 0, ticks, &team, 1);
}

void ut_parallel_catch_up_now(struct ut_thread *thread)
{
    struct ut_spool_location *location = thread->tree.location;

    leave_team(thread, location->dismissed, location->team);
    atomic_store_explicit(&location->dismissed, 0, memory_order_release);
}

/* Nobody dismisses the workers of a region that is not recorded. */
static void forget_all(struct ut_thread *thread)
{
    ut_openmp_of(thread)->depth = 0;
    ut_openmp_of(thread)->scope = (struct ut_openmp_scope){ 0 };
    ut_openmp_of(thread)->innermost = NULL;
}

static void enrol(struct ut_fork *fork, uint32_t number, struct ut_thread *thread)
{
    struct ut_spool_location *location = thread ? thread->tree.location : NULL;

    if (UT_UNLIKELY(fork->members[number] != location)) {
        fork->members[number] = location;
        fork->numbers[number] = thread ? thread->number : 0;
        fork->has_changed = true;
    }
}

static void begin(struct ut_thread *thread, const struct ut_fork *fork, const void *place,
                  uint32_t number)
{
    uint64_t now = ut_clock_now();

    if (number > 0) {
        ut_parallel_catch_up(thread);
        forget_all(thread);
        if (UT_UNLIKELY(!thread->tree.location->is_worker))
            thread->tree.location->is_worker = true;
    }
    if (fork)
        ut_thread_log(thread, UT_EVENT_TEAM_BEGIN, 0, now, NULL, 0);

    uint32_t region = !fork ? 0 : number > 0 ? fork->workers_region : fork->region;
    struct ut_open_construct *construct = ut_constructs_push(thread, UT_OMP_PARALLEL, region, now);

    if (construct) {
        construct->outer = ut_openmp_of(thread)->scope;
        ut_openmp_of(thread)->scope =
            (struct ut_openmp_scope){ fork ? fork->place : place, fork != NULL, .number = number };
    }
}

void ut_parallel_begin(struct ut_fork *fork, const void *place, uint32_t number, uint32_t size)
{
    if (fork && number >= fork->capacity)
        fork = NULL;
    /* The runtime may have made the worker for a library that MPI has called. */
    if (fork && number > 0)
        ut_mute(false);
    if (fork && number == 0)
        fork->size = size;

    struct ut_thread *thread = ut_openmp_event_begin(UT_TRIGGER_LIBC);

    if (fork)
        enrol(fork, number, thread);
    if (thread) {
        begin(thread, fork, place, number);
        ut_event_end(thread);
    }
}

static uint32_t define_team(struct ut_fork *fork)
{
    for (uint32_t i = 0; i < fork->size; i++) {
        if (i >= fork->capacity || !fork->members[i]) {
            ut_spool_note_gap(UT_GAP_THREADS);
            return 0;
        }
    }

    uint32_t team =
        ut_id_of(ut_define_within(MOST_TEAMS, (struct ut_definition_key){ .kind = UT_KIND_TEAM },
                                  fork->numbers, fork->size * sizeof *fork->numbers));

    if (!team)
        ut_note("a process has had more than %d different teams of threads; new ones have their "
                "regions, but no team or task records",
                MOST_TEAMS);
    return team;
}

static void dismiss(struct ut_thread *thread, struct ut_fork *fork, uint64_t ticks)
{
    if (UT_UNLIKELY(fork->has_changed || fork->team_size != fork->size)) {
        fork->has_changed = false;
        fork->team_size = fork->size;
        fork->team = thread->journal.window ? define_team(fork) : 0;
    }
    for (uint32_t i = 1; i < UT_MIN(fork->size, fork->capacity); i++) {
        struct ut_spool_location *location = fork->members[i];

        if (location) {
            location->team = fork->team;
            atomic_store_explicit(&location->dismissed, ticks, memory_order_release);
        }
    }
}

void ut_parallel_end(void)
{
    struct ut_thread *thread = ut_openmp_event_begin(UT_TRIGGER_LIBC);

    if (!thread)
        return;
    if (!ut_openmp_of(thread)->scope.place || ut_openmp_of(thread)->scope.number > 0) {
        ut_parallel_catch_up(thread);
        ut_event_end(thread);
        return;
    }
    ut_counter_fence();

    uint64_t now = ut_clock_now();
    struct ut_fork *fork =
        ut_openmp_of(thread)->scope.is_recorded ? ut_openmp_of(thread)->innermost : NULL;

    if (fork)
        dismiss(thread, fork, now);
    leave_team(thread, now, fork ? fork->team : 0);
    ut_event_end(thread);
}

void ut_parallel_join(struct ut_fork *fork)
{
    struct ut_thread *thread = fork ? ut_openmp_event_begin(UT_TRIGGER_LIBC) : NULL;

    if (!thread)
        return;
    ut_openmp_of(thread)->innermost = fork->outer;
    ut_thread_log(thread, UT_EVENT_JOIN, 0, thread->last, NULL, 0);
    ut_event_end(thread);
}

/* The worker of a nested team ends at once, and its location must not be dismissed after that. */
void ut_parallel_end_thread(struct ut_thread *thread)
{
    const struct ut_openmp_scope *scope = &ut_openmp_of(thread)->scope;
    uint64_t deadline = ut_clock_monotonic_ns() + DISMISSAL_WAIT_NS;

    while (scope->is_recorded && scope->number > 0 && !thread->tree.location->dismissed &&
           !(ut_process_gate() & UT_GATE_CLOSED) && ut_clock_monotonic_ns() < deadline)
        ut_sys_sched_yield();
    ut_parallel_catch_up(thread);
    forget_all(thread);
}
