#include "results/finalize/job_totals.h"

#include "profile/format.h"

#include <stdlib.h>

bool ut_job_totals_start(struct ut_job_totals *totals, const struct ut_unified_rank *unified,
                         uint32_t ranks)
{
    const struct ut_catalog *catalog = &unified->catalog;

    *totals = (struct ut_job_totals){ .catalog = catalog, .ranks = ranks };
    totals->processes = calloc(ranks, sizeof *totals->processes);
    totals->paths = calloc(unified->counts[UT_KIND_PATH], sizeof *totals->paths);
    totals->regions = calloc(unified->counts[UT_KIND_REGION], sizeof *totals->regions);
    if (!totals->processes || !totals->paths || !totals->regions)
        return false;
    for (uint32_t id = 1; id <= ut_catalog_size(catalog); id++) {
        const struct ut_entry *entry = ut_catalog_entry(catalog, id);

        if (entry->key.kind == UT_KIND_REGION)
            totals->regions[entry->ordinal] = (struct ut_region_totals){
                .id = id, .paradigm = UT_CLASS_PARADIGM(entry->key.region.region_class)
            };
        else if (entry->key.kind == UT_KIND_PATH)
            totals->paths[entry->ordinal] =
                (struct ut_path_totals){ ut_catalog_ordinal(catalog, entry->key.path.parent),
                                         ut_catalog_ordinal(catalog, entry->key.path.region) };
    }
    return true;
}

static void add_exclusive(struct ut_job_totals *totals, struct ut_process_totals *process,
                          uint32_t path, uint64_t ns)
{
    struct ut_region_totals *region = &totals->regions[totals->paths[path].region];

    region->exclusive_ns = (int64_t)((uint64_t)region->exclusive_ns + ns);
    process->ns += ns;
    if (region->paradigm == UT_PARADIGM_MPI)
        process->mpi_ns += ns;
}

/* Returns the thread's number. */
static uint32_t add_location(struct ut_job_totals *totals, struct ut_process_totals *process,
                             struct ut_cursor *body, uint32_t flags)
{
    struct ut_profile_location location;
    struct ut_profile_row row;

    ut_cursor_copy(body, &location, sizeof location);
    while (ut_section_row(body, &location, &row)) {
        struct ut_path_totals path = totals->paths[row.path];

        totals->regions[path.region].throttled |= row.throttled != 0;
        if (!ut_thread_counts(location.kind, flags))
            continue;
        add_exclusive(totals, process, row.path, row.inclusive_ns);
        if (path.parent != UT_NO_PARENT)
            add_exclusive(totals, process, path.parent, -row.inclusive_ns);
    }
    return location.thread;
}

static uint64_t read_core(struct ut_cursor *body, const char *host)
{
    struct ut_profile_resources resources;

    ut_cursor_copy(body, &resources, sizeof resources);

    const char *affinity = ut_cursor_text(body);
    uint64_t hash = ut_hash_bytes(ut_hash_bytes(0, host, strlen(host)), affinity, strlen(affinity));

    return resources.has_one_core ? hash | 1 : 0;
}

/* What a descendant leaves out is told as its rank's, but how it has ended is no omission. */
static void add_descendant(struct ut_job_totals *totals, struct ut_cursor *body)
{
    enum {
        TOLD = UT_GAP_PAUSED | UT_GAP_TRACE_CUT | UT_GAP_INTERRUPTED | UT_GAP_NO_MEMORY |
               UT_GAP_SHARED_LOCATION | UT_GAP_OVERWRITTEN
    };
    struct ut_profile_descendant stored;

    ut_cursor_copy(body, &stored, sizeof stored);
    totals->processes[stored.rank].gaps |= stored.gaps & TOLD;
    totals->descendants++;
}

void ut_job_totals_add(struct ut_job_totals *totals, const struct ut_bytes *sections)
{
    struct ut_cursor cursor = ut_cursor_over(sections);
    struct ut_process_totals descendants = { 0 }, *process = &descendants;
    struct ut_section section;
    const char *host = "";
    uint32_t thread = 0, flags = 0;

    while (ut_section_next(&cursor, &section)) {
        if (section.tag == UT_SECTION_PROCESS) {
            struct ut_profile_process stored;

            ut_cursor_copy(&section.body, &stored, sizeof stored);
            process = &totals->processes[stored.rank];
            process->mode = stored.mode;
            process->gaps = stored.gaps;
            totals->uses_mpi |= stored.uses_mpi != 0;
            host = ut_cursor_text(&section.body);
        } else if (section.tag == UT_SECTION_DESCENDANT) {
            add_descendant(totals, &section.body);
            process = &descendants;
        } else if (section.tag == UT_SECTION_RESOURCES) {
            process->core = read_core(&section.body, host);
        } else if (section.tag == UT_SECTION_THREAD) {
            flags = ut_cursor_u32(&section.body);
        } else if (section.tag == UT_SECTION_LOCATION) {
            thread = add_location(totals, process, &section.body, flags);
            flags = 0;
        } else if (section.tag == UT_SECTION_LAST_PLACE && thread == 0 && !totals->is_running) {
            process->last_path = ut_cursor_u32(&section.body) + 1;
        }
    }
    totals->descendants_ns += descendants.ns;
}

void ut_job_totals_free(struct ut_job_totals *totals)
{
    free(totals->processes);
    free(totals->paths);
    free(totals->regions);
}
