#include "tool/report/wording.h"

#include "base/short_names.h"

enum { MOST_CALLERS = 3, MOST_RANGES = 4, LONGEST_NAME = 120 };

const struct ut_wait_name ut_wait_names[UT_WAIT_STATES] = {
    [UT_LATE_SENDER] = { "late_sender", "Late sender" },
    [UT_LATE_RECEIVER] = { "late_receiver", "Late receiver" },
    [UT_AT_BARRIER] = { "barrier", "Waiting at a barrier" },
    [UT_AT_COLLECTIVE] = { "collective", "Waiting at a collective" },
    [UT_AT_LOCK] = { "lock_contention", "Lock contention" },
    [UT_AT_JOIN] = { "join", "Waiting at a join" },
    [UT_AT_CONDITION] = { "condition", "Waiting for a condition" },
};

const struct ut_site *ut_site_in_program(const struct ut_profile *profile,
                                         const struct ut_site *site)
{
    while (site->host != UT_NO_SITE && strstr(site->place, "/include/") &&
           (ut_starts_with(site->place, "/usr/") || strstr(site->place, "/c++/")))
        site = ut_profile_site(profile, site->host);
    return site;
}

static void put_name(struct ut_bytes *text, const char *name)
{
    ut_text_put_cut(text, ut_short_name(name), LONGEST_NAME);
}

void ut_put_call(struct ut_bytes *text, const struct ut_profile *profile, uint32_t path)
{
    const struct ut_site *site = ut_profile_site(profile, profile->paths.items[path].site);
    const struct ut_region *region = ut_region_on(profile, path);

    put_name(text, region->name);
    if (site && (site = ut_site_in_program(profile, site))->line > 0) {
        ut_bytes_printf(text, " at %s:%" PRIu32, basename(site->place), site->line);
    } else if (site) {
        ut_bytes_printf(text, " from ");
        put_name(text, site->function);
    } else if (region->line > 0 && *region->file &&
               UT_CLASS_PARADIGM(region->region_class) != UT_PARADIGM_OPENMP) {
        ut_bytes_printf(text, " at %s:%" PRIu32, basename(region->file), region->line);
    }
}

void ut_put_path(struct ut_bytes *text, const struct ut_profile *profile, uint32_t path)
{
    uint32_t callers[MOST_CALLERS], count = 0, at = profile->paths.items[path].parent;

    for (; at != UT_NO_PARENT && profile->paths.items[at].parent != UT_NO_PARENT;
         at = profile->paths.items[at].parent) {
        if (count == MOST_CALLERS) {
            ut_bytes_printf(text, "... > ");
            break;
        }
        callers[count++] = at;
    }
    while (count-- > 0) {
        put_name(text, ut_region_on(profile, callers[count])->name);
        ut_bytes_printf(text, " > ");
    }
    ut_put_call(text, profile, path);
}

static void put_ranks(struct ut_bytes *text, const struct ut_ids *ranks)
{
    const uint32_t *numbers = ranks->items;
    size_t ranges = 1;

    for (size_t i = 1; i < ranks->count; i++)
        ranges += numbers[i] != numbers[i - 1] + 1;
    if (ranges > MOST_RANGES)
        ut_bytes_printf(text, "%zu ranks", ranks->count);
    else
        ut_text_put_numbers(text, "rank", ranks);
}

static bool has_several_culprits(const struct ut_wait *wait)
{
    return !wait->is_of_threads && wait->culprits.count > 1;
}

void ut_put_culprit(struct ut_bytes *text, const struct ut_profile *profile,
                    const struct ut_wait *wait)
{
    struct ut_thread_id culprit = wait->culprit;

    if (culprit.rank == UT_NONE)
        ut_bytes_printf(text, "a throttled thread, which UNITRACE_THROTTLE=off names");
    else if (has_several_culprits(wait))
        put_ranks(text, &wait->culprits);
    else if (!wait->is_of_threads && culprit.thread == 0)
        ut_bytes_printf(text, "rank %" PRIu32, culprit.rank);
    else if (wait->own_thread != UT_NONE && wait->ranks.count > 1)
        ut_bytes_printf(text, "thread %" PRIu32 " of the same %s", wait->own_thread,
                        culprit.process > 0 ? "process" : "rank");
    else if (culprit.process > 0)
        ut_bytes_printf(text, "thread %" PRIu32 " of process %" PRIu32 " of rank %" PRIu32,
                        culprit.thread, culprit.process, culprit.rank);
    else if (profile->job.ranks == 1)
        ut_bytes_printf(text, "thread %" PRIu32, culprit.thread);
    else
        ut_bytes_printf(text, "thread %" PRIu32 " of rank %" PRIu32, culprit.thread, culprit.rank);
}

void ut_put_loss(struct ut_bytes *text, const struct ut_analysis *analysis, uint64_t ns,
                 bool of_threads)
{
    ut_bytes_printf(text, "%s (%.0f%% of all time)", UT_DURATION_TEXT(ns),
                    100 * ut_analysis_share(analysis, ns, of_threads));
}

void ut_put_cause(struct ut_bytes *text, const struct ut_profile *profile, uint32_t path,
                  uint32_t next_call)
{
    uint32_t paradigm = UT_CLASS_PARADIGM(ut_region_on(profile, path)->region_class);

    if (paradigm == UT_PARADIGM_ROOT)
        ut_bytes_printf(text, "its own code");
    else
        ut_put_path(text, profile, path);
    if (next_call != UT_NONE && profile->paths.items[next_call].site != UT_NO_SITE &&
        UT_CLASS_PARADIGM(ut_region_on(profile, next_call)->region_class) != UT_PARADIGM_STACK) {
        ut_bytes_printf(text, ", before ");
        ut_put_call(text, profile, next_call);
    }
}

void ut_put_wait(struct ut_bytes *text, const struct ut_analysis *analysis,
                 const struct ut_wait *wait, const char *title)
{
    const struct ut_profile *profile = analysis->profile;

    ut_bytes_printf(text, "%s: %s", title,
                    !wait->is_of_threads     ? ""
                    : profile->job.ranks > 1 ? "threads of "
                                             : "threads");
    if (!wait->is_of_threads || profile->job.ranks > 1)
        put_ranks(text, &wait->ranks);
    ut_bytes_printf(text, !wait->is_of_threads && wait->ranks.count == 1 ? " waits " : " wait ");
    ut_put_loss(text, analysis, wait->ns, wait->is_of_threads);
    ut_bytes_printf(text, " in ");
    ut_put_path(text, profile, wait->path);
    ut_bytes_printf(text, wait->culprits_part > 0 && wait->culprits_part < 0.5 ? ", most often for "
                                                                               : " for ");
    ut_put_culprit(text, profile, wait);
    if (!wait->is_of_threads && !has_several_culprits(wait) &&
        wait->peer.rank != wait->culprit.rank)
        ut_bytes_printf(text, " (by way of rank %" PRIu32 ")", wait->peer.rank);
    if (wait->cause != UT_NONE) {
        ut_bytes_printf(text, has_several_culprits(wait) ? ", of which each spends that time in "
                                                         : ", which spends that time in ");
        ut_put_cause(text, profile, wait->cause, wait->cause_before);
    }
    ut_bytes_printf(text, ".");
}

void ut_put_file(struct ut_bytes *text, const struct ut_profile *profile, uint32_t file)
{
    const char *name = basename(profile->files.items[file].name);

    ut_text_put_cut(text, (struct ut_span){ name, strlen(name) }, LONGEST_NAME);
}
