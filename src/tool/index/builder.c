#include "tool/index/builder.h"

#include "tool/cores/cores.h"
#include "tool/index/progress.h"
#include "tool/index/scan/scan.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* The first rank keeps a descriptor for the shard of each rank that scans. */
enum { MOST_SHARDS = 128, SPARE_DESCRIPTORS = 32 };

/* For the chunks that OTF2's event readers hold, over all threads. */
enum { CHUNKS_BYTES = 256 << 20 };

/* One view of the trace serves a batch of processes, which is a part of those that are left. */
enum { LARGEST_BATCH = 64, BATCHES_PER_THREAD = 4 };

enum { PROGRESS_OF_PROCESS = 1000 };

/* What the first rank tells the others. */
struct order {
    uint64_t has_work, has_roots, has_flaws;
    uint64_t location_count, zero_ticks, cut_ns, gap_rule;
    struct ut_cache cache;
};

/* The scan of one rank. */
struct job {
    const struct ut_trace *trace;
    const struct ut_cache *cache;
    struct ut_scan_plan plan;
    struct ut_large_file shard;
    struct ut_ids starts; /* the first location of each of its processes, and then their end */
    uint32_t threads;
    uint32_t most_open; /* locations in each thread */
    bool shows_progress;
    _Atomic int spare_cores;
    _Atomic uint32_t next;
    _Atomic uint64_t progress;
};

struct scanner {
    struct ut_scan scan;
    struct job *job;
    uint64_t progress; /* of its current process */
    struct ut_index_contents found;
};

static const struct ut_worker_link *ranks;

static void advance(struct ut_scan *scan, double part)
{
    struct scanner *scanner = (struct scanner *)scan;
    struct job *job = scanner->job;
    uint64_t more = (uint64_t)(part * PROGRESS_OF_PROCESS) - scanner->progress;
    uint64_t done = atomic_fetch_add(&job->progress, more) + more;

    scanner->progress += more;
    if (job->shows_progress)
        ut_progress_show(UT_PROGRESS_OF_SCAN * (double)done / PROGRESS_OF_PROCESS /
                         (double)(job->starts.count - 1));
}

static void scan_process(struct scanner *scanner, uint32_t first, uint32_t count)
{
    ut_scan_process(&scanner->scan, first, count, count <= scanner->job->most_open);
    advance(&scanner->scan, 1);
    scanner->progress = 0;
}

/* Batches shrink, so that the threads end together. Gives its first process, and sets its end. */
static uint32_t take_batch(struct job *job, uint32_t *end)
{
    uint32_t count = (uint32_t)job->starts.count - 1;
    size_t left = ut_minus(count, job->next);
    uint32_t size = UT_MIN(1 + left / BATCHES_PER_THREAD / job->threads, LARGEST_BATCH);
    uint32_t first = atomic_fetch_add(&job->next, size);

    *end = UT_MIN(first + size, count);
    return first;
}

static void *scan_batches(void *item)
{
    struct scanner *scanner = item;
    struct job *job = scanner->job;
    struct ut_index_facts *facts = &scanner->found.facts;
    const uint32_t *starts = job->starts.items;
    struct ut_shard_writer shard = { .file = &job->shard };
    struct ut_trace view;

    ut_index_contents_start(&scanner->found);
    scanner->scan = (struct ut_scan){ job->plan,       &view,   &shard,
                                      &scanner->found, advance, .spare_cores = &job->spare_cores };
    for (uint32_t first, end; !job->shard.error && (first = take_batch(job, &end)) < end;) {
        ut_trace_view_open(&view, job->trace, starts[first], starts[end] - starts[first]);
        for (uint32_t i = first; i < end; i++)
            scan_process(scanner, starts[i], starts[i + 1] - starts[i]);
        for (int fault = 0; fault < UT_FAULTS; fault++)
            facts->faults[fault] += view.faults[fault];
        facts->ends_early |= view.ends_early;
        ut_trace_view_close(&view);
    }
    job->spare_cores++;
    ut_shard_writer_close(&shard);
    ut_scan_free(&scanner->scan);
    return NULL;
}

static void choose_processes(struct job *job, uint32_t shard, uint32_t shards)
{
    const struct ut_trace *trace = job->trace;
    uint64_t count = ut_trace_process_count(trace), number = 0;

    for (uint32_t i = 0; i <= trace->locations.count; i++) {
        if (i < trace->locations.count && trace->locations.items[i].thread > 0)
            continue;
        if (number >= count * shard / shards && number <= count * (shard + 1) / shards)
            *UT_APPEND(&job->starts) = i;
        number++;
    }
}

