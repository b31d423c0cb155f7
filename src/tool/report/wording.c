#include "tool/report/wording.h"

#include "base/short_names.h"
#include "base/text.h"

#include <inttypes.h>

enum { MOST_CALLERS = 3, MOST_RANGES = 4, LONGEST_NAME = 120 };

const struct ut_wait_name ut_wait_names[UT_WAIT_STATES] = {
    [UT_LATE_SENDER] = { "late_sender", "Late sender" },
    [UT_LATE_RECEIVER] = { "late_receiver", "Late receiver" },
    [UT_AT_BARRIER] = { "barrier", "Waiting at a barrier" },
    [UT_AT_COLLECTIVE] = { "collective", "Waiting at a collective" },
    [UT_AT_LOCK] = { "lock_contention", "Lock contention" },
};

const struct ut_site *ut_site_in_program(const struct ut_profile *profile,
                                         const struct ut_site *site)
{
    while (site->host != UT_NO_SITE && strstr(site->place, "/include/") &&
           (ut_starts_with(site->place, "/usr/") || strstr(site->place, "/c++/")))
        site = ut_profile_site(profile, site->host);
    return site;
}

static const struct ut_region *region_of(const struct ut_profile *profile, uint32_t path)
{
    return &profile->regions.items[profile->paths.items[path].region];
}

static void put_name(struct ut_bytes *text, const char *name)
{
    ut_text_put_cut(text, ut_short_name(name), LONGEST_NAME);
}

void ut_put_call(struct ut_bytes *text, const struct ut_profile *profile, uint32_t path)
{
    const struct ut_site *site = ut_profile_site(profile, profile->paths.items[path].site);
    const struct ut_region *region = region_of(profile, path);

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
        put_name(text, region_of(profile, callers[count])->name);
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
        ut_bytes_printf(text, "thread %" PRIu32 " of the same rank", wait->own_thread);
    else if (profile->job.ranks == 1)
        ut_bytes_printf(text, "thread %" PRIu32, culprit.thread);
    else
        ut_bytes_printf(text, "thread %" PRIu32 " of rank %" PRIu32, culprit.thread, culprit.rank);
}

static void put_share(struct ut_bytes *text, const struct ut_analysis *analysis, uint64_t ns,
                      bool of_threads)
{
    char time[UT_NUMBER_SIZE];

    ut_bytes_printf(text, "%s (%.0f%% of all time)", ut_text_duration(time, ns),
                    100 * ut_analysis_share(analysis, ns, of_threads));
}

static void put_cost(struct ut_bytes *text, const struct ut_analysis *analysis, uint64_t ns)
{
    put_share(text, analysis, ns, false);
}

/* Without regions, the next call is all that tells where a program is. */
static void put_cause(struct ut_bytes *text, const struct ut_profile *profile, uint32_t path,
                      uint32_t next_call)
{
    uint32_t paradigm = UT_CLASS_PARADIGM(region_of(profile, path)->region_class);

    if (paradigm == UT_PARADIGM_ROOT)
        ut_bytes_printf(text, "its own code");
    else
        ut_put_path(text, profile, path);
    if (next_call != UT_NONE && profile->paths.items[next_call].site != UT_NO_SITE &&
        UT_CLASS_PARADIGM(region_of(profile, next_call)->region_class) != UT_PARADIGM_STACK) {
        ut_bytes_printf(text, ", before ");
        ut_put_call(text, profile, next_call);
    }
}

static void put_wait(struct ut_bytes *text, const struct ut_profile *profile,
                     const struct ut_analysis *analysis, const struct ut_wait *wait,
                     const char *title)
{
    ut_bytes_printf(text, "%s: %s", title ? title : ut_wait_names[wait->kind].title,
                    !wait->is_of_threads     ? ""
                    : profile->job.ranks > 1 ? "threads of "
                                             : "threads");
    if (!wait->is_of_threads || profile->job.ranks > 1)
        put_ranks(text, &wait->ranks);
    ut_bytes_printf(text, !wait->is_of_threads && wait->ranks.count == 1 ? " waits " : " wait ");
    put_share(text, analysis, wait->ns, wait->is_of_threads);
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
        put_cause(text, profile, wait->cause, wait->cause_before);
    }
    ut_bytes_printf(text, ".");
}

static void put_imbalance(struct ut_bytes *text, const struct ut_profile *profile,
                          const struct ut_analysis *analysis, const struct ut_finding *finding)
{
    char most[UT_NUMBER_SIZE], mean[UT_NUMBER_SIZE];

    ut_bytes_printf(text,
                    "Load imbalance: rank %" PRIu32 " computes for %s, and the mean rank for %s.",
                    finding->rank, ut_text_duration(most, analysis->most_useful_ns),
                    ut_text_duration(mean, analysis->mean_useful_ns));
    if (finding->wait) {
        ut_bytes_printf(text, " ");
        put_wait(text, profile, analysis, finding->wait, NULL);
        return;
    }
    ut_bytes_printf(text, " That leaves ");
    put_cost(text, analysis, finding->ns);
    ut_bytes_printf(text, " unused");
    if (finding->path != UT_NONE) {
        ut_bytes_printf(text, "; the critical path is longest in ");
        put_cause(text, profile, finding->path, UT_NONE);
    }
    ut_bytes_printf(text, ".");
}

