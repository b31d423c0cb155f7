#include "results/profile/timeseries.h"

#include "base/amounts.h"
#include "profile/sections.h"
#include "results/profile/main_loop.h"
#include "spool/bins.h"

/* The main threads of a job share so many bytes, and so do its other locations. A very large job
 * gets more, since each keeps some bins. */
enum { JOB_BYTES = 24 << 20, LEAST_MAIN_BYTES = 4096, LEAST_OTHER_BYTES = 512 };

enum { PARTS = 96, MOST_BINS = 1024, NEAR_BINS = 2 };

/* A node's entry in a bin, in nanoseconds. */
struct share {
    uint32_t bin, node;
    uint64_t visits, ns, asleep_ns, no_core_ns;
    const struct ut_bin_entry *samples; /* of this node, from this bin or else a near one */
    uint32_t sample_count;
    bool has_own_samples;
};

struct work {
    const struct ut_unified *unified;
    const struct ut_location_view *view;
    const uint32_t *paths;
    const struct ut_unified_samples *samples;
    struct UT_VECTOR(struct ut_profile_bin) bins;
    struct UT_VECTOR(struct share) shares;
    struct UT_VECTOR(struct ut_profile_bin_row) rows;
};

static struct ut_bins newest_bins(const struct ut_location_view *view)
{
    const struct ut_spool_timeseries *newest = NULL;

    for (size_t i = 0; i < view->timeseries.count; i++) {
        if (!newest || view->timeseries.items[i]->generation > newest->generation)
            newest = view->timeseries.items[i];
    }
    if (!newest)
        return (struct ut_bins){ 0 };

    const struct ut_spool_block *block = (const struct ut_spool_block *)(const void *)newest - 1;
    uint64_t used = newest->used;

    return (struct ut_bins){ (const char *)newest->bins,
                             UT_MIN(used, block->size - sizeof *newest) };
}

static size_t bytes_for(const struct ut_spool_reader *spool, const struct ut_location_view *view)
{
    size_t of_rank = JOB_BYTES / spool->header->ranks;

    return view->live->kind == UT_LOCATION_MAIN
               ? UT_MAX(of_rank, LEAST_MAIN_BYTES)
               : UT_MAX(of_rank / spool->locations.count, LEAST_OTHER_BYTES);
}

/* A killed process may have been read after its last sign of life. That part of a bin is cut. */
static void add_bin(struct work *work, const struct ut_bin *bin)
{
    const struct ut_timeline *timeline = &work->unified->timeline;
    uint64_t from_ns = ut_timeline_ns(timeline, bin->from),
             to_ns = ut_timeline_ns(timeline, bin->to);
    uint64_t whole_ns = (uint64_t)ut_timeline_duration(timeline, (int64_t)(bin->to - bin->from));

    from_ns = UT_MAX(from_ns, work->bins.count > 0 ? UT_LAST(work->bins).to_ns : 0);
    if (to_ns <= from_ns || to_ns > UT_LATEST_NS)
        return;

    uint64_t kept_ns = bin->to > timeline->end_ticks ? UT_MIN(to_ns - from_ns, whole_ns) : whole_ns;

    for (const struct ut_bin_entry *entry = bin->entries; entry < bin->entries + bin->count;
         entry++) {
        struct share *last = work->shares.count > 0 ? &UT_LAST(work->shares) : NULL;
        uint64_t ns = (uint64_t)ut_timeline_duration(timeline, (int64_t)ut_unpack(entry->time));

        if (entry->node >= work->view->node_count)
            continue;
        if (!ut_entry_is_of_samples(entry)) {
            UT_PUSH(&work->shares,
                    (struct share){ (uint32_t)work->bins.count, entry->node,
                                    ut_unpack(entry->visits), ut_scaled(ns, kept_ns, whole_ns),
                                    ut_unpack(entry->asleep_ns), ut_unpack(entry->no_core_ns),
                                    entry + 1, 0, false });
        } else if (last && last->node == entry->node &&
                   last->samples + last->sample_count == entry) {
            last->sample_count++;
            last->has_own_samples = true;
        }
    }
    UT_PUSH(&work->bins,
            (struct ut_profile_bin){ from_ns, to_ns,
                                     ut_pack(ut_scaled(ut_unpack(bin->cpu_ns), kept_ns, whole_ns)),
                                     .recording_ns = ut_pack((uint64_t)ut_timeline_duration(
                                         timeline, (int64_t)ut_unpack(bin->recording_ticks))) });
}

