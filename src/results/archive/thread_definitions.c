/* The groups and communicators of threads: all of each process, and OpenMP's teams. */
#include "results/archive/definition_writer.h"

static uint32_t thread_count(const struct ut_definition_writer *writer, uint32_t owner)
{
    return owner < writer->processes ? writer->table->processes.items[owner].thread_count : 0;
}

static OTF2_GroupRef first_of_teams(const struct ut_definition_writer *writer, OTF2_GroupRef first)
{
    return first + (writer->table->has_threads ? 1 + writer->processes : 0);
}

static void write_all_threads(struct ut_definition_writer *writer, OTF2_GroupRef group,
                              OTF2_Paradigm paradigm)
{
    for (uint32_t owner = 0; owner < writer->processes; owner++) {
        for (uint32_t i = 0; i < thread_count(writer, owner); i++)
            UT_PUSH(&writer->members, ut_location_id(owner, i));
    }
    write_group(writer, group, OTF2_GROUP_TYPE_COMM_LOCATIONS, paradigm);
}

static uint32_t owner_of(const struct ut_definition_writer *writer,
                         const struct ut_definition_key *key)
{
    return key->team.process ? writer->ranks + ordinal(writer, key->team.process) : key->team.rank;
}

/* A process that could not write its events has only one thread left. */
static void write_teams(struct ut_definition_writer *writer, OTF2_GroupRef group,
                        const uint64_t *first_threads)
{
    write_all_threads(writer, group++, OTF2_PARADIGM_OPENMP);
    EACH(id, UT_KIND_TEAM) {
        const struct ut_entry *team = ut_catalog_entry(writer->catalog, id);
        struct ut_cursor threads = { ut_catalog_bytes(writer->catalog, id), team->size, false };

        while (threads.left >= sizeof(uint32_t)) {
            uint32_t thread = ut_cursor_u32(&threads), owner = owner_of(writer, &team->key);

            if (thread < thread_count(writer, owner))
                UT_PUSH(&writer->members, first_threads[owner] + thread);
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
    for (uint32_t owner = 0; owner < writer->processes; index += thread_count(writer, owner++)) {
        UT_PUSH(&first_threads, index);
        if (!writer->table->has_threads)
            continue;
        for (uint32_t i = 0; i < thread_count(writer, owner); i++)
            UT_PUSH(&writer->members, index + i);
        write_group(writer, first + 1 + owner, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_PTHREAD);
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
    for (uint32_t owner = 0; writer->table->has_threads && owner < writer->processes; owner++)
        WRITE(Comm, ut_contingent_id(writer->unified, owner), 0, first + 1 + owner,
              OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
}
