/* Tells wrapped calls apart by where they come from. Each place makes a region of its own, which
 * unification turns into the plain region and a call site. */
#ifndef UT_SITES_H
#define UT_SITES_H

#include "core/addresses.h"

/* Gives `region` itself if there is no room for more. */
uint32_t ut_sites_find_slowly(struct ut_thread *thread, uint32_t region, const void *returns_to);

/* Likewise for a construct of a programming model, which is known by an address in its own code, or
 * NULL. */
uint32_t ut_sites_find_construct(struct ut_thread *thread, uint32_t region, const void *place);

/* What the sources say of a place, as enum ut_caller_flag. The first needs no event, and `path` may
 * be NULL. The second finds the path of the object, and remembers the answer. */
unsigned ut_sites_ask_sources(const void *returns_to, const char *path);
unsigned ut_sites_classify(struct ut_thread *thread, const void *returns_to);

UT_INLINE uint64_t ut_sites_key(uint32_t region, uint64_t place)
{
    return place ^ (uint64_t)region << 47;
}

/* One place can call several functions, so a slot holds both regions. */
UT_INLINE uint32_t ut_sites_recall(const struct ut_thread *thread, uint32_t region, uint64_t place)
{
    const struct ut_map_slot *slot = ut_map_find(&thread->code.calls, ut_sites_key(region, place));

    return slot && UT_HIGH(slot->number) == region ? UT_LOW(slot->number) : 0;
}

UT_INLINE uint32_t ut_sites_find(struct ut_thread *thread, uint32_t region, const void *returns_to)
{
    if (ut_settings.callers == UT_CALLERS_NONE)
        return region;

    uint32_t placed =
        ut_code_is_current(thread) ? ut_sites_recall(thread, region, (uintptr_t)returns_to) : 0;

    return UT_LIKELY(placed) ? placed : ut_sites_find_slowly(thread, region, returns_to);
}

#endif
