#include "tool/import/tau/tau.h"

#include "base/must.h"
#include "base/say.h"
#include "base/text.h"
#include "tool/import/tau/records.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Up to these, what is missing keeps its place, so that the others keep their numbers. */
enum { MOST_MISSING_NODES = 1024, MOST_MISSING_THREADS = 256 };
enum { MOST_PRINTED = 20 };

struct work {
    struct ut_tau_import import;
    const struct ut_tau_files *files;
    bool is_present[UT_TAU_NODES];
    bool is_out_of_memory;
    struct ut_map groups; /* the hash of a timer's name -> that of its group */
    bool has_noted_groups;
};

static void number_ranks(struct work *work)
{
    struct ut_tau_import *import = &work->import;
    uint32_t present = 0, span = 0;

    for (uint32_t node = 0; node < UT_TAU_NODES; node++) {
        present += work->is_present[node];
        span = work->is_present[node] ? node + 1 : span;
    }

    bool keeps_numbers = span - present <= UT_MAX(present, MOST_MISSING_NODES);

    for (uint32_t node = 0; node < UT_TAU_NODES; node++) {
        bool has_rank = keeps_numbers ? node < span : work->is_present[node];

        import->rank_of[node] = has_rank ? import->run.ranks++ : UT_TAU_NO_RANK;
        if (has_rank && !work->is_present[node] && !work->files->is_merged)
            UT_BYTES_ADD_TEXT(import->problems,
                              "events.%" PRIu32 ".edf and the traces of node %" PRIu32
                              " are missing",
                              node, node);
    }
    if (!keeps_numbers && present > 1)
        UT_BYTES_ADD_TEXT(import->problems, "the nodes' numbers lie far apart, so ranks count them "
                                            "from 0; the metadata has each one's number");
}

static const char *program_in(const struct ut_edf *edf)
{
    static const char key[] = "Executable" UT_TAU_METADATA_MARK;

    for (size_t i = 0; i < edf->events.count; i++) {
        const char *name = edf->events.items[i].name;

        if (ut_starts_with(name, key) && *basename(name + strlen(key)))
            return basename(name + strlen(key));
    }
    return "TAU trace";
}

/* Timers of one name become one region, which has room for one group. */
static void compare_groups(struct work *work, const struct ut_edf *edf)
{
    for (size_t i = 0; i < edf->events.count && !work->has_noted_groups; i++) {
        const struct ut_edf_event *event = &edf->events.items[i];
        struct ut_map_slot *slot = event->kind == UT_EDF_TIMER
                                       ? ut_map_obtain(&work->groups, ut_key_of_name(event->name))
                                       : NULL;

        if (slot && slot->number == 0)
            slot->number = ut_key_of_name(event->group);
        work->has_noted_groups = slot && slot->number != ut_key_of_name(event->group);
        if (work->has_noted_groups)
            UT_BYTES_ADD_TEXT(work->import.problems,
                              "timers of one name have different groups, of which one is kept; the "
                              "first is '%.200s' in %s",
                              event->name, edf->path);
    }
}

static void fill_gaps(struct work *work, struct ut_tau_thread_ids *ids, bool names_files)
{
    size_t count = ids->count;
    struct ut_tau_thread_id next = { UINT32_MAX, 0, 0 };

    qsort(ids->items, count, sizeof next, ut_tau_compare_thread_ids);
    for (size_t i = 0; i < count; i++) {
        struct ut_tau_thread_id place = ids->items[i];

        next =
            (struct ut_tau_thread_id){ place.node, 0, next.node == place.node ? next.thread : 0 };
        for (; place.context == 0 && place.thread <= MOST_MISSING_THREADS &&
               next.thread < place.thread;
             next.thread++) {
            UT_PUSH(ids, next);
            if (names_files)
                UT_BYTES_ADD_TEXT(work->import.problems,
                                  "tautrace.%" PRIu32 ".0.%" PRIu32 ".trc is missing", next.node,
                                  next.thread);
        }
        next.thread = place.thread + 1;
    }
    UT_VECTOR_SORT(ids, ut_tau_compare_thread_ids);
}

static bool start_threads(struct ut_tau_import *import, const struct ut_tau_thread_ids *ids,
                          const char *program)
{
    size_t count = ids->count;
    struct ut_tau_thread *threads = UT_EXTEND(&import->threads, count);

    for (size_t i = 0; threads && i < count; i++) {
        struct ut_tau_thread_id place = ids->items[i];
        uint32_t rank = import->rank_of[place.node];
        bool is_first = !import->nodes[rank];

        if (is_first &&
            !(import->nodes[rank] = ut_tau_node_new(&import->run, rank, place.node, program))) {
            import->threads.count = i;
            return false;
        }
        threads[i].id = place;
        threads[i].node = import->nodes[rank];
        threads[i].values =
            (struct ut_tau_values){ .node = threads[i].node, .recorder = &threads[i].recorder };
        ut_tau_node_start_thread(threads[i].node, &threads[i].recorder,
                                 is_first ? UT_LOCATION_MAIN : UT_LOCATION_CREATED);
    }
    return threads;
}

static void finish_threads(struct ut_tau_import *import)
{
    UT_FOR_EACH(thread, import->threads) {
        ut_tau_values_finish(&thread->values, !thread->is_closed);
        ut_recorder_finish(&thread->recorder);
        ut_map_free(&thread->node->defined);
    }
    import->threads.count = 0;
}

