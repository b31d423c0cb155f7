#include "tool/status/job_state.h"

#include "base/text.h"
#include "profile/reader.h"
#include "results/recover/liveness.h"
#include "results/recover/recovered_spool.h"
#include "results/recover/virtual_ranks.h"

struct work {
    struct ut_job_state *job;
    const struct ut_spool_files *spool_files;
    bool has_spools, is_unified, is_locked;
};

static bool sends_ahead(const struct ut_spool_reader *spool)
{
    static const char *const calls[] = { "MPI_Isend", "MPI_Issend", "MPI_Ibsend",   "MPI_Irsend",
                                         "MPI_Bsend", "MPI_Start",  "MPI_Ineighbor" };

    UT_FOR_EACH(location, spool->locations) {
        for (uint32_t k = 0; k < location->node_count; k++) {
            const char *name = spool->definitions.items[location->nodes.items[k]->region].bytes;

            for (size_t call = 0; call < UT_COUNT_OF(calls); call++) {
                if (ut_starts_with(name, calls[call]))
                    return true;
            }
        }
    }
    return false;
}

static void note_rank(const struct work *work, uint32_t number,
                      const struct ut_recovered_spool *recovered,
                      const struct ut_timeline *timeline)
{
    struct ut_job_state *job = work->job;
    const struct ut_spool_checkpoint *checkpoint = recovered->spool.checkpoint;
    struct ut_rank_status *rank = &job->ranks[number];
    uint64_t now = ut_time_of_day_ns();

    if (recovered->is_missing)
        return;

    /* Checkpoints stop on a full disk, in a suspended job, and while the results are written. */
    bool is_running =
        recovered->is_running ||
        (work->is_locked && checkpoint && !ut_is_this_machine(&recovered->spool.header->identity));

    rank->state = !is_running              ? UT_RANK_ENDED
                  : recovered->had_stopped ? UT_RANK_STOPPED
                                           : UT_RANK_RUNNING;
    rank->pid = recovered->spool.header->identity.pid;
    memcpy(rank->host, recovered->spool.header->identity.host, sizeof rank->host);
    if (checkpoint)
        rank->age_ns = now - UT_MIN(now - 1, checkpoint->reading.real_ns);
    rank->seen_ns = ut_timeline_ns(timeline, timeline->end_ticks);
    rank->sends_ahead = sends_ahead(&recovered->spool);
    job->is_running |= is_running;
}

/* Until the root's catalog is at hand, paths and communicators are ordinals plus 1. */
static void note_threads(struct ut_job_state *job, uint32_t rank, const struct ut_unified *unified)
{
    const struct ut_spool_reader *spool = unified->spool;
    const uint32_t *paths = unified->paths.items;
    bool is_midway = spool->header->gaps & UT_GAP_UNFINISHED;

    for (uint32_t i = 0; paths && is_midway && i < spool->locations.count; i++) {
        const struct ut_location_view *location = &spool->locations.items[i];
        struct ut_thread_status thread = { .rank = rank,
                                           .process = unified->number,
                                           .pid = spool->header->identity.pid,
                                           .thread = i,
                                           .uses_mpi = location->waiting && unified->number == 0 };

        if (ut_current_call_find(&thread.place, unified, location, paths)) {
            thread.place.path = ut_catalog_ordinal(unified->catalog, thread.place.path) + 1;
            for (uint32_t k = 0; k < UT_MAX_WAITS; k++)
                thread.place.waits[k].comm =
                    ut_catalog_ordinal(unified->catalog, thread.place.waits[k].comm) + 1;
            UT_PUSH(&job->threads, thread);
        }
        paths += location->node_count;
    }
    for (size_t i = 0; unified->number == 0 && i < spool->tallies.count; i++) {
        const struct ut_spool_tally *tally = spool->tallies.items[i];
        uint64_t key =
            tally->count ? UT_PAIR(ut_unified_ordinal(unified, tally->comm) + 1, rank) : 0;

        if (key)
            ut_map_slot(&job->tallies, key)->number = tally->count;
    }
}

/* A descendant that has lived until its rank's last heartbeats was killed with it. */
static bool is_worth_showing(const struct ut_unified *descendant, const struct ut_unified *rank,
                             bool rank_runs)
{
    const uint64_t two_heartbeats_ns = 2000000000;

    return descendant->is_running ||
           (!rank_runs && ut_timeline_ns(&descendant->timeline, descendant->timeline.end_ticks) +
                                  two_heartbeats_ns >
                              ut_timeline_ns(&rank->timeline, rank->timeline.end_ticks));
}