/* Time off the core is counted when it ends, so what a bin has too much of belongs to the one
 * before. A short bin may have no sample of a node, which then takes those of the next. */
static bool pass_on(struct work *work, bool is_backwards)
{
    struct ut_map neighbours = { 0 }; /* node + 1 -> its share in the last bin that had one */
    struct ut_map_slot *slot = NULL;

    for (size_t i = 0; i < work->shares.count; i++) {
        struct share *share = &work->shares.items[is_backwards ? work->shares.count - 1 - i : i];

        if (!(slot = ut_map_obtain(&neighbours, share->node + UINT64_C(1))))
            break;

        const struct share *neighbour = slot->pointer;

        if (neighbour && share->sample_count == 0 &&
            UT_MAX(neighbour->bin, share->bin) - UT_MIN(neighbour->bin, share->bin) <= NEAR_BINS) {
            share->samples = neighbour->samples;
            share->sample_count = neighbour->sample_count;
        }
        if (neighbour && is_backwards && neighbour->bin == share->bin + 1) {
            share->asleep_ns += ut_minus(neighbour->asleep_ns, neighbour->ns);
            share->no_core_ns +=
                ut_minus(neighbour->no_core_ns, ut_minus(neighbour->ns, neighbour->asleep_ns));
        }
        slot->pointer = share;
    }
    ut_map_free(&neighbours);
    return slot || work->shares.count == 0;
}

/* The rows of the share's bin are the last ones. */
static void add_row(struct work *work, uint32_t path, const struct share *share)
{
    struct ut_profile_bin *bin = &work->bins.items[share->bin];
    size_t place = work->rows.count - bin->row_count;

    path = ut_catalog_ordinal(work->unified->catalog, path);
    while (place < work->rows.count && work->rows.items[place].path != path)
        place++;
    if (place == work->rows.count) {
        if (share->ns + share->visits == 0 ||
            !UT_PUSH(&work->rows, (struct ut_profile_bin_row){ .path = path }))
            return;
        bin->row_count++;
    }

    struct ut_profile_bin_row *row = &work->rows.items[place];

    ut_packed_add(&row->visits, share->visits);
    ut_packed_add(&row->ns, share->ns);
    ut_packed_add(&row->asleep_ns, share->asleep_ns);
    ut_packed_add(&row->no_core_ns, share->no_core_ns);
}

static uint64_t cpu_ns_of(const struct ut_bin_entry *entry)
{
    return ut_minus(ut_unpack(entry->time), ut_unpack(entry->asleep_ns));
}

/* The frames of a node's samples share its time awake. Its time asleep goes to the frames that have
 * slept, and the rest of it stays with the node. */
