#include "tool/status/collectives.h"

#include "base/text.h"

static uint64_t key_of(const struct ut_spool_wait *wait)
{
    return UT_PAIR(wait->comm, wait->kind == UT_WAIT_FINALIZE ? 0 : wait->tag);
}

void ut_list_members(const struct ut_job_state *job, uint32_t comm, struct ut_ids *members)
{
    const struct ut_definition_key *key = ut_catalog_key(&job->catalog, comm);

    for (int side = 0; side < 2; side++) {
        uint32_t group = side == 0 ? key->comm.group : key->comm.other_group;
        struct ut_cursor runs = { group ? ut_catalog_bytes(&job->catalog, group) : "",
                                  group ? ut_catalog_entry(&job->catalog, group)->size : 0, false };

        while (runs.left > 0) {
            struct ut_rank_run run;

            ut_cursor_copy(&runs, &run, sizeof run);
            for (int64_t i = 0; i < run.count && members->count < job->rank_count; i++)
                UT_PUSH(members, (uint32_t)(run.first + i * run.stride) % job->rank_count);
        }
    }
    UT_VECTOR_SORT(members, ut_ascending);
}

static bool has_come(const struct ut_job_state *job, uint32_t rank,
                     const struct ut_spool_wait *wait)
{
    const struct ut_rank_status *known = &job->ranks[rank];
    const struct ut_map_slot *tally = ut_map_find(
        &job->tallies, UT_PAIR(ut_catalog_ordinal(&job->catalog, wait->comm) + 1, rank));

    if (wait->kind == UT_WAIT_COLLECTIVE)
        return (int32_t)((uint32_t)(tally ? tally->number : 0) - (uint32_t)wait->tag) >= 0;
    for (uint32_t i = 0; i < known->thread_count; i++) {
        if (job->threads.items[known->first_thread + i].place.waits[0].kind == UT_WAIT_FINALIZE)
            return true;
    }
    return known->state == UT_RANK_STOPPED;
}

static void add_collective(struct ut_awaited_collectives *collectives,
                           const struct ut_job_state *job, const struct ut_thread_status *thread,
                           const struct ut_spool_wait *wait)
{
    uint32_t role = thread->place.role;
    struct ut_awaited_collective collective = { .comm = wait->comm,
                                                .path = thread->place.path,
                                                .needs_all = wait->kind == UT_WAIT_FINALIZE ||
                                                             role == UT_ROLE_BARRIER ||
                                                             role == UT_ROLE_COLL_ALL2ALL };
    struct ut_ids members = { 0 };

    ut_list_members(job, wait->comm, &members);
    for (size_t i = 0; i < members.count; i++) {
        uint32_t rank = members.items[i];

        if (job->ranks[rank].state != UT_RANK_UNKNOWN && !has_come(job, rank, wait))
            UT_PUSH(&collective.missing, rank);
    }
    *UT_APPEND(&collectives->list) = collective;
    UT_VECTOR_FREE(&members);
}

static bool is_request(const struct ut_job_state *job, uint32_t path)
{
    return ut_starts_with(ut_job_state_call(job, path), "MPI_Wait");
}

void ut_awaited_join(struct ut_awaited_collectives *collectives, const struct ut_job_state *job,
                     const struct ut_thread_status *thread, const struct ut_spool_wait *wait)
{
    struct ut_map_slot *slot = ut_map_slot(&collectives->places, key_of(wait));

    if (slot->number == 0) {
        add_collective(collectives, job, thread, wait);
        slot->number = collectives->list.count;
    }

    struct ut_awaited_collective *collective = &collectives->list.items[slot->number - 1];
    uint32_t group = ut_catalog_key(&job->catalog, wait->comm)->comm.group;
    bool is_alone = group == 0 || ut_catalog_entry(&job->catalog, group)->size == 0;

    *UT_APPEND(&collective->waiting) = thread->rank;
    if (!is_alone && !is_request(job, collective->path) && !is_request(job, thread->place.path) &&
        ut_catalog_key(&job->catalog, collective->path)->path.region !=
            ut_catalog_key(&job->catalog, thread->place.path)->path.region)
        collective->other_path = thread->place.path;
}

const struct ut_awaited_collective *
ut_awaited_find(const struct ut_awaited_collectives *collectives, const struct ut_spool_wait *wait)
{
    return &collectives->list.items[ut_map_find(&collectives->places, key_of(wait))->number - 1];
}

void ut_awaited_free(struct ut_awaited_collectives *collectives)
{
    for (size_t i = 0; i < collectives->list.count; i++) {
        UT_VECTOR_FREE(&collectives->list.items[i].waiting);
        UT_VECTOR_FREE(&collectives->list.items[i].missing);
    }
    UT_VECTOR_FREE(&collectives->list);
    ut_map_free(&collectives->places);
}
