/* What the files that write global definitions share. */
#ifndef UT_DEFINITION_WRITER_H
#define UT_DEFINITION_WRITER_H

#include "results/archive/ids.h"
#include "results/archive/process_table.h"

/* Strings must come first in the file, so everything is gone through twice: once without an
 * OTF2 writer, which collects them. */
struct ut_definition_writer {
    struct ut_output *output;
    OTF2_GlobalDefWriter *otf2;
    const struct ut_unified *unified;
    const struct ut_process_table *table;
    struct ut_catalog *catalog;
    uint32_t ranks, processes; /* the ranks are the first of the processes */
    struct UT_VECTOR(uint64_t) members;
    struct ut_bytes scratch;
    struct ut_map host_nodes; /* string id -> system tree node */
};

static inline void evaluate(int unused, ...)
{
    (void)unused;
}

#define WRITE(record, ...)                                                                         \
    (writer->otf2 && !writer->output->problem[0]                                                   \
         ? (void)ut_output_check(writer->output,                                                   \
                                 OTF2_GlobalDefWriter_Write##record(writer->otf2, __VA_ARGS__))    \
         : evaluate(0, __VA_ARGS__))

#define EACH(id, kind) for (uint32_t id = 0; ((id) = ut_catalog_next(writer->catalog, kind, id));)

/* The text is copied first, since it may lie in the catalog, which is about to grow. */
static inline OTF2_StringRef string(struct ut_definition_writer *writer, const char *text)
{

    writer->scratch.size = 0;
    ut_bytes_put_text(&writer->scratch, text);
    if (writer->scratch.failed)
        return 0;
    return ut_catalog_ordinal(writer->catalog,
                              ut_catalog_add_string(writer->catalog, writer->scratch.data));
}

static inline uint32_t ordinal(const struct ut_definition_writer *writer, uint32_t id)
{
    return ut_catalog_ordinal(writer->catalog, id);
}

static inline bool uses_paradigm(const struct ut_definition_writer *writer,
                                 enum ut_paradigm paradigm)
{
    EACH(id, UT_KIND_REGION) {
        if (UT_CLASS_PARADIGM(ut_catalog_key(writer->catalog, id)->region.region_class) == paradigm)
            return true;
    }
    return false;
}

/* OTF2 stores a member as its length and its bytes without leading zeros. */
static inline bool fits_a_chunk(const struct ut_definition_writer *writer)
{
    uint64_t size = 128; /* for the chunk's header and the group's other fields */

    UT_FOR_EACH(member, writer->members)
        size += *member ? 1 + (71 - (uint64_t)__builtin_clzll(*member)) / 8 : 1;
    return size <= OTF2_CHUNK_SIZE_MAX;
}

/* Writes the members that have been collected, and empties the list. */
static inline void write_group(struct ut_definition_writer *writer, OTF2_GroupRef group,
                               OTF2_GroupType type, OTF2_Paradigm paradigm)
{
    if (!fits_a_chunk(writer))
        ut_output_fail(writer->output, "the job has more threads than a group of OTF2 can list");
    WRITE(Group, group, 0, type, paradigm, OTF2_GROUP_FLAG_NONE, writer->members.count,
          writer->members.items);
    writer->members.count = 0;
}

/* mpi_definitions.c */
void ut_write_mpi_groups(struct ut_definition_writer *writer);
void ut_write_communicators(struct ut_definition_writer *writer);
void ut_write_windows(struct ut_definition_writer *writer);
void ut_write_grids(struct ut_definition_writer *writer);

/* thread_definitions.c. `first` is the id of the first of these groups. */
void ut_write_thread_groups(struct ut_definition_writer *writer, OTF2_GroupRef first);
void ut_write_thread_communicators(struct ut_definition_writer *writer, OTF2_GroupRef first);

/* file_definitions.c */
void ut_write_io_paradigms(struct ut_definition_writer *writer);
void ut_write_files(struct ut_definition_writer *writer);

/* metric_definitions.c */
void ut_write_metrics(struct ut_definition_writer *writer);

#endif
