#include "tool/analysis/cause_times.h"

#include "tool/analysis/owners.h"

/* A line is named if it has this share of the excess. */
#define NOTABLE_LINE 0.25

/* The profile counts the waiting between polls for the code around them. */
static bool waits_within(const struct ut_pass *pass, const struct ut_loss *loss)
{
    return loss->wait != UT_NONE &&
           ut_path_is_within(pass->profile, pass->analysis->waits.items[loss->wait].path,
                             loss->cause);
}

static double time_in_cause(const struct ut_pass *pass, const struct ut_pass_location *location,
                            const struct ut_path_times *times, const struct ut_loss *loss)
{
    const struct ut_profile *profile = pass->profile;
    double ns = 0;

    UT_FOR_EACH(time, *times) {
        if (ut_path_is_within(profile, time->path, loss->cause) && pass->is_work[time->path] &&
            (profile->paths.items[loss->cause].depth > 0 ||
             pass->traced[time->path] == loss->cause))
            ns += (double)time->ns;
    }
    return waits_within(pass, loss) ? ns - (double)location->times.thread.waiting_between_polls_ns
                                    : ns;
}

/* Of one rank's threads that live side by side, the longest time counts. Such groups add up. */
struct rank_time {
    double longest_ns;
    uint64_t until;
};

static void add_thread(double *ns, struct rank_time *group, const struct ut_location_times *times,
                       double own_ns)
{
    if (times->thread.first_ns >= group->until)
        group->longest_ns = 0;
    *ns += fmax(own_ns - group->longest_ns, 0);
    *group = (struct rank_time){ fmax(own_ns, group->longest_ns),
                                 UT_MAX(group->until, times->ended_ns) };
}

double *ut_times_in_causes(const struct ut_pass *pass, const struct ut_loss_drafts *drafts)
{
    size_t ranks = ut_trace_rank_count(&pass->index->trace);
    double *ns = UT_NEW(double, drafts->count *ranks);
    struct rank_time *groups = UT_NEW(struct rank_time, drafts->count * ranks);
    struct ut_path_times times = { 0 };

    for (uint32_t i = 0;
         drafts->count > 0 && ut_is_imbalance(&drafts->items->loss) && i < pass->location_count;
         i++) {
        const struct ut_pass_location *location = &pass->locations[i];

        if (!location->is_present)
            continue;
        ut_read_work_times(pass->profile, location->stored, &times);
        for (size_t d = 0; d < drafts->count && ut_is_imbalance(&drafts->items[d].loss); d++) {
            size_t place = d * ranks + location->times.thread.rank;
            double own_ns = time_in_cause(pass, location, &times, &drafts->items[d].loss);

            if (own_ns > 0)
                add_thread(&ns[place], &groups[place], &location->times, own_ns);
        }
    }
    UT_VECTOR_FREE(&times);
    free(groups);
    return ns;
}

/* Whether the profile's times in the cause are this loss's alone, and all in the main threads'
 * steps. */
static bool is_all_in_steps(const struct ut_pass *pass, const struct ut_loss_drafts *drafts,
                            const struct ut_loss_draft *draft)
{
    uint32_t cause = draft->loss.cause;

    UT_FOR_EACH(other, *drafts) {
        if (other != draft && ut_is_imbalance(&other->loss) &&
            ut_path_is_within(pass->profile, other->loss.cause, cause))
            return false;
    }
    for (uint32_t i = 0; i < pass->location_count; i++) {
        if (pass->locations[i].late_ns > 0)
            return false;
    }
    return !pass->index->contents.facts.has_pauses && !ut_pass_lacks_time(pass) &&
           pass->profile->paths.items[cause].sums.other_threads_ns == 0;
}

/* A rank that takes over work has only its waiting to do that in. */
static double most_even_gain(const struct ut_analysis *analysis, const double *ns,
                             const uint8_t *roles)
{
    double mean_ns = 0, members = 0, most_ns = HUGE_VAL;

    UT_FOR_EACH(times, analysis->ranks) {
        mean_ns += roles[times->rank] == UT_BYSTANDER ? 0 : ns[times->rank];
        members += roles[times->rank] != UT_BYSTANDER;
    }
    UT_FOR_EACH(times, analysis->ranks) {
        uint64_t busy_ns =
            ut_minus(times->useful_ns + times->mpi_ns + times->no_core_ns, times->waiting_ns);

        if (roles[times->rank] == UT_PARTNER)
            most_ns = fmin(most_ns, (double)ut_minus(analysis->runtime_ns, busy_ns) -
                                        (mean_ns / members - ns[times->rank]));
    }
    return fmax(most_ns, 0);
}

/* The line of the cause's function on which the culprit has the largest excess of samples. */
static uint32_t find_line(const struct ut_pass *pass, const struct ut_loss *loss)
{
    const struct ut_profile *profile = pass->profile;
    const char *function = profile->regions.items[profile->paths.items[loss->cause].region].name;
    double *own = UT_NEW(double, profile->sites.count), threads = 0;
    double most = NOTABLE_LINE * (double)ut_minus(loss->culprit_ns, loss->partners_ns);
    uint32_t line = UT_NO_SITE;

    for (uint32_t i = 0; i < pass->location_count; i++) {
        const struct ut_pass_location *location = &pass->locations[i];
        struct ut_location_content content;

        if (!location->is_present || location->times.thread.rank != loss->culprit.rank)
            continue;
        ut_must(ut_location_read(location->stored, &content) ? &content : NULL);
        UT_FOR_EACH(sampled, content.lines)
            own[sampled->site] += (double)sampled->ns;
        threads += content.lines.count > 0;
        ut_location_content_free(&content);
    }
    for (uint32_t i = 0; threads > 0 && i < profile->sites.count; i++) {
        const struct ut_site *site = &profile->sites.items[i];
        double excess = own[i] - ((double)site->sampled_ns - own[i]) /
                                     (double)(pass->analysis->ranks.count - 1);

        if (excess > most && ut_site_is_in_program(site) && strcmp(site->function, function) == 0)
            line = i, most = excess;
    }
    free(own);
    return line;
}

void ut_consult_profile(const struct ut_pass *pass, const struct ut_loss_drafts *drafts,
                        struct ut_loss_draft *draft, const double *ns)
{
    const struct ut_loss *loss = &draft->loss;
    const struct ut_sums *sums = &pass->profile->paths.items[loss->cause].sums;
    double sampled = pass->traced[loss->cause] == loss->cause
                         ? 0
                         : (double)sums->sampled_ns / (double)UT_MAX(sums->inclusive_ns, 1);

    draft->loss.line = find_line(pass, loss);
    if (!is_all_in_steps(pass, drafts, draft))
        return;
    draft->excess.excess_ns = (double)ut_minus(loss->culprit_ns, loss->partners_ns);
    draft->excess.error_ns =
        sqrt(UT_USUAL_SAMPLE_NS * sampled * (double)(loss->culprit_ns + loss->partners_ns));
    draft->most_even_ns = most_even_gain(pass->analysis, ns, draft->excess.roles);
}
