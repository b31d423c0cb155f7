#include "core/sites.h"

#include "core/definitions.h"
#include "core/source.h"

static uint32_t place_region(struct ut_thread *thread, uint32_t region, uint64_t place,
                             uint32_t site)
{
    const struct ut_spool_definition *plain = ut_definition_of(region, UT_KIND_REGION)->stored;
    struct ut_definition_key key = plain->key;

    key.region.site = site;

    uint32_t placed = ut_id_of(ut_define(key, plain->bytes, plain->size));
    struct ut_map_slot *slot =
        ut_thread_obtain(thread, &thread->code.calls, ut_sites_key(region, place));

    placed = placed ? placed : region;
    if (slot)
        slot->number = UT_PAIR(region, placed);
    return placed;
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
    return place_region(thread, region, key, ut_code_define(thread, (uintptr_t)place));
}

uint32_t ut_sites_find_slowly(struct ut_thread *thread, uint32_t region, const void *returns_to)
{
    uintptr_t place = (uintptr_t)returns_to;

    ut_meter_stop(thread);
    ut_code_catch_up(thread);
    return place_region(thread, region, place, ut_code_define(thread, place - 1));
}
