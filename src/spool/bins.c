#include "spool/bins.h"

#include "base/amounts.h"
#include "base/compiler.h"
#include "base/hash.h"

/* While there is room, a bin is at most one in so many of the time that has passed since. */
enum { PARTS_OF_AGE = 3 };

enum { FEWEST_ENTRIES = 8, AMPLE_PARTS = 16 };

const struct ut_bin *ut_bins_next(struct ut_bins *bins)
{
    const struct ut_bin *bin = (const void *)bins->bytes;

    if (bins->size < sizeof *bin)
        return NULL;

    uint32_t count = bin->count;

    if (count > UT_MOST_BIN_ENTRIES || ut_bin_size(count) > bins->size || bin->to < bin->from)
        return NULL;
    bins->bytes += ut_bin_size(count);
    bins->size -= ut_bin_size(count);
    return bin;
}

int ut_entries_compare(const struct ut_bin_entry *one, const struct ut_bin_entry *other)
{
    int order = UT_COMPARE(one->node, other->node);

    if (order == 0 && ut_entry_is_of_samples(one) && ut_entry_is_of_samples(other))
        order = UT_COMPARE(one->stack_order, other->stack_order);
    return order ? order : UT_COMPARE(one->kind, other->kind);
}

static void add_times(struct ut_bin_entry *sum, const struct ut_bin_entry *part)
{
    ut_packed_add(&sum->time, ut_unpack(part->time));
    ut_packed_add(&sum->asleep_ns, ut_unpack(part->asleep_ns));
    ut_packed_add(&sum->no_core_ns, ut_unpack(part->no_core_ns));
}

void ut_entry_add(struct ut_bin_entry *sum, const struct ut_bin_entry *part)
{
    add_times(sum, part);
    if (!ut_entry_is_of_samples(sum))
        ut_packed_add(&sum->visits, ut_unpack(part->visits));
}

size_t ut_entries_merge(struct ut_bin_entry *target, const struct ut_bin_entry *one,
                        size_t one_count, const struct ut_bin_entry *other, size_t other_count)
{
    size_t count = 0;

    for (size_t i = 0, k = 0; i < one_count || k < other_count; count++) {
        int order = i == one_count     ? 1
                    : k == other_count ? -1
                                       : ut_entries_compare(&one[i], &other[k]);

        target[count] = order <= 0 ? one[i++] : other[k++];
        if (order == 0)
            ut_entry_add(&target[count], &other[k++]);
    }
    return count;
}

#define GONE UINT32_MAX /* as the node of an entry */

/* Gives the one of the two that has both from now on. It keeps only its own visits. */
static struct ut_bin_entry *pool_two(struct ut_bin_entry *pool, struct ut_bin_entry *entry,
                                     uint64_t chance)
{
    uint64_t both = ut_unpack(pool->time) + ut_unpack(entry->time);
    bool stays = both == 0 || chance % both < ut_unpack(pool->time);
    struct ut_bin_entry *winner = stays ? pool : entry, *loser = stays ? entry : pool;

    add_times(winner, loser);
    loser->node = GONE;
    return winner;
}

/* Samples are pooled only within their node. Those that are too few even then are dropped, which
 * leaves their time with the node. */
static void close_pool_of_samples(struct ut_bin_entry **pool, uint64_t least)
{
    if (*pool && ut_unpack((*pool)->time) <= least / 2)
        (*pool)->node = GONE;
    *pool = NULL;
}

/* `least` has one time for the entries of nodes, and one for those of samples. */
static size_t pool_below(struct ut_bin_entry *entries, size_t count, const uint64_t least[2],
                         uint64_t *seed)
{
    struct ut_bin_entry *pools[UT_ENTRY_OF_SAMPLES + 1] = { 0 };
    size_t kept = 0;

    for (struct ut_bin_entry *entry = entries; entry < entries + count; entry++) {
        bool is_of_samples = ut_entry_is_of_samples(entry);
        struct ut_bin_entry **pool = &pools[UT_MIN(entry->kind, UT_ENTRY_OF_SAMPLES)];

        if (is_of_samples && *pool && (*pool)->node != entry->node)
            close_pool_of_samples(pool, least[1]);
        if (ut_unpack(entry->time) > least[is_of_samples])
            continue;
        *pool = *pool ? pool_two(*pool, entry, *seed = ut_hash_word(*seed + 1)) : entry;
        if (ut_unpack((*pool)->time) > least[is_of_samples])
            *pool = NULL;
    }
    close_pool_of_samples(&pools[UT_ENTRY_OF_SAMPLES], least[1]);
    for (size_t i = 0; i < count; i++) {
        if (entries[i].node != GONE)
            entries[kept++] = entries[i];
    }
    return kept;
}

size_t ut_entries_pool(struct ut_bin_entry *entries, size_t count, size_t most, uint64_t seed)
{
    uint64_t totals[2] = { 0 };

    for (size_t i = 0; count > most && i < count; i++)
        totals[ut_entry_is_of_samples(&entries[i])] += ut_unpack(entries[i].time);
    for (uint64_t parts = 8 * most; count > most && parts > 0; parts = parts * 2 / 3)
        count =
            pool_below(entries, count, (uint64_t[]){ totals[0] / parts, totals[1] / parts }, &seed);
    return UT_MIN(count, most);
}

