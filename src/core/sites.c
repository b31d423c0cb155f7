#include "core/sites.h"

#include "base/memory.h"
#include "core/definitions.h"
#include "core/stacks.h"
#include "core/unwind.h"
#include "core/warn.h"

#include <stdlib.h>

/* Unwinding calls these, which must not happen under their own locks. */
static struct ut_loaded used_by_unwinding[3];

/* The epoch in which a stack first led through an object that can be unloaded; or 0. */
static atomic_uint first_with_plug_in;

void ut_sites_configure(void)
{
    if (ut_settings.callers != UT_CALLERS_ALL)
        return;

    const char *problem = ut_unwind_load();

    if (problem) {
        ut_warn("UNITRACE_CALLERS=all gives only call sites: %s", problem);
        ut_settings.callers = UT_CALLERS_SITE;
    }
    used_by_unwinding[0] = ut_stacks_library_around((uintptr_t)malloc);
    used_by_unwinding[1] = ut_stacks_library_around(ut_unwind_code(true));
    used_by_unwinding[2] = ut_stacks_library_around(ut_unwind_code(false));
}

static bool may_unwind_from(uintptr_t place)
{
    for (size_t i = 0; i < UT_COUNT_OF(used_by_unwinding); i++) {
        if (ut_loaded_has(&used_by_unwinding[i], place))
            return false;
    }
    return true;
}

static uint32_t place_region(struct ut_thread *thread, uint32_t region, uint64_t place,
                             enum ut_region_ref how, uint32_t code)
{
    const struct ut_spool_definition *plain = ut_definition_of(region, UT_KIND_REGION)->stored;
    struct ut_definition_key key = plain->key;

    key.refs[how] = code;

    uint32_t placed = ut_id_of(ut_define(key, plain->bytes, plain->size));
    struct ut_map_slot *slot = ut_map_obtain(&thread->code.calls, ut_sites_key(region, place));

    placed = placed ? placed : region;
    if (slot)
        slot->number = UT_PAIR(region, placed);
    return placed;
}

static uint32_t define_stack(struct ut_thread *thread, void *const *frames, size_t count)
{
    uint32_t code = 0;

    while (count-- > 0) {
        uintptr_t address = (uintptr_t)frames[count] - 1;

        if (!ut_code_object(thread, address)->is_first)
            atomic_compare_exchange_strong(&first_with_plug_in, &(unsigned){ 0 },
                                           thread->code.epoch);
        code = ut_code_define(thread, address, code);
    }
    return code;
}

/* Gives 0 if the stack cannot be had. */
static uint32_t find_by_stack(struct ut_thread *thread, uint32_t region, const void *returns_to)
{
    if (!thread->stack && !(thread->stack = ut_arena_alloc(UT_MOST_FRAMES * sizeof(void *))))
        return 0;

    void **frames = thread->stack;
    bool muted = ut_self.muted;

    ut_self.muted = true;

    bool may_be_stale = first_with_plug_in && first_with_plug_in != thread->code.epoch;
    size_t count =
        ut_unwind(frames, UT_MOST_FRAMES, may_be_stale || !ut_thread_trusts_descriptors(thread));
    size_t wanted = ut_stacks_count_wanted(thread, frames, count);

    ut_self.muted = muted;

    size_t ours = 0;

    while (ours < count && frames[ours] != returns_to)
        ours++;
    if (ours == count)
        return 0;
    frames += ours;
    count = UT_MAX(wanted, ours + 1) - ours;

    /* The top bit keeps it apart from a return address. */
    uint64_t place = ut_hash_bytes(0, frames, count * sizeof *frames) | UINT64_C(1) << 63;
    uint32_t placed = ut_sites_recall(thread, region, place);

    if (placed)
        return placed;
    if (wanted == UT_MOST_FRAMES)
        ut_note("some stacks are too deep, and lack their outer frames");
    return place_region(thread, region, place, UT_REGION_STACK,
                        define_stack(thread, frames, count));
}

uint32_t ut_sites_find_construct(struct ut_thread *thread, uint32_t region, const void *place)
{
    uintptr_t key = (uintptr_t)place + 1;

    ut_code_catch_up(thread);

    uint32_t placed = ut_sites_recall(thread, region, key);

    if (UT_LIKELY(placed) || !place)
        return placed ? placed : region;
    ut_meter_stop(thread);
    return place_region(thread, region, key, UT_REGION_SITE,
                        ut_code_define(thread, (uintptr_t)place, 0));
}

uint32_t ut_sites_find_slowly(struct ut_thread *thread, uint32_t region, const void *returns_to)
{
    uintptr_t place = (uintptr_t)returns_to;
    uint32_t placed = 0;

    ut_meter_stop(thread);
    ut_code_catch_up(thread);
    if (ut_settings.callers == UT_CALLERS_ALL && may_unwind_from(place)) {
        uint64_t start = ut_clock_now();

        placed = find_by_stack(thread, region, returns_to);
        thread->tree.location->unwinding_ticks += ut_clock_ticks_since(start);
    }
    return placed ? placed
                  : place_region(thread, region, place, UT_REGION_SITE,
                                 ut_code_define(thread, place - 1, 0));
}