static void read_traces(struct work *work, const struct ut_edf *edf,
                        const struct ut_tau_file *traces, size_t count)
{
    struct ut_tau_import *import = &work->import;
    struct ut_tau_thread_ids ids = { 0 };

    compare_groups(work, edf);
    for (size_t i = 0; i < count; i++)
        ut_tau_list_threads(&traces[i], edf, &ids);
    for (size_t i = 0; i < ids.count; i++)
        work->is_present[ids.items[i].node] = true;
    if (work->files->is_merged)
        number_ranks(work);

    size_t found = ids.count;

    if (found > 0)
        fill_gaps(work, &ids, traces->scope == UT_TAU_THREAD);
    work->is_out_of_memory |= ids.failed || !start_threads(import, &ids, program_in(edf));
    if (!work->is_out_of_memory && ids.count > found && traces->scope == UT_TAU_THREAD)
        import->nodes[import->rank_of[traces->id.node]]->builder.header.gaps |=
            UT_GAP_UNFINISHED | UT_GAP_MESSAGES | UT_GAP_EXPLAINED;
    for (size_t i = 0; i < count && !work->is_out_of_memory; i++)
        ut_tau_read_records(import, &traces[i], edf);
    finish_threads(import);
    UT_VECTOR_FREE(&ids);
}

/* The files of one node, or the two of a merged trace. */
static void read_set(struct work *work, const struct ut_tau_file *set, size_t count)
{
    struct ut_bytes *problems = work->import.problems;
    struct ut_edf edf = { 0 };

    if (set->scope != UT_TAU_DEFINITIONS)
        UT_BYTES_ADD_TEXT(problems,
                          "events.%" PRIu32 ".edf is missing, without which %s cannot be read",
                          set->id.node, set->path);
    else if (count == 1)
        UT_BYTES_ADD_TEXT(problems, "tautrace.%" PRIu32 ".0.0.trc is missing, which belongs to %s",
                          set->id.node, set->path);
    else if (ut_edf_read(&edf, set->path, work->files->is_merged, problems))
        read_traces(work, &edf, set + 1, count - 1);
    ut_edf_free(&edf);
}

static void read_files(struct work *work)
{
    const struct ut_tau_file *list = work->files->list.items;
    size_t count = work->files->list.count;

    if (!work->files->is_merged) {
        for (size_t i = 0; i < count; i++)
            work->is_present[list[i].id.node] = true;
        number_ranks(work);
    }
    for (size_t first = 0, end = 0; first < count && !work->is_out_of_memory; first = end) {
        while (end < count && list[end].id.node == list[first].id.node)
            end++;
        read_set(work, list + first, end - first);
    }
    if (work->import.orphan_messages > 0)
        UT_BYTES_ADD_TEXT(work->import.problems,
                          "node %" PRIu32 " is missing; messages to or from such nodes (%" PRIu64
                          ") are in the profile only",
                          work->import.first_missing_node, work->import.orphan_messages);
}

/* Without a builder, they are printed. */
static void pass_on(const struct ut_bytes *problems, struct ut_builder *builder)
{
    struct ut_definition_key key = { .kind = UT_KIND_WARNING,
                                     .warning.loudness = UT_WARNING_PRINTED };
    struct ut_cursor cursor = ut_cursor_over(problems);

    for (int place = 0; cursor.left > 0 && (builder || place < MOST_PRINTED); place++) {
        if (builder)
            ut_builder_define(builder, key, ut_cursor_text(&cursor), NULL);
        else
            ut_say("%s", ut_cursor_text(&cursor));
    }
}

static bool save_nodes(struct ut_tau_import *import, uint32_t root, const char *directory)
{
    pass_on(import->problems, &import->nodes[root]->builder);
    if (import->orphan_messages > 0)
        import->nodes[root]->builder.header.gaps |= UT_GAP_UNFINISHED;
    for (uint32_t rank = 0; rank < import->run.ranks; rank++) {
        struct ut_tau_node *node = import->nodes[rank];

        if (ut_tau_node_has_events(node) && !ut_tau_node_save(node, &import->remote[rank])) {
            ut_say("cannot write to %s/%s: %s", directory, UT_SPOOL_NAME, strerror(errno));
            return false;
        }
        ut_tau_node_free(node);
        import->nodes[rank] = NULL;
    }
    return true;
}

static bool import_all(struct work *work, struct ut_imported_run *job)
{
    struct ut_tau_import *import = &work->import;

    read_files(work);
    job->ranks = import->run.ranks;

    uint32_t first = 0;

    while (first < job->ranks && !ut_tau_node_has_events(import->nodes[first]))
        first++;
    if (work->is_out_of_memory || import->problems->failed) {
        ut_say("cannot import %s: %s", work->files->directory, strerror(ENOMEM));
        return false;
    }
    if (first < job->ranks)
        return save_nodes(import, first, job->directory);
    pass_on(import->problems, NULL);
    ut_say("nothing could be imported from %s", work->files->directory);
    return false;
}

bool ut_import_tau(struct ut_imported_run *job, const char *run_id,
                   const struct ut_tau_files *files, struct ut_bytes *problems)
{
    static struct work work;
    char spool_directory[PATH_MAX];

    if (!ut_handle_path(&job->draft->run, spool_directory, "."))
        return false;
    work.files = files;
    work.import.run = (struct ut_tau_run){ spool_directory, run_id, 0 };
    work.import.problems = problems;

    bool is_imported = import_all(&work, job);

    for (uint32_t rank = 0; rank < job->ranks; rank++) {
        ut_tau_node_free(work.import.nodes[rank]);
        UT_VECTOR_FREE(&work.import.remote[rank]);
    }
    UT_VECTOR_FREE(&work.import.threads);
    ut_map_free(&work.groups);
    memset(&work, 0, sizeof work);
    return is_imported;
}
