/* Sums what the scan has counted for each location: traffic, parallel regions and the like. */
#include "tool/analysis/waits.h"

struct work {
    struct ut_pass *pass;
    struct ut_wait_sums *sums;
    struct ut_map pairs, regions;
};

static void add_pair(struct work *work, uint32_t from, const struct ut_index_total *total)
{
    struct ut_analysis *analysis = work->pass->analysis;
    uint32_t index = UT_INDEX_IN(&analysis->rank_pairs, &work->pairs, UT_PAIR(from + 1, total->key),
                                 ((struct ut_rank_pair){ from, total->key, 0, 0 }));

    analysis->rank_pairs.items[index].messages += total->count;
    analysis->rank_pairs.items[index].bytes += total->amount;
}

static struct ut_parallel_times *region_on(struct work *work, uint32_t path)
{
    struct ut_analysis *analysis = work->pass->analysis;
    uint32_t index = UT_INDEX_IN(&analysis->parallel_regions, &work->regions, path + UINT64_C(1),
                                 (struct ut_parallel_times){ .total.path = path });

    return &analysis->parallel_regions.items[index];
}

static void add(struct work *work, uint32_t index, const struct ut_index_total *total)
{
    const struct ut_pass_location *location = &work->pass->locations[index];
    struct ut_analysis *analysis = work->pass->analysis;
    uint32_t path =
        total->kind >= UT_IN_PARALLEL ? ut_path_by(ut_keys_of(work->pass, index), total->key) : 0;

    if (total->kind == UT_WITHOUT_PARTNERS) {
        analysis->partnerless_ns[path] += total->amount;
    } else if (total->kind == UT_WITHOUT_CORE_IN_MPI) {
        work->sums->no_core_ns[path] += (int64_t)total->amount;
    } else if (!location->is_selected) {
        return;
    } else if (total->kind == UT_SENT_TO_RANK) {
        add_pair(work, location->times.thread.rank, total);
    } else if (total->kind == UT_SENT_IN_SIZE) {
        analysis->sizes[total->key].messages += total->count;
        analysis->sizes[total->key].bytes += total->amount;
    } else if (total->kind == UT_IN_PARALLEL) {
        region_on(work, path)->members += total->count;
        region_on(work, path)->total.ns += total->amount;
    } else if (total->kind == UT_FORKED_PARALLEL) {
        region_on(work, path)->forks += total->count;
    } else if (location->is_counted) {
        uint32_t wait = ut_wait_index(analysis, work->sums, UT_AT_JOIN, true, path);

        analysis->waits.items[wait].unused_ns += total->amount;
    }
}

static int by_ranks(const void *one, const void *other)
{
    const struct ut_rank_pair *a = one, *b = other;

    return UT_COMPARE(UT_PAIR(a->from, a->to), UT_PAIR(b->from, b->to));
}

void ut_find_totals(struct ut_pass *pass, struct ut_wait_sums *sums)
{
    const struct ut_profile *profile = pass->profile;
    struct ut_analysis *analysis = pass->analysis;
    struct work work = { .pass = pass, .sums = sums };

    analysis->partnerless_ns = UT_NEW(uint64_t, profile->paths.count);
    analysis->no_core_ns = UT_NEW(uint64_t, profile->paths.count);
    for (uint32_t first = 0; first < pass->location_count; first++) {
        struct ut_column_reader column;
        struct ut_index_total total;

        ut_index_read_column(pass->index, first, UT_TOTALS_COLUMN, SIZE_MAX, &column);
        while (ut_column_has(&column, sizeof total)) {
            ut_column_take(&column, &total, sizeof total);
            if (pass->locations[first + total.thread].is_present)
                add(&work, first + total.thread, &total);
        }
        ut_column_reader_close(&column);
    }
    /* Single records may make the time without a core negative. */
    for (size_t i = 0; i < profile->paths.count; i++)
        analysis->no_core_ns[i] =
            UT_MIN(ut_positive(sums->no_core_ns[i]), profile->paths.items[i].sums.inclusive_ns);
    UT_VECTOR_SORT(&analysis->rank_pairs, by_ranks);
    UT_VECTOR_SORT(&analysis->parallel_regions, ut_longest_first);
    ut_map_free(&work.pairs);
    ut_map_free(&work.regions);
}