static void note_processes(const struct work *work, uint32_t number,
                           const struct ut_recovered_spool *recovered,
                           const struct ut_unified_rank *rank)
{
    const struct ut_unified *own = rank->processes.items;

    note_rank(work, number, recovered, &own->timeline);
    work->job->descendants += rank->processes.count - 1;
    UT_FOR_EACH(unified, rank->processes) {
        if (unified == own || is_worth_showing(unified, own, recovered->is_running))
            note_threads(work->job, number, unified);
        work->job->is_running |= unified->is_running;
    }
}

static void look_at_rank(struct ut_transport *transport, void *context)
{
    struct work *work = context;
    struct ut_job_state *job = work->job;
    struct ut_unified_rank unified = { 0 };
    struct ut_recovered_spool recovered;
    uint64_t before = ut_time_of_day_ns();

    /* The clock is read after the file, and this process may have been held up in between. */
    ut_recovered_open(&recovered, work->spool_files, transport->rank, false);
    if (recovered.is_running && !recovered.spool.checkpoint)
        job->ranks[transport->rank].lag_ns = ut_time_of_day_ns() - before;
    work->has_spools = ut_recovered_choose_root(&recovered, transport);
    if (work->has_spools && ut_unify(&unified, transport, recovered.spools)) {
        note_processes(work, transport->rank, &recovered, &unified);
        if (ut_tree_is_root(transport)) {
            work->is_unified = true;
            job->elapsed_ns = unified.processes.items->timeline.job_length_ns;
            job->catalog = unified.catalog;
            unified.catalog = (struct ut_catalog){ 0 };
        }
    }
    ut_unified_free(&unified);
    ut_recovered_close(&recovered);
}

static int by_rank(const void *one, const void *other)
{
    const struct ut_thread_status *a = one, *b = other;

    return UT_COMPARE_LOCATIONS(a, b);
}

/* Ranks are read one after another, and some from checkpoints. */
static void find_lags(struct ut_job_state *job)
{
    enum ut_rank_liveness usual = job->is_running ? UT_RANK_RUNNING : UT_RANK_ENDED;
    uint64_t earliest = UINT64_MAX;

    for (uint32_t i = 0; i < job->rank_count; i++) {
        const struct ut_rank_status *rank = &job->ranks[i];

        /* One that is known to have ended stays as it was. */
        if (rank->state == usual && (job->is_running || rank->age_ns > 0))
            earliest = UT_MIN(earliest, rank->seen_ns - UT_MIN(rank->seen_ns, rank->lag_ns));
    }
    for (uint32_t i = 0; i < job->rank_count; i++)
        job->ranks[i].lag_ns = job->ranks[i].seen_ns - UT_MIN(job->ranks[i].seen_ns, earliest);
}

static bool resolve_ids(struct ut_job_state *job)
{
    struct ut_ids paths = { 0 }, comms = { 0 };

    UT_PUSH(&paths, 0);
    UT_PUSH(&comms, 0);
    ut_catalog_list(&job->catalog, UT_KIND_PATH, &paths);
    ut_catalog_list(&job->catalog, UT_KIND_COMM, &comms);

    bool has_room = !paths.failed && !comms.failed && !job->threads.failed;

    UT_VECTOR_SORT(&job->threads, by_rank);
    for (uint32_t i = job->threads.count; has_room && i-- > 0;) {
        struct ut_thread_status *thread = &job->threads.items[i];

        job->ranks[thread->rank].first_thread = i;
        job->ranks[thread->rank].thread_count += thread->process == 0;
        thread->place.path = paths.items[thread->place.path];
        for (uint32_t k = 0; k < UT_MAX_WAITS; k++)
            thread->place.waits[k].comm = comms.items[thread->place.waits[k].comm];
    }
    find_lags(job);
    UT_VECTOR_FREE(&paths);
    UT_VECTOR_FREE(&comms);
    return has_room;
}

const char *ut_job_state_read(struct ut_job_state *job, const struct ut_spool_files *spool_files)
{
    struct work work = { .job = job,
                         .spool_files = spool_files,
                         .has_spools = true,
                         .is_locked = !spool_files->is_unclaimed &&
                                      ut_directory_is_live(spool_files->directory) };

    *job = (struct ut_job_state){ .rank_count = spool_files->marker.ranks };
    job->ranks = calloc(job->rank_count, sizeof *job->ranks);
    if (job->ranks &&
        ut_virtual_ranks_run((struct ut_virtual_ranks){ .size = job->rank_count }, look_at_rank,
                             &work) &&
        work.is_unified && resolve_ids(job))
        return NULL;
    return work.has_spools ? "the spools cannot be read, since memory ran out or one is damaged"
                           : "the job has no spool that can be read here, or none yet";
}

void ut_job_state_free(struct ut_job_state *job)
{
    ut_catalog_free(&job->catalog);
    UT_VECTOR_FREE(&job->threads);
    ut_map_free(&job->tallies);
    free(job->ranks);
}