static void share_resources(struct job *job)
{
    struct rlimit limit = { 0 };
    uint32_t processes = (uint32_t)job->starts.count - 1;

    getrlimit(RLIMIT_NOFILE, &limit);

    /* Beside its locations, a thread has a file of definitions, or one that it opens for a moment.
     */
    uint64_t descriptors = ut_minus(limit.rlim_cur, SPARE_DESCRIPTORS);
    uint64_t chunks = CHUNKS_BYTES / UT_MAX(2 * job->trace->event_chunk_bytes, 1);
    uint64_t open = UT_MIN(descriptors / 3, job->trace->prefers_otf2_reader ? chunks : UINT32_MAX);

    job->threads = (uint32_t)UT_MAX(UT_MIN(UT_MIN(ut_core_count(), processes), open), 1);
    job->spare_cores = (int)(ut_core_count() - job->threads);
    job->most_open = (uint32_t)UT_MAX(open / job->threads, 1);
}

/* Gives the shard's descriptor, or -1 with errno set. */
static int scan_share(struct job *job, uint32_t shard, uint32_t shards,
                      struct ut_index_contents *found)
{
    char name[32];

    ut_index_contents_start(found);
    ut_large_file_start(&job->shard, ut_cache_create(job->cache, ut_shard_name(name, shard)));
    if (job->shard.error)
        return -1;
    choose_processes(job, shard, shards);
    share_resources(job);

    uint32_t threads = job->threads;
    struct scanner *scanners = UT_NEW(struct scanner, threads);

    for (uint32_t i = 0; i < threads; i++)
        scanners[i].job = job;
    ut_run_side_by_side(scan_batches, scanners, threads, sizeof *scanners);
    for (uint32_t i = 0; i < threads; i++)
        ut_index_contents_take(found, &scanners[i].found);
    free(scanners);
    UT_VECTOR_FREE(&job->starts);
    *UT_APPEND(&found->seals) = ut_cache_seal(job->shard.fd);
    if (!job->shard.error)
        return job->shard.fd;
    close(job->shard.fd);
    errno = job->shard.error;
    return -1;
}

/* The others give zeros, so the largest of each word is the first rank's. */
static void broadcast(void *data, size_t size)
{
    size_t count = UT_ROUND_UP(size, sizeof(uint64_t)) / sizeof(uint64_t);
    uint64_t *words = UT_NEW(uint64_t, count);

    if (ranks->worker == 0)
        memcpy(words, data, size);
    ranks->maximum(words, count);
    memcpy(data, words, size);
    free(words);
}

/* On the other ranks, for a list by location that the first one broadcasts. */
static uint32_t *receive_list(const struct order *order)
{
    uint32_t *list = UT_NEW(uint32_t, order->location_count);

    broadcast(list, order->location_count * sizeof *list);
    return list;
}

static const char *part_name(char name[32], uint32_t shard)
{
    snprintf(name, 32, "part-%u", shard);
    return name;
}

static uint32_t count_shards(const struct ut_trace *trace)
{
    return UT_MIN(UT_MIN(ranks->workers, MOST_SHARDS), ut_trace_process_count(trace));
}

static void carry_out(const struct order *order, const uint32_t *roots, const uint32_t *flaws)
{
    static struct ut_trace trace;
    static struct ut_index_contents found;
    struct job job = { &trace, &order->cache,
                       .plan = { order->zero_ticks, order->cut_ns, roots, flaws,
                                 order->gap_rule } };
    struct ut_bytes bytes = { 0 };
    char name[32];
    int fd;

    if (ranks->worker < MOST_SHARDS && !ut_trace_open(&trace, order->cache.anchor) &&
        trace.locations.count == order->location_count && ranks->worker < count_shards(&trace) &&
        (fd = scan_share(&job, ranks->worker, count_shards(&trace), &found)) >= 0) {
        close(fd);
        ut_index_contents_store(&found, &bytes);
        ut_cache_save(&order->cache, part_name(name, ranks->worker), &bytes);
    }
    ut_bytes_free(&bytes);
    ut_index_contents_free(&found);
    ut_trace_close(&trace);
}

static void wait_for_ranks(void)
{
    uint64_t nothing = 0;

    ranks->maximum(&nothing, 1);
}

void ut_index_share_with_ranks(const struct ut_worker_link *link)
{
    static struct order order;

    ranks = link;
    while (ranks->worker > 0) {
        broadcast(&order, sizeof order);
        if (!order.has_work) {
            ranks->end();
            return;
        }

        uint32_t *roots = order.has_roots ? receive_list(&order) : NULL;
        uint32_t *flaws = order.has_flaws ? receive_list(&order) : NULL;

        carry_out(&order, roots, flaws);
        free(roots);
        free(flaws);
        wait_for_ranks();
    }
}

void ut_index_release_ranks(void)
{
    static struct order none;

    if (ranks) {
        broadcast(&none, sizeof none);
        ranks->end();
    }
    ranks = NULL;
}

static void give_order(const struct ut_index *index, struct ut_scan_plan plan)
{
    static struct order order;

    order = (struct order){ true,
                            plan.roots != NULL,
                            plan.flaws != NULL,
                            index->trace.locations.count,
                            plan.zero_ticks,
                            plan.cut_ns,
                            plan.gap_rule,
                            index->cache };
    broadcast(&order, sizeof order);
    if (plan.roots)
        broadcast((void *)plan.roots, order.location_count * sizeof *plan.roots);
    if (plan.flaws)
        broadcast((void *)plan.flaws, order.location_count * sizeof *plan.flaws);
}

