#include "tool/report/wording.h"

#include "base/fitted_names.h"
#include "base/short_names.h"

enum { MOST_CALLERS = 3, MOST_RANGES = 4, LONGEST_NAME = 120, LONGEST_FUNCTION = 60 };

const struct ut_wait_name ut_wait_names[UT_WAIT_STATES] = {
    [UT_LATE_SENDER] = { "late_sender", "Late sender",
                         "Even out the work before the send, or send earlier and compute while the "
                         "message is under way." },
    [UT_LATE_RECEIVER] = { "late_receiver", "Late receiver",
                           "Post the receive earlier with MPI_Irecv, or send with MPI_Isend." },
    [UT_AT_BARRIER] = { "barrier", "Waiting at a barrier",
                        "Even out the work before the barrier, or remove the barrier if no data "
                        "depends on it." },
    [UT_AT_COLLECTIVE] = { "collective", "Waiting at a collective",
                           "Even out the work before the call, or overlap it with work by its "
                           "non-blocking form." },
    [UT_AT_LOCK] = { "lock_contention", "Lock contention",
                     "Move work out of the locked section, or give each thread or rank data of its "
                     "own." },
    [UT_AT_JOIN] = { "join", "Waiting at a join",
                     "Give the threads equal shares, or let them take small pieces of work from a "
                     "queue." },
    [UT_AT_CONDITION] = { "condition", "Waiting for a condition",
                          "Speed up the thread that signals, or run fewer threads that wait for "
                          "it." },
    [UT_LATE_POST] = { "late_post", "Late post",
                       "Call MPI_Win_post earlier on the target, or even out the work before it." },
    [UT_LATE_COMPLETE] = { "late_complete", "Late complete",
                           "Call MPI_Win_complete as soon as the origin's accesses are issued, or "
                           "even out the work before it." },
};

const struct ut_site *ut_site_in_program(const struct ut_profile *profile,
                                         const struct ut_site *site)
{
    while (site->host != UT_NO_SITE && ut_site_is_in_system_header(site))
        site = ut_profile_site(profile, site->host);
    return site;
}

void ut_put_name(struct ut_bytes *text, const char *name)
{
    struct ut_span short_name = ut_short_name(name);

    if (short_name.length <= LONGEST_FUNCTION)
        ut_text_put_cut(text, short_name, LONGEST_NAME);
    else
        ut_name_put_fitted(text, name, strstr(name, "::") ? LONGEST_FUNCTION : LONGEST_NAME);
}

uint32_t ut_program_caller_of(const struct ut_profile *profile, uint32_t path)
{
    const struct ut_path *paths = profile->paths.items;
    uint32_t nearest = UT_NONE;

    for (uint32_t at = path; paths[at].depth > 1; at = paths[at].parent) {
        const struct ut_region *caller = ut_region_on(profile, paths[at].parent);

        if (ut_region_is_of_runtime(caller))
            continue;
        if (ut_site_is_in_program(ut_profile_site(profile, paths[at].site)) ||
            !ut_region_is_frame(caller))
            return at;
        nearest = nearest == UT_NONE ? at : nearest;
    }
    return nearest == UT_NONE ? path : nearest;
}

/* The path on which the executable has called the library that this one is in; or UT_NONE. */
static uint32_t library_entry_of(const struct ut_profile *profile, uint32_t path)
{
    const struct ut_path *paths = profile->paths.items;

    for (uint32_t at = path; paths[at].depth > 1; at = paths[at].parent) {
        const struct ut_region *caller = ut_region_on(profile, paths[at].parent);

        if (!ut_region_is_frame(caller) ||
            (!ut_region_is_inlined_helper(caller) && !strstr(caller->file, ".so")))
            return ut_program_caller_of(profile, at);
    }
    return UT_NONE;
}

static bool is_called_by_frame(const struct ut_profile *profile, uint32_t path)
{
    uint32_t parent = profile->paths.items[path].parent;

    return parent != UT_NO_PARENT && ut_region_is_frame(ut_region_on(profile, parent));
}

