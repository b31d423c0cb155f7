#include "core/sites.h"

#include "core/definitions.h"
#include "core/source.h"
#include "core/stacks.h"
#include "core/warn.h"

static uint32_t place_region(struct ut_thread *thread, uint32_t region, uint64_t place,
                             uint32_t site, uint32_t stack)
{
    const struct ut_spool_definition *plain = ut_definition_of(region, UT_KIND_REGION)->stored;
    struct ut_definition_key key = plain->key;

    key.region.site = site;
    key.region.stack = stack;

    uint32_t placed = ut_id_of(ut_define(key, plain->bytes, plain->size));
    struct ut_map_slot *slot =
        ut_thread_obtain(thread, &thread->code.calls, ut_sites_key(region, place));

    placed = placed ? placed : region;
    if (slot)
        slot->number = UT_PAIR(region, placed);
    return placed;
}

static uint32_t define_stack(struct ut_thread *thread, void *const *frames, size_t count)
{
    uint32_t code = 0;

    while (count-- > 0)
        code = ut_code_define(thread, (uintptr_t)frames[count] - 1, code, NULL);
    return code;
}

/* The C library's calls may come from under the locks of an allocator or the loader. */
static bool may_unwind_from(uint32_t region)
{
    return UT_ARCH_CAN_UNWIND || ut_paradigm(ut_paradigm_of(region))->is_called_by_programs_only;
}

/* Gives 0 if the stack cannot be had. */
static uint32_t find_by_stack(struct ut_thread *thread, uint32_t region, const void *returns_to)
{
    size_t count = 0;
    bool was_muted = ut_mute(true);

    void *const *frames = ut_unwind(&thread->unwinder, &count);
    size_t wanted = ut_stacks_count_wanted(thread, frames, count);

    ut_mute(was_muted);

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
    return place_region(thread, region, place, 0, define_stack(thread, frames, count));
}

unsigned ut_sites_ask_sources(const void *returns_to, const char *path)
{
    unsigned flags = 0;

    UT_EACH_SOURCE(source, classify_caller)
        flags |= source->classify_caller(returns_to, path);
    return flags;
}

unsigned ut_sites_classify(struct ut_thread *thread, const void *returns_to)
{
    ut_code_catch_up(thread);

    struct ut_map_slot *slot = ut_map_find(&thread->code.callers, (uintptr_t)returns_to);

    if (UT_LIKELY(slot))
        return (unsigned)slot->number;
    slot = ut_thread_obtain(thread, &thread->code.callers, (uintptr_t)returns_to);

    const char *path = ut_object_path(ut_code_object(thread, (uintptr_t)returns_to)->id);
    unsigned flags = ut_sites_ask_sources(returns_to, path);

    if (slot)
        slot->number = flags;
    return flags;
}

uint32_t ut_sites_find_construct(struct ut_thread *thread, uint32_t region, const void *place)
{
    uintptr_t key = (uintptr_t)place + 1;

    ut_code_catch_up(thread);

    uint32_t placed = ut_sites_recall(thread, region, key);

    if (UT_LIKELY(placed) || !place)
        return placed ? placed : region;
    return place_region(thread, region, key, ut_code_define(thread, (uintptr_t)place, 0, NULL), 0);
}

uint32_t ut_sites_find_slowly(struct ut_thread *thread, uint32_t region, const void *returns_to)
{
    uintptr_t place = (uintptr_t)returns_to;
    uint32_t placed = 0;

    ut_meter_stop(thread);
    ut_code_catch_up(thread);
    if (ut_settings.callers == UT_CALLERS_ALL && may_unwind_from(region)) {
        uint64_t start = ut_clock_now();

        placed = find_by_stack(thread, region, returns_to);
        thread->tree.location->unwinding_ticks += ut_clock_ticks_since(start);
    }
    return placed
               ? placed
               : place_region(thread, region, place, ut_code_define(thread, place - 1, 0, NULL), 0);
}
