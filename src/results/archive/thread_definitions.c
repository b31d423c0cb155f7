/* The groups and communicators of threads: all of each process, and OpenMP's teams. */
#include "results/archive/definition_writer.h"

static uint32_t thread_count(const struct ut_definition_writer *writer, uint32_t rank)
{
    return rank < writer->ranks ? writer->table->processes.items[rank].thread_count : 0;
}

static OTF2_GroupRef first_of_teams(const struct ut_definition_writer *writer, OTF2_GroupRef first)
{
    return first + (writer->table->has_threads ? 1 + writer->ranks : 0);
}

static void write_all_threads(struct ut_definition_writer *writer, OTF2_GroupRef group,
                              OTF2_Paradigm paradigm)
{
    for (uint32_t rank = 0; rank < writer->ranks; rank++) {
        for (uint32_t i = 0; i < thread_count(writer, rank); i++)
            UT_PUSH(&writer->members, ut_location_id(rank, i));
    }
    write_group(writer, group, OTF2_GROUP_TYPE_COMM_LOCATIONS, paradigm);
}

/* A rank that could not write its events has only one thread left. */
static void write_teams(struct ut_definition_writer *writer, OTF2_GroupRef group,
                        const uint64_t *first_threads)
{
    write_all_threads(writer, group++, OTF2_PARADIGM_OPENMP);
    EACH(id, UT_KIND_TEAM) {
        const struct ut_entry *team = ut_catalog_entry(writer->catalog, id);
        struct ut_cursor threads = { ut_catalog_bytes(writer->catalog, id), team->size, false };

        while (threads.left >= sizeof(uint32_t)) {
            uint32_t thread = ut_cursor_u32(&threads), rank = team->key.team.rank;

            if (thread < thread_count(writer, rank))
                UT_PUSH(&writer->members, first_threads[rank] + thread);
        }
        write_group(writer, group + team->ordinal, OTF2_GROUP_TYPE_COMM_GROUP,
                    OTF2_PARADIGM_OPENMP);
    }
}

void ut_write_thread_groups(struct ut_definition_writer *writer, OTF2_GroupRef first)
{
    struct UT_VECTOR(uint64_t) first_threads = { 0 };
    uint64_t index = 0;

    if (writer->table->has_threads)
        write_all_threads(writer, first, OTF2_PARADIGM_PTHREAD);
    for (uint32_t rank = 0; rank < writer->ranks; index += thread_count(writer, rank++)) {
        UT_PUSH(&first_threads, index);
        if (!writer->table->has_threads)
            continue;
        for (uint32_t i = 0; i < thread_count(writer, rank); i++)
            UT_PUSH(&writer->members, index + i);
        write_group(writer, first + 1 + rank, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_PTHREAD);
    }
    writer->members.failed |= first_threads.failed;
    if (writer->unified->counts[UT_KIND_TEAM] > 0 && !first_threads.failed)
        write_teams(writer, first_of_teams(writer, first), first_threads.items);
    UT_VECTOR_FREE(&first_threads);
}

void ut_write_thread_communicators(struct ut_definition_writer *writer, OTF2_GroupRef first)
{
    for (uint32_t team = 0; team < writer->unified->counts[UT_KIND_TEAM]; team++)
        WRITE(Comm, ut_team_id(writer->unified, team), 0, first_of_teams(writer, first) + 1 + team,
              OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    for (uint32_t rank = 0; writer->table->has_threads && rank < writer->ranks; rank++)
        WRITE(Comm, ut_contingent_id(writer->unified, rank), 0, first + 1 + rank,
              OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
}