static void put_call(struct ut_bytes *text, const struct ut_profile *profile, uint32_t path,
                     bool has_callers)
{
    const struct ut_site *site = ut_profile_site(profile, profile->paths.items[path].site);
    const struct ut_region *region = ut_region_on(profile, path);

    ut_put_name(text, region->name);
    if (site && (site = ut_site_in_program(profile, site))->line > 0) {
        ut_bytes_printf(text, " at %s:%" PRIu32, basename(site->place), site->line);
    } else if (site && !(has_callers && is_called_by_frame(profile, path))) {
        ut_bytes_printf(text, " from ");
        ut_put_name(text, site->function);
    } else if (region->line > 0 && *region->file &&
               UT_CLASS_PARADIGM(region->region_class) != UT_PARADIGM_OPENMP) {
        ut_bytes_printf(text, " at %s:%" PRIu32, basename(region->file), region->line);
    }
}

void ut_put_call(struct ut_bytes *text, const struct ut_profile *profile, uint32_t path)
{
    put_call(text, profile, path, false);
}

/* If the nearest callers are all a library's, the program's call of that library comes first. */
void ut_put_path(struct ut_bytes *text, const struct ut_profile *profile, uint32_t path)
{
    const struct ut_path *paths = profile->paths.items;
    uint32_t callers[MOST_CALLERS + 1], count = 0, most = MOST_CALLERS, at = paths[path].parent;
    uint32_t entry = library_entry_of(profile, path);

    if (entry != UT_NONE && ut_region_is_unnamed(ut_region_on(profile, paths[entry].parent)))
        entry = UT_NONE;
    if (entry != UT_NONE && paths[path].depth - paths[entry].depth > MOST_CALLERS) {
        ut_put_name(text, ut_region_on(profile, paths[entry].parent)->name);
        ut_bytes_printf(text, " > ");
        put_call(text, profile, entry, true);
        ut_bytes_printf(text, " > ");
        most--;
    } else if (entry != UT_NONE && paths[path].depth - paths[entry].depth == MOST_CALLERS) {
        most++;
    }
    for (; at != UT_NO_PARENT && paths[at].parent != UT_NO_PARENT; at = paths[at].parent) {
        /* One address is enough to find the place. */
        if (count == most || (count > 0 && ut_region_is_unnamed(ut_region_on(profile, at)) &&
                              ut_region_is_unnamed(ut_region_on(profile, callers[count - 1])))) {
            ut_bytes_printf(text, "... > ");
            break;
        }
        callers[count++] = at;
    }
    while (count-- > 0) {
        ut_put_name(text, ut_region_on(profile, callers[count])->name);
        ut_bytes_printf(text, " > ");
    }
    put_call(text, profile, path, true);
}

void ut_put_ranks(struct ut_bytes *text, const struct ut_ids *ranks)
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
        ut_put_ranks(text, &wait->culprits);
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

void ut_put_loss(struct ut_bytes *text, const struct ut_report *report, uint64_t ns)
{
    ut_bytes_printf(text, "%s (%.0f%% of all time)", UT_DURATION_TEXT(ns),
                    100 * ut_time_share(&report->time, ns));
}

void ut_put_traced_loss(struct ut_bytes *text, const struct ut_report *report, uint64_t ns)
{
    double share = ut_time_share(&report->time, ns) / ut_covered_share(report->analysis);

    if (ut_analysis_is_partial(report->analysis))
        ut_bytes_printf(text, "%s (%.0f%% of the traced time)", UT_DURATION_TEXT(ns),
                        100 * UT_MIN(share, 1.0));
    else
        ut_put_loss(text, report, ns);
}