/* Gives the descriptor of another rank's shard, or -1 if that rank has not made one here. */
static int load_share(const struct ut_cache *cache, uint32_t shard, struct ut_index_contents *found)
{
    struct ut_bytes bytes = { 0 };
    char name[32];

    if (!ut_cache_load(cache, part_name(name, shard), &bytes))
        return -1;
    ut_index_contents_load(found, &bytes);
    ut_bytes_free(&bytes);

    int fd = ut_cache_reopen(cache, ut_shard_name(name, shard), found->seals.items[0]);

    if (fd < 0)
        ut_index_contents_free(found);
    return fd;
}

static int by_index(const void *one, const void *other)
{
    const struct ut_index_location *a = one, *b = other;

    return UT_COMPARE(a->index, b->index);
}

static void drop_scan(struct ut_index *index)
{
    while (index->shards.count > 0)
        close(index->shards.items[--index->shards.count]);
    ut_index_contents_free(&index->contents);
    ut_index_contents_start(&index->contents);
    ut_cache_clear(&index->cache);
}

/* The first rank does the share of any other that cannot reach the trace or the index. */
static int scan_all(struct ut_index *index, struct ut_scan_plan plan)
{
    static struct ut_index_contents found;
    uint32_t shards = ranks && *index->cache.directory ? count_shards(&index->trace) : 1;
    int error = 0;

    drop_scan(index);
    if (shards > 1)
        give_order(index, plan);
    for (uint32_t shard = 0; shard < shards && !error; shard++) {
        struct job job = { &index->trace, &index->cache, plan, .shows_progress = true };
        int fd = shard > 0 ? load_share(&index->cache, shard, &found) : -1;

        if (fd < 0 && (fd = scan_share(&job, shard, shards, &found)) < 0)
            error = errno;
        else
            *UT_APPEND(&index->shards) = fd;
        ut_index_contents_take(&index->contents, &found);
        if (shard == 0 && shards > 1)
            wait_for_ranks();
    }
    UT_VECTOR_SORT(&index->contents.locations, by_index);
    return error;
}

/* NULL if the scan has found none. */
static uint32_t *list_flaws(const struct ut_index *index)
{
    uint32_t *flaws = NULL;

    UT_FOR_EACH(location, index->contents.locations) {
        if (location->flaw == UT_FILE_SOUND)
            continue;
        if (!flaws)
            flaws = UT_NEW(uint32_t, index->trace.locations.count);
        flaws[location->index] = location->flaw;
    }
    return flaws;
}

static enum ut_gap_rule gap_rule_of(const struct ut_profile *profile)
{
    uint32_t gaps = 0;

    if (!profile)
        return UT_GAP_AFTER_LEAVE;
    UT_FOR_EACH(ending, profile->endings)
        gaps |= ending->gaps;
    UT_FOR_EACH(child, profile->children)
        gaps |= child->stored.gaps;
    return !(gaps & UT_GAP_OVERWRITTEN) ? UT_NO_GAP
           : gaps & UT_GAP_PAUSED       ? UT_GAP_AFTER_LEAVE
                                        : UT_GAP_OUTSIDE_REGIONS;
}

/* Without a profile that tells of it, a gap is a time that all ranks lack. It interrupts a region,
 * or the archive says that it lacks messages. */
static bool is_only_pause(const struct ut_index *index)
{
    const struct ut_index_facts *facts = &index->contents.facts;

    if (index->profile || ut_range_length(facts->gap) == 0)
        return false;
    UT_FOR_EACH(location, index->contents.locations) {
        const struct ut_location_times *times = &location->times;

        if (ut_is_main_of_rank(&times->thread) && times->gap.from_ns != facts->gap.from_ns &&
            ut_range_overlap(facts->gap, times->thread.first_ns, times->ended_ns) > 0)
            return true;
    }
    return !facts->resumes_region && !index->trace.lacks_messages;
}

/* A flaw of a file shows only when its events have been used. An event before the archive's stated
 * start, or a cut, changes the times of all locations. */
int ut_index_build(struct ut_index *index, const uint32_t *roots)
{
    struct ut_scan_plan plan = { index->trace.first_ticks, UINT64_MAX, roots, NULL,
                                 gap_rule_of(index->profile) };
    int error = scan_all(index, plan);
    uint32_t *flaws = error ? NULL : list_flaws(index);

    if ((plan.flaws = flaws))
        error = scan_all(index, plan);
    if (!error && ut_index_zero_ticks(index) < plan.zero_ticks) {
        plan.zero_ticks = ut_index_zero_ticks(index);
        error = scan_all(index, plan);
    }
    if (!error && is_only_pause(index)) {
        plan.gap_rule = UT_NO_GAP;
        error = scan_all(index, plan);
    }
    if (!error && (plan.cut_ns = index->contents.facts.cut_ns) < UINT64_MAX)
        error = scan_all(index, plan);
    free(flaws);
    return error;
}
