#include "recent.h"

#include "core/definitions.h"
#include "samples.h"
#include "spool/bins.h"

enum ut_entry_kind ut_entry_kind_of(const struct ut_spool_node *node)
{
    uint32_t region_class =
        ut_definition_of(node->region, UT_KIND_REGION)->stored->key.region.region_class;
    uint32_t role = UT_CLASS_ROLE(region_class);

    switch (UT_CLASS_PARADIGM(region_class)) {
    case UT_PARADIGM_ROOT:
        return UT_ENTRY_OF_ROOT;
    case UT_PARADIGM_MPI:
        return role == UT_ROLE_FILE_IO || role == UT_ROLE_FILE_IO_METADATA ? UT_ENTRY_OF_IO
                                                                           : UT_ENTRY_OF_MPI;
    case UT_PARADIGM_IO:
        return UT_ENTRY_OF_IO;
    case UT_PARADIGM_PTHREAD:
        return UT_ENTRY_OF_THREAD_CALL;
    case UT_PARADIGM_OPENMP:
        return ut_role_waits(role) ? UT_ENTRY_OF_THREAD_CALL : UT_ENTRY_OF_PROGRAM;
    default:
        return UT_ENTRY_OF_PROGRAM;
    }
}

static void add(struct ut_recent *recent, struct ut_bin_entry entry)
{
    if (recent->count == UT_MOST_RECENT)
        recent->count =
            ut_entries_pool(recent->entries, recent->count, UT_MOST_RECENT / 2, ut_clock_now());

    size_t place = 0;

    while (place < recent->count && ut_entries_compare(&recent->entries[place], &entry) < 0)
        place++;

    struct ut_bin_entry *found = &recent->entries[place];

    if (place < recent->count && ut_entries_compare(found, &entry) == 0) {
        ut_entry_add(found, &entry);
        return;
    }
    memmove(found + 1, found, (recent->count++ - place) * sizeof *found);
    *found = entry;
}

/* Stacks with the same caller come together, in the order of their addresses. */
static uint32_t order_of(uint32_t code)
{
    enum { ADDRESS_BITS = 14, FINEST_BIT = 3 };
    const struct ut_definition_key *key = &ut_definition_of(code, UT_KIND_CODE)->stored->key;

    return key->code.caller << ADDRESS_BITS |
           (key->code.offset_low >> FINEST_BIT) % (1U << ADDRESS_BITS);
}

void ut_recent_add(struct ut_sampler *sampler, const struct ut_spool_samples *block,
                   uint64_t cpu_ns, uint64_t asleep_ns, uint64_t no_core_ns)
{
    if (asleep_ns + no_core_ns > 0) {
        const struct ut_spool_node *node = ut_samples_node(sampler->thread);

        add(&sampler->recent, (struct ut_bin_entry){ node->index, ut_entry_kind_of(node),
                                                     .asleep_ns = ut_pack(asleep_ns),
                                                     .no_core_ns = ut_pack(no_core_ns) });
    }
    if (block->code && cpu_ns + asleep_ns > 0)
        add(&sampler->recent,
            (struct ut_bin_entry){ block->node, UT_ENTRY_OF_SAMPLES + block->number,
                                   .stack_order = order_of(block->code),
                                   .time = ut_pack(cpu_ns + asleep_ns),
                                   .asleep_ns = ut_pack(asleep_ns) });
}

size_t ut_recent_take(struct ut_sampler *sampler, struct ut_bin_entry *entries)
{
    if (!ut_lock_try(&sampler->lock))
        return 0;

    size_t count = sampler->recent.count;

    memcpy(entries, sampler->recent.entries, count * sizeof *entries);
    sampler->recent.count = 0;
    ut_lock_drop(&sampler->lock);
    return count;
}
