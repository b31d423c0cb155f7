/* What the files that write global definitions share. */
#ifndef UT_ARCHIVE_DEFINITION_PEN_H
#define UT_ARCHIVE_DEFINITION_PEN_H

#include "results/archive/ids.h"
#include "results/archive/process_table.h"

/* Strings must come first in the file, so everything is gone through twice: once without a
 * writer, which collects them. */
struct pen {
    struct ut_output *output;
    OTF2_GlobalDefWriter *writer;
    const struct ut_unified *unified;
    const struct ut_roster *roster;
    struct ut_catalog *catalog;
    uint32_t ranks;
    struct UT_VECTOR(uint64_t) members;
    struct ut_bytes scratch;
    struct ut_map host_nodes; /* string id -> system tree node */
};

static inline void evaluate(int unused, ...)
{
    (void)unused;
}

#define WRITE(record, ...)                                                                         \
    (pen->writer && !pen->output->problem[0]                                                       \
         ? (void)ut_output_check(pen->output,                                                      \
                                 OTF2_GlobalDefWriter_Write##record(pen->writer, __VA_ARGS__))     \
         : evaluate(0, __VA_ARGS__))

#define EACH(id, kind) for (uint32_t id = 0; ((id) = ut_catalog_next(pen->catalog, kind, id));)

/* The text is copied first, since it may lie in the catalog, which is about to grow. */
static inline OTF2_StringRef string(struct pen *pen, const char *text)
{

    pen->scratch.size = 0;
    ut_bytes_put_text(&pen->scratch, text);
    if (pen->scratch.failed)
        return 0;
    return ut_catalog_ordinal(pen->catalog, ut_catalog_add_string(pen->catalog, pen->scratch.data));
}

static inline uint32_t ordinal(const struct pen *pen, uint32_t id)
{
    return ut_catalog_ordinal(pen->catalog, id);
}

static inline bool uses_paradigm(const struct pen *pen, enum ut_paradigm paradigm)
{
    EACH(id, UT_KIND_REGION) {
        if (UT_CLASS_PARADIGM(ut_catalog_key(pen->catalog, id)->region.region_class) == paradigm)
            return true;
    }
    return false;
}

/* Writes the members that have been collected, and empties the list. */
static inline void write_group(struct pen *pen, OTF2_GroupRef group, OTF2_GroupType type,
                               OTF2_Paradigm paradigm)
{
    WRITE(Group, group, 0, type, paradigm, OTF2_GROUP_FLAG_NONE, pen->members.count,
          pen->members.items);
    pen->members.count = 0;
}

/* mpi_definitions.c */
void ut_write_mpi_groups(struct pen *pen);
void ut_write_communicators(struct pen *pen);
void ut_write_windows(struct pen *pen);
void ut_write_grids(struct pen *pen);

/* thread_definitions.c. `first` is the id of the first of these groups. */
void ut_write_thread_groups(struct pen *pen, OTF2_GroupRef first);
void ut_write_thread_communicators(struct pen *pen, OTF2_GroupRef first);

/* file_definitions.c */
void ut_write_io_paradigms(struct pen *pen);
void ut_write_files(struct pen *pen);

/* metric_definitions.c */
void ut_write_metrics(struct pen *pen);

#endif
