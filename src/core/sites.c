#include "core/sites.h"

#include "base/text.h"
#include "code/unwind.h"
#include "core/definitions.h"
#include "core/stacks.h"
#include "core/warn.h"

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

    while (count-- > 0)
        code = ut_code_define(thread, (uintptr_t)frames[count] - 1, code);
    return code;
}

/* Only a call of MPI is sure not to come from under the locks of an allocator or the loader. */
static bool may_unwind_from(uint32_t region)
{
    return UT_UNWIND_IS_LOCK_FREE || ut_paradigm_of(region) == UT_PARADIGM_MPI;
}

/* Gives 0 if the stack cannot be had. */
static uint32_t find_by_stack(struct ut_thread *thread, uint32_t region, const void *returns_to)
{
    size_t count = 0;
    bool muted = ut_self.muted;

    ut_self.muted = true;

    void *const *frames = ut_unwind(thread, &count);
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

static bool is_library_of_mpi(const char *path)
{
    static const char *const starts[] = { "libmpi.",    "libmpich.", "libopen-pal.", "mca_",
                                          "libucm.",    "libucs.",   "libuct",       "libucp.",
                                          "libfabric.", "libpsm",    "libpmix." };

    for (size_t i = 0; path && i < UT_COUNT_OF(starts); i++) {
        if (ut_starts_with(basename(path), starts[i]))
            return true;
    }
    return false;
}

bool ut_sites_is_in_mpi(struct ut_thread *thread, const void *returns_to)
{
    ut_code_catch_up(thread);

    struct ut_map_slot *slot = ut_map_find(&thread->code.callers, (uintptr_t)returns_to);

    if (UT_UNLIKELY(!slot)) {
        ut_meter_stop(thread);
        if (!(slot = ut_map_obtain(&thread->code.callers, (uintptr_t)returns_to)))
            return false;
        slot->number =
            is_library_of_mpi(ut_object_path(ut_code_object(thread, (uintptr_t)returns_to)->id));
    }
    return slot->number;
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
    if (ut_settings.callers == UT_CALLERS_ALL && may_unwind_from(region)) {
        uint64_t start = ut_clock_now();

        placed = find_by_stack(thread, region, returns_to);
        thread->tree.location->unwinding_ticks += ut_clock_ticks_since(start);
    }
    return placed ? placed
                  : place_region(thread, region, place, UT_REGION_SITE,
                                 ut_code_define(thread, place - 1, 0));
}
