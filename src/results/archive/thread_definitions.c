/* The groups and communicators of threads: all of each process, and OpenMP's teams. */
#include "results/archive/definition_writer.h"

static uint32_t thread_count(const struct pen *pen, uint32_t rank)
{
    return rank < pen->ranks ? pen->roster->processes.items[rank].thread_count : 0;
}

static OTF2_GroupRef first_of_teams(const struct pen *pen, OTF2_GroupRef first)
{
    return first + (pen->roster->has_threads ? 1 + pen->ranks : 0);
}

static void write_all_threads(struct pen *pen, OTF2_GroupRef group, OTF2_Paradigm paradigm)
{
    for (uint32_t rank = 0; rank < pen->ranks; rank++) {
        for (uint32_t i = 0; i < thread_count(pen, rank); i++)
            UT_PUSH(&pen->members, ut_location_id(rank, i));
    }
    write_group(pen, group, OTF2_GROUP_TYPE_COMM_LOCATIONS, paradigm);
}

/* A rank that could not write its events has only one thread left. */
static void write_teams(struct pen *pen, OTF2_GroupRef group, const uint64_t *first_threads)
{
    write_all_threads(pen, group++, OTF2_PARADIGM_OPENMP);
    EACH(id, UT_KIND_TEAM) {
        const struct ut_entry *team = ut_catalog_entry(pen->catalog, id);
        struct ut_cursor threads = { ut_catalog_bytes(pen->catalog, id), team->size, false };

        while (threads.left >= sizeof(uint32_t)) {
            uint32_t thread = ut_cursor_u32(&threads), rank = team->key.team.rank;

            if (thread < thread_count(pen, rank))
                UT_PUSH(&pen->members, first_threads[rank] + thread);
        }
        write_group(pen, group + team->ordinal, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_OPENMP);
    }
}

void ut_write_thread_groups(struct pen *pen, OTF2_GroupRef first)
{
    struct UT_VECTOR(uint64_t) first_threads = { 0 };
    uint64_t index = 0;

    if (pen->roster->has_threads)
        write_all_threads(pen, first, OTF2_PARADIGM_PTHREAD);
    for (uint32_t rank = 0; rank < pen->ranks; index += thread_count(pen, rank++)) {
        UT_PUSH(&first_threads, index);
        if (!pen->roster->has_threads)
            continue;
        for (uint32_t i = 0; i < thread_count(pen, rank); i++)
            UT_PUSH(&pen->members, index + i);
        write_group(pen, first + 1 + rank, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_PTHREAD);
    }
    pen->members.failed |= first_threads.failed;
    if (pen->unified->counts[UT_KIND_TEAM] > 0 && !first_threads.failed)
        write_teams(pen, first_of_teams(pen, first), first_threads.items);
    UT_VECTOR_FREE(&first_threads);
}

void ut_write_thread_communicators(struct pen *pen, OTF2_GroupRef first)
{
    for (uint32_t team = 0; team < pen->unified->counts[UT_KIND_TEAM]; team++)
        WRITE(Comm, ut_team_id(pen->unified, team), 0, first_of_teams(pen, first) + 1 + team,
              OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    for (uint32_t rank = 0; pen->roster->has_threads && rank < pen->ranks; rank++)
        WRITE(Comm, ut_contingent_id(pen->unified, rank), 0, first + 1 + rank, OTF2_UNDEFINED_COMM,
              OTF2_COMM_FLAG_NONE);
}
