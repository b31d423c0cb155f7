/* TAU's text profiles: a file for each thread and metric. docs/reference/export.md describes the
 * mapping. */
#include "base/files.h"
#include "base/say.h"
#include "tool/export/deep_stacks.h"
#include "tool/export/export.h"
#include "tool/export/new_files.h"
#include "tool/export/tau/events.h"
#include "tool/export/tau/metadata.h"
#include "tool/export/tau/metrics.h"
#include "tool/export/tau/timers.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { NS_PER_US = 1000 };

/* Each rank below the last gets a file, even if the profile is one rank's snapshot. */
enum { MOST_ABSENT_RANKS = 4096 };

struct writer {
    const struct ut_profile *profile;
    const struct ut_export_options *options;
    struct ut_tau_ranks ranks;
    struct ut_tau_regions regions;
    struct ut_tau_metrics metrics;
    struct ut_new_files files;
    struct ut_deep_stacks deep;
    size_t thread_count;
};

/* What the files of one thread are made from. */
struct thread {
    struct ut_location_content content;
    struct ut_location_tree tree;
    struct ut_tau_timers timers;
    struct ut_tau_events events;
    struct ut_bytes attributes;
};

static bool fail(const struct writer *writer, int error)
{
    ut_say("cannot write to %s: %s", writer->options->output, strerror(error));
    return false;
}

static bool look_for_profiles(const char *name, void *found)
{
    if (fnmatch("profile.[-0-9]*.*.*", name, 0) != 0 &&
        fnmatch(UT_TAU_FOLDER_PREFIX "*", name, 0) != 0)
        return true;
    snprintf(found, NAME_MAX + 1, "%s", name);
    return false;
}

static bool prepare_directory(struct writer *writer)
{
    const char *output = writer->options->output;
    char found[NAME_MAX + 1] = "";

    if (!ut_make_directories(output) || !ut_list_directory(output, look_for_profiles, found))
        return fail(writer, errno);
    if (*found) {
        ut_say("%s already holds TAU profiles (%s), which TAU's tools would mix with the new ones; "
               "remove them or choose another directory",
               output, found);
        return false;
    }
    for (size_t i = 0; writer->metrics.count > 1 && i < writer->metrics.count; i++) {
        if (!ut_new_files_add_directory(&writer->files, output, writer->metrics.items[i].folder))
            return false;
    }
    return true;
}

/* The monitor is no thread of the program, so its samples go to the first one. */
static bool add_samples(const struct writer *writer, const struct ut_tau_rank *rank,
                        struct ut_tau_events *events)
{
    bool added = true;

    for (size_t i = 0; added && i < rank->location_count; i++) {
        struct ut_location_content content;

        if (ut_location_kind(rank->locations[i].kind)->has_call_tree)
            continue;
        added = ut_location_read(&rank->locations[i], &content) &&
                ut_tau_events_add(events, writer->profile, &content);
        ut_location_content_free(&content);
    }
    return added;
}

static uint32_t wanted_depth(const struct writer *writer, const struct ut_tau_rank *rank)
{
    return writer->options->has_callpath_depth ? writer->options->callpath_depth
                                               : rank->callpath_depth;
}

/* The name of a call path's row spells out its regions, as a stack does. */
static uint32_t allowed_depth(const struct writer *writer)
{
    return writer->deep.cut_paths > 0 ? writer->deep.kept_frames : UINT32_MAX;
}

static bool load_thread(struct thread *thread, const struct writer *writer,
                        const struct ut_tau_rank *rank, const struct ut_location *location,
                        uint32_t number)
{
    const struct ut_export_options *options = writer->options;
    struct ut_tau_folding folding = {
        .regions = &writer->regions,
        .callpath_depth = UT_MIN(wanted_depth(writer, rank), allowed_depth(writer)),
        .hides_root = writer->ranks.is_imported,
    };
    bool loaded = !location || ut_location_read(location, &thread->content);

    /* As with TAU itself, a timer keeps the time of the functions that have none. */
    if (writer->regions.has_timers && !options->keeps_frames)
        ut_location_drop_bare_frames(&thread->content, writer->profile);
    loaded = loaded && ut_location_tree_build(&thread->tree, writer->profile, &thread->content) &&
             ut_tau_timers_fold(&thread->timers, &thread->tree, &folding) &&
             ut_tau_events_add(&thread->events, writer->profile, &thread->content) &&
             (number > 0 || add_samples(writer, rank, &thread->events));

    struct ut_tau_source source = { writer->profile, rank, location, thread->events.has_estimates };

    ut_tau_put_attributes(&thread->attributes, &source);
    return loaded;
}

static void free_thread(struct thread *thread)
{
    ut_location_content_free(&thread->content);
    ut_location_tree_free(&thread->tree);
    ut_tau_timers_free(&thread->timers);
    ut_tau_events_free(&thread->events);
    ut_bytes_free(&thread->attributes);
}