/* A function below main is a narrow place already, and I/O is often only a line in a log. */
static bool narrows_down(const struct ut_profile *profile, uint32_t path, uint32_t next_call)
{
    uint32_t paradigm = UT_CLASS_PARADIGM(ut_region_on(profile, next_call)->region_class);
    uint32_t depth = profile->paths.items[path].depth;

    return profile->paths.items[next_call].site != UT_NO_SITE && paradigm != UT_PARADIGM_STACK &&
           (paradigm != UT_PARADIGM_IO || depth == 0) &&
           (depth <= 1 || !ut_region_is_frame(ut_region_on(profile, path)));
}

void ut_put_cause(struct ut_bytes *text, const struct ut_profile *profile, uint32_t path,
                  uint32_t next_call)
{
    uint32_t paradigm = UT_CLASS_PARADIGM(ut_region_on(profile, path)->region_class);
    bool is_deep = true;

    for (uint32_t at = path, level = 0; is_deep && level < MOST_CALLERS; level++) {
        is_deep = is_called_by_frame(profile, at);
        at = profile->paths.items[at].parent;
    }

    if (paradigm == UT_PARADIGM_ROOT)
        ut_bytes_printf(text, "its own code");
    else
        (is_deep ? ut_put_call : ut_put_path)(text, profile, path);
    if (next_call != UT_NONE && narrows_down(profile, path, next_call)) {
        ut_bytes_printf(text, ", before ");
        ut_put_call(text, profile, next_call);
    }
}

void ut_put_longest_path(struct ut_bytes *text, const struct ut_profile *profile, uint32_t path,
                         uint64_t path_ns, uint64_t all_ns)
{
    if (path_ns < all_ns - all_ns / 10) {
        ut_put_name(text, ut_region_on(profile, path)->name);
        ut_bytes_printf(text, ", %.0f%% of that in ", 100 * (double)path_ns / (double)all_ns);
    }
    ut_put_path(text, profile, path);
}

void ut_put_waiting(struct ut_bytes *text, const struct ut_report *report,
                    const struct ut_wait *wait, uint64_t ns, const char *title)
{
    const struct ut_profile *profile = report->profile;

    ut_bytes_printf(text, "%s: %s", title,
                    !wait->is_of_threads     ? ""
                    : profile->job.ranks > 1 ? "threads of "
                                             : "threads");
    if (!wait->is_of_threads || profile->job.ranks > 1)
        ut_put_ranks(text, &wait->ranks);
    ut_bytes_printf(text, !wait->is_of_threads && wait->ranks.count == 1 ? " waits " : " wait ");
    ut_put_traced_loss(text, report, ns);
    ut_bytes_printf(text, " in ");
    ut_put_longest_path(text, profile, wait->path, wait->ns, ns);
}

void ut_put_wait(struct ut_bytes *text, const struct ut_report *report, const struct ut_wait *wait,
                 uint64_t ns, const char *title)
{
    const struct ut_profile *profile = report->profile;

    ut_put_waiting(text, report, wait, ns, title);
    ut_bytes_printf(text, wait->culprits_part > 0 && wait->culprits_part < 0.5 ? ", most often for "
                                                                               : " for ");
    ut_put_culprit(text, profile, wait);
    if (!wait->is_of_threads && !has_several_culprits(wait) &&
        wait->peer.rank != wait->culprit.rank)
        ut_bytes_printf(text, " (by way of rank %" PRIu32 ")", wait->peer.rank);
    if (wait->cause != UT_NONE && report->calls[wait->cause] != report->calls[wait->path]) {
        ut_bytes_printf(text, ", %s %s in ", has_several_culprits(wait) ? "of which each" : "which",
                        wait->kind == UT_AT_LOCK ? "holds the lock" : "spends that time");
        ut_put_cause(text, profile, wait->cause, wait->cause_before);
    }
    ut_bytes_printf(text, ".");
}

void ut_put_file(struct ut_bytes *text, const struct ut_profile *profile, uint32_t file)
{
    const char *name = basename(profile->files.items[file].name);

    ut_text_put_cut(text, (struct ut_span){ name, strlen(name) }, LONGEST_NAME);
}