static bool overlap(const struct ut_loop_stall *one, const struct ut_loop_stall *other)
{
    return one->start.ticks < other->end && other->start.ticks < one->end;
}

/* Every node of a loop shows the same stall, and the most frequent one most exactly. */
static void keep(struct ut_kept_stretches *kept, const struct ut_loop_stall *stall)
{
    struct ut_loop_stall *least = kept->stalls;

    for (struct ut_loop_stall *other = least; other < kept->stalls + kept->count; other++) {
        if (overlap(stall, other) && stall->ticks / 2 <= other->ticks &&
            other->ticks / 2 <= stall->ticks) {
            *other = stall->ticks < other->ticks ? *stall : *other;
            return;
        }
        least = ut_stall_excess(other) < ut_stall_excess(least) ? other : least;
    }
    if (kept->count < UT_MOST_KEPT_STRETCHES)
        kept->stalls[kept->count++] = *stall;
    else if (ut_stall_excess(stall) > ut_stall_excess(least))
        *least = *stall;
}

void ut_kept_stretches_add(struct ut_kept_stretches *kept, const struct ut_spool_loop *loop)
{
    enum { MOST_ALIKE = 4 };

    for (size_t i = 0; i < UT_LOOP_STALLS; i++) {
        uint64_t excess = ut_stall_excess(&loop->stalls[i]);
        size_t alike = 0;

        for (size_t k = 0; k < UT_LOOP_STALLS; k++)
            alike += ut_stall_excess(&loop->stalls[k]) >= excess - excess / 3;
        if (excess > 0 && alike <= MOST_ALIKE)
            keep(kept, &loop->stalls[i]);
    }
}

struct joining {
    uint64_t longest, end; /* ticks */
    bool favours_newest;
    uint32_t most_entries;
    const struct ut_kept_stretches *kept; /* or NULL */
};

static bool may_join(const struct joining *joining, const struct ut_bin *bin,
                     const struct ut_bin *next)
{
    uint64_t length = next->to - bin->from;

    for (size_t i = 0; joining->kept && i < joining->kept->count; i++) {
        const struct ut_loop_stall *stall = &joining->kept->stalls[i];

        if ((bin->to <= stall->start.ticks && stall->start.ticks < next->to) ||
            (bin->from < stall->end && stall->end <= bin->to))
            return false;
    }
    return length <= joining->longest &&
           (!joining->favours_newest || length <= (joining->end - next->to) / PARTS_OF_AGE);
}

static size_t join_once(char *target, struct ut_bins source, const struct joining *joining)
{
    struct ut_bin_entry entries[2 * UT_MOST_BIN_ENTRIES];
    struct ut_bin *bin = NULL;

    for (const struct ut_bin *next; (next = ut_bins_next(&source));) {
        struct ut_bin head = *next;
        bool joins = bin && may_join(joining, bin, &head);
        size_t count = ut_entries_merge(entries, next->entries, head.count,
                                        joins ? bin->entries : NULL, joins ? bin->count : 0);

        if (joins) {
            head.from = bin->from;
            ut_packed_add(&head.cpu_ns, ut_unpack(bin->cpu_ns));
            ut_packed_add(&head.recording_ticks, ut_unpack(bin->recording_ticks));
        } else {
            bin = (void *)(bin ? (char *)bin + ut_bin_size(bin->count) : target);
        }
        head.count = (uint32_t)ut_entries_pool(entries, count, joining->most_entries, head.to);
        *bin = head;
        memcpy(bin->entries, entries, head.count * sizeof *entries);
    }
    return bin ? (size_t)((char *)bin - target) + ut_bin_size(bin->count) : 0;
}

/* No bin is written past the one that is read, so this also works in place. */
size_t ut_bins_join(void *target, struct ut_bins source, struct ut_bin_limits limits)
{
    struct joining joining = { .favours_newest = true,
                               .most_entries = UT_MIN(limits.most_entries, UT_MOST_BIN_ENTRIES),
                               .kept = limits.kept };
    struct ut_bins rest = source;
    const struct ut_bin *bin = ut_bins_next(&rest);
    uint64_t start = bin ? bin->from : 0;

    for (; bin; bin = ut_bins_next(&rest))
        joining.end = bin->to;
    for (uint32_t parts = UT_MAX(limits.parts, 1);;) {
        joining.longest = (joining.end - start) / parts;
        source = (struct ut_bins){ target, join_once(target, source, &joining) };
        if (source.size <= limits.most_bytes || (parts == 1 && !joining.kept))
            return source.size;
        if (parts == 1)
            joining.kept = NULL;
        if (parts > AMPLE_PARTS || joining.most_entries <= FEWEST_ENTRIES)
            parts = UT_MAX(parts * 3 / 4, 1);
        joining.most_entries = UT_MAX(joining.most_entries * 3 / 4, FEWEST_ENTRIES);
        joining.favours_newest = parts > AMPLE_PARTS;
    }
}