static void add_rows(struct work *work, struct share share)
{
    uint64_t cpu_ns = 0, slept_ns = 0;

    share.asleep_ns = UT_MIN(share.asleep_ns, share.ns);
    share.no_core_ns = UT_MIN(share.no_core_ns, share.ns - share.asleep_ns);
    for (uint32_t i = 0; i < share.sample_count; i++) {
        cpu_ns += cpu_ns_of(&share.samples[i]);
        slept_ns += ut_unpack(share.samples[i].asleep_ns);
    }

    struct share rest = share;

    slept_ns = share.has_own_samples ? UT_MAX(slept_ns, share.asleep_ns) : slept_ns;
    for (const struct ut_bin_entry *entry = share.samples;
         entry < share.samples + share.sample_count; entry++) {
        uint32_t block = entry->kind - UT_ENTRY_OF_SAMPLES;
        uint32_t path = block < work->view->samples.count ? work->samples[block].path : 0;
        uint64_t awake_ns = ut_scaled(share.ns - share.asleep_ns, cpu_ns_of(entry), cpu_ns);
        uint64_t asleep_ns = ut_scaled(share.asleep_ns, ut_unpack(entry->asleep_ns), slept_ns);
        struct share frame = { share.bin, .ns = awake_ns + asleep_ns, .asleep_ns = asleep_ns,
                               .no_core_ns =
                                   ut_scaled(share.no_core_ns, cpu_ns_of(entry), cpu_ns) };

        if (!path)
            continue;
        add_row(work, path, &frame);
        rest.ns -= frame.ns;
        rest.asleep_ns -= frame.asleep_ns;
        rest.no_core_ns -= frame.no_core_ns;
    }
    if (rest.ns <= share.sample_count * UINT64_C(2)) /* from rounding */
        rest.ns = rest.asleep_ns = rest.no_core_ns = 0;
    /* A function that the filter excludes has its caller's path. */
    if (share.node > 0 &&
        work->paths[share.node] == work->paths[work->view->nodes.items[share.node]->parent])
        rest.visits = 0;
    add_row(work, work->paths[share.node], &rest);
}

/* The source is copied first, since a live writer may reuse its block. */
static bool put_bins(struct ut_bytes *target, struct work *work, struct ut_bins source,
                     const struct ut_kept_stretches *kept)
{
    char *joined = malloc(source.size);
    struct ut_bin_limits limits = { PARTS, UT_MOST_BIN_ENTRIES,
                                    bytes_for(work->unified->spool, work->view), kept };

    if (!joined)
        return false;
    memcpy(joined, source.bytes, source.size);
    source.bytes = joined;
    source.size = ut_bins_join(joined, source, limits);
    for (const struct ut_bin *bin; work->bins.count < MOST_BINS && (bin = ut_bins_next(&source));)
        add_bin(work, bin);

    bool is_done = !work->bins.failed && pass_on(work, true) && pass_on(work, false);

    for (size_t i = 0; is_done && i < work->shares.count; i++)
        add_rows(work, work->shares.items[i]);
    free(joined);
    if (work->rows.count > 0) {
        ut_section_put(target, UT_SECTION_BINS, work->bins.items, UT_BYTES_OF(work->bins)->size,
                       NULL, NULL);
        ut_section_put(target, UT_SECTION_BIN_ROWS, work->rows.items, UT_BYTES_OF(work->rows)->size,
                       NULL, NULL);
    }
    return is_done && !work->shares.failed && !work->rows.failed;
}

void ut_profile_encode_timeseries(struct ut_bytes *target, const struct ut_unified *unified,
                                  const struct ut_location_view *view, const uint32_t *paths,
                                  const struct ut_unified_samples *samples)
{
    struct work work = { unified, view, paths, .samples = samples };
    struct ut_bins source = newest_bins(view);
    struct ut_kept_stretches kept = { 0 };
    struct ut_spool_loop chosen;
    struct ut_loop loop;

    if (source.size == 0 || view->node_count == 0)
        return;

    bool has_loop = ut_main_loop_find(&loop, &chosen, unified, view, paths);

    if (has_loop)
        ut_kept_stretches_add(&kept, &chosen);
    target->failed |= !put_bins(target, &work, source, &kept);
    if (has_loop && work.rows.count > 0) {
        loop.about.path = ut_catalog_ordinal(unified->catalog, paths[chosen.node]);
        ut_timeseries_put_loop(target, &loop);
    }
    UT_VECTOR_FREE(&work.bins);
    UT_VECTOR_FREE(&work.shares);
    UT_VECTOR_FREE(&work.rows);
}
