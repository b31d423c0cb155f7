/* Why the times of a run cannot stand for all of its program's work. */
#include "tool/diff/runs.h"

#include "base/text.h"

/* The first that any rank has is named, so a cause comes before its consequences. */
static const struct {
    uint32_t gaps;
    const char *text;
} causes[] = {
    { UT_GAP_KILLED | UT_GAP_CHECKPOINT, "ended abruptly, as by a kill or a crash" },
    { UT_GAP_MISSING, "left no events that can be read" },
    { UT_GAP_UNFINISHED, "did not come to a normal end" },
    { UT_GAP_NO_MEMORY, "dropped events for lack of memory" },
};

/* Takes the list of ranks. */
static bool put_ranks(struct ut_bytes *text, const struct ut_profile *profile, struct ut_ids *ranks,
                      const char *what)
{
    bool has_any = ranks->count > 0;

    UT_VECTOR_SORT(ranks, ut_ascending);
    if (has_any && profile->job.ranks > 1)
        ut_text_put_numbers(text, "rank", ranks);
    if (has_any)
        ut_bytes_printf(text, "%s %s", profile->job.ranks > 1 ? "" : "the program", what);
    UT_VECTOR_FREE(ranks);
    return has_any;
}

static bool put_gaps(struct ut_bytes *text, const struct ut_profile *profile)
{
    for (size_t i = 0; i < UT_COUNT_OF(causes); i++) {
        struct ut_ids ranks = { 0 };

        UT_FOR_EACH(ending, profile->endings) {
            if (ending->gaps & causes[i].gaps)
                *UT_APPEND(&ranks) = ending->rank;
        }
        if (put_ranks(text, profile, &ranks, causes[i].text))
            return true;
    }
    return false;
}

/* The profile that is made of an archive has no run id. */
static bool put_partial_profile(struct ut_bytes *text, const struct ut_profile *profile)
{
    if (!profile->job.complete)
        ut_bytes_printf(text, "%s",
                        profile->run_id[0] ? "it is a snapshot of a process that still ran"
                                           : "its archive is damaged or cut off");
    return !profile->job.complete;
}

/* That of the first rank that has failed; 0 if none is known to have. */
static int64_t exit_status_of(const struct ut_profile *profile)
{
    UT_FOR_EACH(ending, profile->endings) {
        if (ending->exit_status != 0)
            return ending->exit_status;
    }
    return 0;
}

static bool put_failure(struct ut_bytes *text, const struct ut_profile *profile,
                        const struct ut_profile *other)
{
    int64_t status = exit_status_of(profile);

    if (status == 0 || status == exit_status_of(other))
        return false;
    ut_bytes_printf(text, "the program exited with %" PRId64 ", unlike in another run", status);
    return true;
}

static bool has_rank_off(const struct ut_profile *profile)
{
    UT_FOR_EACH(ending, profile->endings) {
        if (ending->was_off)
            return true;
    }
    return false;
}

static bool put_switched_off(struct ut_bytes *text, const struct ut_profile *profile,
                             const struct ut_profile *other)
{
    struct ut_ids ranks = { 0 };

    if (has_rank_off(other))
        return false;
    UT_FOR_EACH(ending, profile->endings) {
        if (ending->was_off)
            *UT_APPEND(&ranks) = ending->rank;
    }
    return put_ranks(text, profile, &ranks,
                     "had the library missing or off, unlike any in another run");
}

/* A pause that all runs have is taken to be meant. */
static bool put_lost_middle(struct ut_bytes *text, const struct ut_compared_runs *runs,
                            const struct ut_compared_run *run)
{
    bool is_lost = run->has_gap;

    UT_FOR_EACH(other, *runs)
        is_lost |= run->has_pause && !other->has_pause;
    if (is_lost)
        ut_bytes_printf(text, "its archive lacks a part of the run");
    return is_lost;
}

static bool has_time(const struct ut_profile *profile)
{
    UT_FOR_EACH(path, profile->paths) {
        if (path->sums.exclusive_ns > 0 &&
            !ut_region_starts_or_ends_mpi(&profile->regions.items[path->region]))
            return true;
    }
    return false;
}

/* A run that has neither fault, if there is one, so that two failures do not excuse each other. */
static const struct ut_profile *model_for(const struct ut_compared_runs *runs,
                                          const struct ut_compared_run *run)
{
    UT_FOR_EACH(other, *runs) {
        if (exit_status_of(other->profile) == 0 && !has_rank_off(other->profile))
            return other->profile;
    }
    return ut_first_run(runs, run->side == UT_BEFORE ? UT_AFTER : UT_BEFORE)->profile;
}

bool ut_put_why_incomplete(struct ut_bytes *text, const struct ut_compared_runs *runs,
                           const struct ut_compared_run *run)
{
    const struct ut_profile *profile = run->profile, *other = model_for(runs, run);

    if (put_gaps(text, profile) || put_partial_profile(text, profile) ||
        put_lost_middle(text, runs, run) || put_failure(text, profile, other) ||
        put_switched_off(text, profile, other))
        return true;
    if (has_time(profile))
        return false;
    ut_bytes_printf(text, "it has no recorded time");
    return true;
}