/* Every metric's file has the events, since ParaProf takes them from whichever it reads first. */
static void put_file(struct ut_bytes *text, const struct ut_profile *profile, struct thread *thread,
                     const struct ut_tau_metric *metric)
{
    bool is_time = metric->id == UT_TAU_TIME;
    bool is_counted =
        is_time || ut_location_tree_measure(&thread->tree, profile, &thread->content, metric->id);

    if (is_time)
        ut_location_tree_measure_time(&thread->tree);
    ut_bytes_printf(text, "%" PRIu32 " %s\n# Name Calls Subrs Excl Incl ProfileCalls # ",
                    is_counted ? ut_catalog_size(&thread->timers.names) : 0, metric->word);
    ut_tau_put_metadata(text, metric->name, is_time ? "" : profile->metrics.items[metric->id].unit,
                        &thread->attributes);
    ut_bytes_printf(text, "\n");
    if (is_counted)
        ut_tau_timers_put(text, &thread->timers, is_time ? NS_PER_US : 1);
    ut_bytes_printf(text, "0 aggregates\n");
    ut_tau_events_put(text, &thread->events);
}

static bool write_thread(struct writer *writer, const struct ut_tau_rank *rank,
                         const struct ut_location *location, uint32_t number)
{
    struct thread thread = { 0 };
    struct ut_bytes text = { 0 };
    bool has_folders = writer->metrics.count > 1;
    bool written = load_thread(&thread, writer, rank, location, number) || fail(writer, ENOMEM);

    for (size_t i = 0; written && i < writer->metrics.count; i++) {
        const struct ut_tau_metric *metric = &writer->metrics.items[i];
        char name[PATH_MAX];

        snprintf(name, sizeof name, "%s%sprofile.%" PRIu32 ".%" PRIu32 ".%" PRIu32,
                 has_folders ? metric->folder : "", has_folders ? "/" : "", rank->node,
                 rank->context, number);
        text.size = 0;
        put_file(&text, writer->profile, &thread, metric);
        written = ut_new_files_add(&writer->files, writer->options->output, name, &text);
    }
    writer->thread_count++;
    ut_bytes_free(&text);
    free_thread(&thread);
    return written;
}

static bool write_rank(struct writer *writer, const struct ut_tau_rank *rank)
{
    uint32_t number = 0;

    for (size_t i = 0; i < rank->location_count; i++) {
        if (ut_location_kind(rank->locations[i].kind)->has_call_tree &&
            !write_thread(writer, rank, &rank->locations[i], number++))
            return false;
    }
    /* pprof would not look past a rank without a file. */
    return number > 0 || write_thread(writer, rank, NULL, 0);
}

static void tell_outcome(const struct writer *writer)
{
    uint32_t deepest = 0;

    for (uint32_t i = 0; i < writer->ranks.count; i++)
        deepest = UT_MAX(deepest, wanted_depth(writer, &writer->ranks.items[i]));
    if (deepest > allowed_depth(writer))
        ut_say("warning: the call tree is too deep for call paths of %" PRIu32
               " regions; they have the innermost %" PRIu32,
               deepest, allowed_depth(writer));
    if (writer->ranks.is_renumbered)
        ut_say("warning: the run's TAU nodes and contexts repeat or leave gaps, which pprof cannot "
               "read; the files are numbered by rank");
    ut_say("wrote the profile%s of %zu thread%s to %s%s", writer->thread_count == 1 ? "" : "s",
           writer->thread_count, writer->thread_count == 1 ? "" : "s", writer->options->output,
           writer->metrics.count > 1 ? ", in a folder for each metric" : "");
}

bool ut_export_tau(const struct ut_profile *profile, const struct ut_export_options *options)
{
    size_t most_stored = profile->mapping_size / sizeof(struct ut_profile_process);

    if (profile->stored_ranks > most_stored + MOST_ABSENT_RANKS) {
        ut_say("the profile has rank %" PRIu32
               " but lacks more than %d of those before it, for which TAU's tools need files",
               profile->stored_ranks - 1, MOST_ABSENT_RANKS);
        return false;
    }

    struct writer writer = { .profile = profile, .options = options };
    bool is_ready = ut_tau_ranks_find(&writer.ranks, profile) &&
                    ut_tau_regions_name(&writer.regions, profile) &&
                    ut_tau_metrics_list(&writer.metrics, profile) &&
                    ut_deep_stacks_find(&writer.deep, profile);
    bool done = is_ready ? prepare_directory(&writer) : fail(&writer, ENOMEM);

    for (uint32_t i = 0; done && i < writer.ranks.count; i++)
        done = write_rank(&writer, &writer.ranks.items[i]);
    if (done)
        tell_outcome(&writer);
    ut_new_files_end(&writer.files, done);
    UT_VECTOR_FREE(&writer.metrics);
    ut_tau_regions_free(&writer.regions);
    ut_deep_stacks_free(&writer.deep);
    free(writer.ranks.items);
    return done;
}
