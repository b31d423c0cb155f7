#include "tool/index/range/range.h"

#include "tool/cores/cores.h"
#include "tool/index/link/linking.h"
#include "tool/index/range/walk.h"

enum { ALL_BLOCKS_BYTES = 32 << 20, LARGEST_BLOCK_BYTES = 64 << 10, SMALLEST_BLOCK_BYTES = 1024 };

/* What the scan would have found of one location, had the trace been only the range. */
struct tally {
    struct ut_walk walk;
    struct ut_location_times *times;
    struct ut_time_range job; /* between MPI_Init and MPI_Finalize */
    uint64_t paused_ns;       /* in the job */
    uint64_t parallel_ns, parallel_no_core_ns;
    bool has_paused;
    struct UT_VECTOR(struct ut_index_total) totals;
    struct ut_map numbers;
};

static void count(struct tally *tally, enum ut_total_kind kind, uint32_t key, uint64_t amount)
{
    struct ut_index_total fresh = { tally->times->thread.thread, kind, .key = key };
    uint32_t number = UT_INDEX_IN(&tally->totals, &tally->numbers, UT_PAIR(kind + 1, key), fresh);

    tally->totals.items[number].count++;
    tally->totals.items[number].amount += amount;
}

static void spend(struct ut_walk *walk, struct ut_time_range time, uint64_t state)
{
    struct tally *tally = (struct tally *)walk;
    const struct ut_walk_frame *top = walk->top;
    uint64_t ns = ut_range_length(time),
             job_ns = ut_range_overlap(tally->job, time.from_ns, time.to_ns);
    bool is_in_mpi = top->is_in_mpi && !(top->role >= UT_TRACE_LOCK && top->role < UT_TRACE_MPI);

    if (state == UT_ABSENT_UNRECORDED) {
        tally->has_paused = true;
        tally->paused_ns += job_ns;
        return;
    }
    if (is_in_mpi && !(state == UT_ABSENT_ASLEEP && top->role == UT_TRACE_POLL))
        tally->times->mpi_ns += job_ns;
    tally->parallel_ns += top->parallel_depth > 0 ? ns : 0;
    if (!ut_absence_holds_up(state))
        return;
    if (state == UT_ABSENT_STALLED)
        ut_thread_times_stall(&tally->times->thread, ns, is_in_mpi);
    *(is_in_mpi ? &tally->times->no_core_in_mpi_ns : &tally->times->no_core_outside_ns) +=
        (int64_t)job_ns;
    tally->parallel_no_core_ns += top->parallel_depth > 0 && !is_in_mpi ? ns : 0;
    if (top->role >= UT_TRACE_MPI)
        count(tally, UT_WITHOUT_CORE_IN_MPI, top->path, ns);
}

static void leave(struct ut_walk *walk, uint64_t ns)
{
    struct tally *tally = (struct tally *)walk;
    const struct ut_walk_frame *top = walk->top;

    if (!top->is_parallel || (ns = ut_range_overlap(walk->range, top->entered_ns, ns)) == 0)
        return;
    count(tally, UT_IN_PARALLEL, top->path, ns);
    if (!tally->times->thread.is_worker || top->parallel_depth > 1)
        count(tally, UT_FORKED_PARALLEL, top->path, 0);
}

static void read_note(struct ut_walk *walk, const struct ut_timeline_entry *entry)
{
    struct tally *tally = (struct tally *)walk;

    if (entry->type != UT_TIMELINE_NOTE)
        return;
    if (entry->note == UT_NOTE_MESSAGE && ut_range_has(walk->range, entry->ns)) {
        count(tally, UT_SENT_TO_RANK, entry->id, entry->amount);
        count(tally, UT_SENT_IN_SIZE, ut_size_class_of(entry->amount), entry->amount);
    } else if (entry->note == UT_NOTE_SPINNING) {
        tally->times->mpi_ns +=
            ut_range_overlap(tally->job, ut_minus(entry->ns, entry->amount), entry->ns);
    } else if (entry->note == UT_NOTE_WITHOUT_PARTNERS && entry->ns > walk->range.from_ns) {
        count(tally, UT_WITHOUT_PARTNERS, entry->id,
              ut_walk_overlap(walk, entry->ns, entry->amount));
    }
}

static void tally_location(void *tallies, UT_UNUSED uint32_t worker, size_t location)
{
    struct tally *tally = &((struct tally *)tallies)[location];

    ut_walk_run(&tally->walk);
    tally->times->has_events &= tally->walk.end_ns > tally->walk.range.from_ns;
    ut_map_free(&tally->numbers);
}

static struct ut_location_times clipped_times(const struct ut_location_times *whole,
                                              struct ut_time_range range)
{
    const struct ut_thread_times *thread = &whole->thread;

    return (struct ut_location_times){
        { thread->rank, thread->process, thread->thread, thread->kind, thread->is_worker,
          .first_ns = ut_range_clamp(range, thread->first_ns) },
        .has_events = whole->has_events && thread->first_ns < range.to_ns,
        .has_finalized = whole->has_finalized && whole->ended_ns < range.to_ns,
        .began_ns = ut_range_clamp(range, whole->began_ns),
        .ended_ns = ut_range_clamp(range, whole->ended_ns),
    };
}

static struct tally *tally_all(struct ut_index *index, struct ut_time_range range)
{
    const struct ut_index *whole = index->whole;
    struct tally *tallies = UT_NEW(struct tally, whole->contents.locations.count);

