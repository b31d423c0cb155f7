/* Names for a job's code addresses. Each object is read once, by the root; one that the root cannot
 * see, by the first rank on the way down that can. */
#ifndef UT_NAMES_H
#define UT_NAMES_H

#include "results/unify/exchange.h"
#include "results/unify/processes.h"
#include "symbols/symbols.h"

struct ut_source_frames UT_VECTOR(struct ut_frame);

struct ut_names {
    const struct ut_process_spool *current;
    size_t first_id; /* where the current spool's begin in `ids` */
    struct ut_catalog catalog;
    struct ut_ids ids;        /* of the catalog, by definition id, spool after spool */
    struct ut_bytes warnings; /* terminated texts */
};

/* Collective. On failure the catalog has failed. Free it either way. */
void ut_names_find(struct ut_names *names, const struct ut_transport *transport,
                   struct ut_process_spools spools);

/* The first spool is the current one until this is called. */
void ut_names_next_spool(struct ut_names *names);
void ut_names_free(struct ut_names *names);

/* Appends the frames of a code of the current spool: at least one, innermost first. Where there is
 * no line, `file` holds the object and offset; and so does `name` where there is no other. */
void ut_names_frames(const struct ut_names *names, uint32_t code, struct ut_source_frames *frames);

/* Adds an object of a spool to a catalog, so that it is the same in all processes. */
uint32_t ut_names_add_object(struct ut_catalog *catalog, const char *bytes, size_t size);

/* Opens such an object; see ut_symbols_open. */
struct ut_binary *ut_names_open(const struct ut_catalog *catalog, uint32_t object,
                                struct ut_bytes *warnings);

/* Whether this rank should try to. */
bool ut_names_can_see(const struct ut_catalog *catalog, uint32_t object);

#endif
