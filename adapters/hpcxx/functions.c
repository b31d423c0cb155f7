/* Visits to functions. Each thread has a stack of them, since ExitThread closes visits whose
 * profiler objects are still alive. */
#include "threads.h"

#include <stdio.h>
#include <stdlib.h>
#include <unitrace_hpcxx.h>
#include <unitrace_tools.h>

struct function {
    struct ut_trie_entry entry;
    _Atomic unitrace_region region;
};

static struct ut_trie functions;

static unitrace_region region_of(long id)
{
    struct function *function =
        ut_hpcxx_checked(adapter_trie_obtain(&functions, (uint64_t)id, sizeof *function));

    if (function && !function->region && unitrace_thread_current() >= 0) {
        char name[32];

        snprintf(name, sizeof name, "function %ld", id);
        function->region = unitrace_region_define(name, NULL, 0);
    }
    return function ? function->region : 0;
}

static bool grow_stack(struct ut_hpcxx_thread *self)
{
    KEEP_ERRNO;
    size_t capacity = self->capacity ? 2 * self->capacity : 32;
    struct ut_hpcxx_frame *frames =
        ut_hpcxx_checked(realloc(self->frames, capacity * sizeof *frames));

    if (frames) {
        self->frames = frames;
        self->capacity = capacity;
    }
    return frames != NULL;
}

static uint64_t enter(long id, unitrace_region region, int count_only)
{
    struct ut_hpcxx_thread *self = ut_hpcxx_self();

    if (!self || (self->depth == self->capacity && !grow_stack(self)))
        return 0;

    uint64_t visit = ++self->last_visit;

    if (self->depth == 0)
        atomic_store_explicit(&self->status->outermost_function, id, memory_order_relaxed);
    self->frames[self->depth++] = (struct ut_hpcxx_frame){ visit, count_only ? 0 : region };
    if (region && count_only)
        unitrace_region_count(region);
    else if (region)
        unitrace_enter(region);
    return visit;
}

uint64_t unitrace_hpcxx_enter_id(long function_id, int count_only)
{
    return enter(function_id, region_of(function_id), count_only);
}

uint64_t unitrace_hpcxx_enter_name(const char *name, int count_only)
{
    return enter(UT_HPCXX_NO_FUNCTION, unitrace_region_define(name, NULL, 0), count_only);
}

static void close_down_to(struct ut_hpcxx_thread *self, size_t depth)
{
    while (self->depth > depth) {
        unitrace_region region = self->frames[--self->depth].region;

        if (region)
            unitrace_leave(region);
    }
    if (depth == 0 && self->status)
        atomic_store_explicit(&self->status->outermost_function, UT_HPCXX_NO_FUNCTION,
                              memory_order_relaxed);
}

void unitrace_hpcxx_leave(uint64_t visit)
{
    struct ut_hpcxx_thread *self = ut_hpcxx_self_if_known();
    size_t depth = self ? self->depth : 0;

    while (depth > 0 && self->frames[depth - 1].visit > visit)
        depth--;
    if (depth == 0 || self->frames[depth - 1].visit != visit)
        return;
    if (depth < self->depth)
        unitrace_warn("an HPCxx profiler object ended before one that was made after it (or a "
                      "longjmp skipped that one); both visits were closed there");
    close_down_to(self, depth - 1);
}

void unitrace_hpcxx_exit_thread(void)
{
    struct ut_hpcxx_thread *self = ut_hpcxx_self_if_known();

    if (self)
        close_down_to(self, 0);
    unitrace_hpcxx_end_child();
}

int unitrace_hpcxx_is_top_level(long thread_id, long function_id)
{
    return function_id != UT_HPCXX_NO_FUNCTION &&
           ut_hpcxx_outermost_function(thread_id) == function_id;
}
