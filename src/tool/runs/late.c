#include "tool/runs/late.h"

#include "base/entries.h"
#include "base/files.h"
#include "base/must.h"
#include "base/text.h"
#include "profile/file.h"
#include "profile/reader.h"
#include "results/profile/encode.h"
#include "results/recover/descendants.h"
#include "run/processes.h"
#include "tool/runs/merge.h"

struct work {
    const char *run;
    struct ut_profile_merge merge;
    struct UT_VECTOR(struct ut_bytes) parts; /* which the merge points into */
    struct ut_bytes warnings;                /* terminated texts */
    uint64_t unread;
};

bool ut_late_exists(const char *run)
{
    return ut_has_entry(run, UT_PROCESSES_NAME);
}

static void add_part(struct work *work, struct ut_bytes sections, const char *source)
{
    *UT_APPEND(&work->parts) = sections;
    if (sections.failed || !ut_profile_merge_add(&work->merge, ut_cursor_over(&sections)))
        UT_BYTES_ADD_TEXT(&work->warnings, "%s cannot be read: it is damaged, or of another run",
                          source);
}

static void add_profile(struct work *work, const char *directory)
{
    char path[PATH_MAX];
    struct ut_profile profile;
    struct ut_bytes sections = { 0 };

    if (!ut_has_entry(directory, UT_PROFILE_NAME) ||
        !ut_path_format(path, "%s/%s", directory, UT_PROFILE_NAME))
        return;

    const char *problem = ut_profile_read(&profile, path, (struct ut_selection){ 0, 0, 0 });

    if (problem) {
        UT_BYTES_ADD_TEXT(&work->warnings, "%s cannot be read: %s", path, problem);
    } else {
        ut_bytes_put(&sections, profile.sections.at, profile.sections.left);
        add_part(work, sections, path);
    }
    ut_profile_close(&profile);
}

static void add_spools(struct work *work, const char *directory, uint32_t rank)
{
    struct ut_descendants descendants;
    struct ut_unified_rank unified;
    struct ut_bytes sections = { 0 };

    ut_descendants_open(&descendants, directory,
                        &(struct ut_spool_header){ .rank = rank, .ranks = work->merge.job.ranks },
                        false, NULL);
    work->unread += descendants.unread;
    ut_bytes_put(&work->warnings, descendants.warnings.data, descendants.warnings.size);
    if (descendants.all.count > 0) {
        if (ut_unify(&unified, &(struct ut_transport){ .size = 1 },
                     ut_descendants_list(&descendants, NULL)))
            ut_profile_encode_alone(&sections, &unified);
        else
            sections.failed = true;
        ut_unified_free(&unified);
        add_part(work, sections, directory);
    }
    ut_descendants_close(&descendants);
}

static bool note_rank(const char *name, void *ranks)
{
    char *end;
    unsigned long rank = strtoul(name, &end, 10);

    if (end != name && !*end && rank < UT_MAX_RANKS)
        *UT_APPEND((struct ut_ids *)ranks) = (uint32_t)rank;
    return true;
}

static void add_ranks(struct work *work)
{
    struct ut_ids ranks = { 0 };
    char directory[PATH_MAX];

    if (ut_path_format(directory, "%s/%s", work->run, UT_PROCESSES_NAME))
        ut_list_directory(directory, note_rank, &ranks);
    UT_VECTOR_SORT(&ranks, ut_ascending);
    UT_FOR_EACH(rank, ranks) {
        if (*rank >= work->merge.job.ranks)
            continue;
        if (ut_processes_find(directory, work->run, *rank)) {
            add_profile(work, directory);
            add_spools(work, directory, *rank);
        } else {
            UT_BYTES_ADD_TEXT(&work->warnings,
                              "some child processes of rank %" PRIu32 " may be missing, since "
                              "their directory lay outside the run, and is not here",
                              *rank);
        }
    }
    UT_VECTOR_FREE(&ranks);
}

static void add_warnings(struct work *work)
{
    struct ut_bytes *texts = &work->warnings;
    bool has_trace = ut_has_entry(work->run, UT_ANCHOR_NAME);

    if (has_trace && work->merge.late_ranks.count > 0) {
        ut_bytes_printf(texts, "the time of ");
        ut_text_put_numbers(texts, "rank", &work->merge.late_ranks);
        UT_BYTES_ADD_TEXT(texts, " after MPI_Finalize is in the profile, but not in the trace");
    }
    if (has_trace && work->merge.late_descendants > 0)
        UT_BYTES_ADD_TEXT(texts, "what child processes did after the results were written is in "
                                 "the profile, but not in the trace");
    if (work->unread > 0)
        UT_BYTES_ADD_TEXT(texts,
                          "the spool%s of %" PRIu64 " child process%s cannot be read here; such a "
                          "spool is on another node, private to its user, or damaged",
                          work->unread > 1 ? "s" : "", work->unread, work->unread > 1 ? "es" : "");
    for (struct ut_cursor cursor = ut_cursor_over(texts); cursor.left > 0 && !cursor.failed;)
        ut_profile_merge_warn(&work->merge, ut_cursor_text(&cursor));
}

static bool write_merged(struct work *work, const char *directory)
{
    struct ut_bytes sections = { 0 };
    struct ut_profile_file file;

    ut_profile_merge_encode(&work->merge, &sections);
    ut_profile_file_open(&file, directory);
    ut_profile_file_write(&file, &sections);
    ut_bytes_free(&sections);
    if (ut_profile_file_publish(&file))
        return true;
    ut_say("warning: what came after the results were written is left out, since %s cannot be "
           "written (%s)",
           directory, ut_error_text(file.error));
    return false;
}

bool ut_late_merge(const char *run, const char *profile, const char *directory)
{
    struct work work = { .run = run };
    struct ut_profile job;
    bool is_done = !ut_profile_read(&job, profile, (struct ut_selection){ 0, 0, 0 }) &&
                   ut_profile_merge_add(&work.merge, job.sections);

    if (is_done) {
        add_ranks(&work);
        add_warnings(&work);
        is_done = write_merged(&work, directory);
    }
    ut_profile_merge_free(&work.merge);
    UT_FOR_EACH(part, work.parts)
        ut_bytes_free(part);
    UT_VECTOR_FREE(&work.parts);
    ut_bytes_free(&work.warnings);
    ut_profile_close(&job);
    return is_done;
}