    UT_FOR_EACH(location, whole->contents.locations)
        *UT_APPEND(&index->contents.locations) = *location;
    UT_FOR_EACH(location, index->contents.locations) {
        struct ut_location_times *times = &location->times;

        *times = clipped_times(times, range);
        location->process =
            (struct ut_process_times){ .most_members = location->process.most_members };
        tallies[location->index] =
            (struct tally){ { whole, location->index, ut_range_of_events(whole, range), spend,
                              .leave = leave, .read = read_note },
                            times,
                            .job = { times->began_ns, times->ended_ns } };
    }
    ut_share_out(index->contents.locations.count, tally_location, tallies);
    return tallies;
}

/* The graph has added the waiting for threads by now. */
static void add_to_process(struct ut_index *index, const struct tally *tally)
{
    const struct ut_location_times *times = tally->times;
    struct ut_process_times *process =
        &index->contents.locations.items[tally->walk.location - times->thread.thread].process;
    uint64_t lost_ns =
        times->mpi_ns + times->thread_waiting_ns +
        ut_minus(tally->parallel_no_core_ns, times->thread.thread_waiting_no_core_ns);

    process->has_paused |= tally->has_paused;
    process->paused_ns = UT_MAX(process->paused_ns, tally->paused_ns);
    index->contents.facts.has_pauses |= tally->has_paused;
    if (times->thread.kind == UT_LOCATION_MAIN)
        return;
    process->working_ns += tally->parallel_ns;
    process->workers_useful_ns += ut_minus(tally->parallel_ns, lost_ns);
}

/* A process's first location has the totals of all its threads. The other columns stay empty. */
static void store_location(struct ut_index_contents *contents, struct ut_index_location *location,
                           struct ut_column_writer *steps, const struct tally *tallies)
{
    const struct tally *own = &tallies[location->index], *end = tallies + contents->locations.count;
    struct ut_column_writer columns[UT_COLUMNS] = { [UT_STEPS_COLUMN] = *steps };

    ut_column_writer_open(&columns[UT_TOTALS_COLUMN], steps->shard, LARGEST_BLOCK_BYTES);
    for (uint32_t thread = 0; own < end && own->times->thread.thread == thread; own++, thread++)
        ut_column_put(&columns[UT_TOTALS_COLUMN], own->totals.items,
                      own->totals.count * UT_ITEM_SIZE(own->totals));
    location->shard = 0;
    for (int column = 0; column < UT_COLUMNS; column++) {
        location->extents[column] = contents->extents.count;
        ut_column_writer_close(&columns[column], &contents->extents);
    }
    location->extents[UT_COLUMNS] = contents->extents.count;
}

static void start(struct ut_index *index, struct ut_index *whole, const struct ut_profile *profile,
                  struct ut_time_range range)
{
    struct ut_index_facts *facts = &index->contents.facts;

    index->whole = whole;
    index->profile = profile;
    index->is_open = index->is_loaded = true;
    index->is_of_running_job = whole->is_of_running_job;
    index->trace = whole->trace;
    index->contents.paths = whole->contents.paths;
    index->cache = whole->cache;
    index->cache.place = UT_IN_PROCESS;
    index->cache.stamp += ut_key_of(range.from_ns, range.to_ns);
    *index->cache.directory = '\0';
    *facts = whole->contents.facts;
    facts->has_cuts &= facts->cut_ns == UINT64_MAX;
    facts->cut_ns = UINT64_MAX;
    facts->gap = (struct ut_time_range){ 0 };
    facts->has_pauses = false;
}

/* Returns 0, or why a file could not be written. */
static int store(struct ut_index *index, const struct tally *tallies, struct ut_time_range range)
{
    size_t count = index->contents.locations.count;
    struct ut_column_writer *steps = UT_NEW(struct ut_column_writer, count);
    struct ut_large_file file;
    struct ut_shard_writer shard = { .file = &file };
    struct ut_graph graph;

    ut_large_file_start(&file, ut_cache_create_temporary(&index->cache));
    if (!file.error)
        *UT_APPEND(&index->shards) = file.fd;
    for (size_t i = 0; i < count; i++)
        ut_column_writer_open(
            &steps[i], &shard,
            UT_MAX(UT_MIN(ALL_BLOCKS_BYTES / count, LARGEST_BLOCK_BYTES), SMALLEST_BLOCK_BYTES));
    ut_graph_open(&graph, index);
    ut_graph_clip(&graph, index, steps, ut_linking_begin(index->whole), range);
    if (!graph.file.error)
        ut_graph_store(&graph, index);
    ut_graph_close(&graph);
    UT_FOR_EACH(location, index->contents.locations)
        store_location(&index->contents, location, &steps[location->index], tallies);
    ut_shard_writer_close(&shard);
    free(steps);
    return file.error ? file.error : graph.file.error;
}

const char *ut_index_of_range(struct ut_index *index, struct ut_index *whole,
                              const struct ut_profile *profile, struct ut_time_range range)
{
    const char *problem = NULL;
    int error;

    while (!problem && (ut_linking_begin(whole), error = ut_linking_end(whole))) {
        ut_linking_free(whole);
        problem = ut_index_move_on(whole) ? ut_index_load(whole) : ut_index_lacks_room(error);
    }
    if (problem)
        return problem;
    start(index, whole, profile, range);

    struct tally *tallies = tally_all(index, range);

    error = store(index, tallies, range);
    for (size_t i = 0; i < index->contents.locations.count; i++) {
        add_to_process(index, &tallies[i]);
        UT_VECTOR_FREE(&tallies[i].totals);
    }
    free(tallies);
    return error ? ut_index_lacks_room(error) : NULL;
}