static void put_transfer(struct ut_bytes *text, const struct ut_profile *profile,
                         const struct ut_analysis *analysis, const struct ut_finding *finding)
{
    const struct ut_sums *sums = &profile->paths.items[finding->path].sums;
    uint64_t moved = ut_statistics_moved_bytes(&sums->statistics);
    char size[UT_NUMBER_SIZE];
    bool is_transfer = finding->kind == UT_FOUND_TRANSFER;

    ut_bytes_printf(text, is_transfer ? "Slow communication: " : "Time in MPI: ");
    ut_put_path(text, profile, finding->path);
    ut_bytes_printf(text, " takes ");
    put_cost(text, analysis, finding->ns);
    ut_bytes_printf(text, "%s in %" PRIu64 " call%s",
                    is_transfer ? " apart from waiting for late ranks," : "", sums->visits,
                    sums->visits == 1 ? "" : "s");
    if (moved > 0)
        ut_bytes_printf(text, " of %s on average",
                        ut_text_size(size, moved / UT_MAX(sums->visits, 1)));
    ut_bytes_printf(text,
                    is_transfer ? "." : ". The trace does not show whether it waits, or for whom.");
}

static void put_idle(struct ut_bytes *text, const struct ut_profile *profile,
                     const struct ut_analysis *analysis, const struct ut_finding *finding)
{
    ut_bytes_printf(text, "Idle threads: OpenMP's workers have nothing to do for ");
    put_share(text, analysis, finding->ns, true);
    if (finding->path != UT_NONE) {
        ut_bytes_printf(text, ", most often while the main thread is in ");
        put_cause(text, profile, finding->path, UT_NONE);
    }
    ut_bytes_printf(text, ".");
}

static void put_file(struct ut_bytes *text, const struct ut_profile *profile, uint32_t file)
{
    const char *name = basename(profile->files.items[file].name);

    ut_text_put_cut(text, (struct ut_span){ name, strlen(name) }, LONGEST_NAME);
}

static void put_small_writes(struct ut_bytes *text, const struct ut_profile *profile,
                             const struct ut_analysis *analysis, const struct ut_finding *finding)
{
    char size[UT_NUMBER_SIZE];

    ut_bytes_printf(text, "Many small writes: ");
    ut_put_path(text, profile, finding->path);
    ut_bytes_printf(text, " takes ");
    put_cost(text, analysis, finding->ns);
    ut_bytes_printf(text, " in %" PRIu64 " writes of %s on average, chiefly to ",
                    finding->counts.passes,
                    ut_text_size(size, finding->counts.bytes_passed / finding->counts.passes));
    put_file(text, profile, finding->file);
    ut_bytes_printf(text, ".");
}

static void put_lone_io(struct ut_bytes *text, const struct ut_profile *profile,
                        const struct ut_finding *finding)
{
    char size[UT_NUMBER_SIZE], time[UT_NUMBER_SIZE];

    ut_bytes_printf(text,
                    "One rank does the I/O: rank %" PRIu32 " of %" PRIu32
                    " moves %.0f%% of all bytes (%s) in %s, chiefly in ",
                    finding->rank, profile->job.ranks, 100 * finding->bytes_part,
                    ut_text_size(size, finding->counts.bytes_read + finding->counts.bytes_written),
                    ut_text_duration(time, finding->ns));
    ut_put_path(text, profile, finding->path);
    ut_bytes_printf(text, ", on ");
    put_file(text, profile, finding->file);
    ut_bytes_printf(text, ".");
}

void ut_put_finding(struct ut_bytes *text, const struct ut_profile *profile,
                    const struct ut_analysis *analysis, const struct ut_finding *finding)
{
    if (finding->kind == UT_FOUND_WAIT)
        put_wait(text, profile, analysis, finding->wait, NULL);
    else if (finding->kind == UT_FOUND_THREAD_IMBALANCE)
        put_wait(text, profile, analysis, finding->wait, "Thread imbalance");
    else if (finding->kind == UT_FOUND_IDLE_THREADS)
        put_idle(text, profile, analysis, finding);
    else if (finding->kind == UT_FOUND_SMALL_WRITES)
        put_small_writes(text, profile, analysis, finding);
    else if (finding->kind == UT_FOUND_LONE_IO)
        put_lone_io(text, profile, finding);
    else if (finding->kind == UT_FOUND_IMBALANCE)
        put_imbalance(text, profile, analysis, finding);
    else
        put_transfer(text, profile, analysis, finding);
}

void ut_put_verdict(struct ut_bytes *text, const struct ut_analysis *analysis)
{
    if (analysis->much_mpi_ns > 0) {
        ut_bytes_printf(text, "No finding, but MPI takes ");
        put_cost(text, analysis, analysis->much_mpi_ns);
        ut_bytes_printf(text, " apart from the waiting that was found.");
        return;
    }
    ut_bytes_printf(text, "%s: waiting takes ",
                    analysis->is_paired ? "Healthy" : "Healthy as far as the trace shows");
    put_share(text, analysis, analysis->waiting_ns, true);
    ut_bytes_printf(text, ".");
}
