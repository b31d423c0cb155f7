/* Threads sleep for much of the run, and not in MPI, in I/O or for other threads. */
#include "tool/report/findings/findings.h"

#define MUCH_SLEEP 0.2

static void add(const struct ut_report *report, struct ut_findings *findings,
                const struct ut_path_group *function)
{
    uint64_t ns = UT_MIN(function->ns, report->time.of[UT_SLEEPING]);
    struct ut_finding *finding = ut_finding_add(
        findings, "hot_spot", ns, UT_PART_OF_WORK * ut_time_weight(&report->time, ns, true),
        function->longest.path);
    bool is_placed = report->profile->paths.items[finding->path].parent != UT_NO_PARENT;

    finding->cause = is_placed ? finding->path : UT_NONE;
    ut_finding_shorten(finding, "With a tenth less of that", UT_PART_OF_WORK);
    for (uint32_t i = 0; i < report->profile->paths.count; i++) {
        if (report->time.paths[i].activity == UT_IN_PROGRAM &&
            report->time.paths[i].states.asleep_ns > report->time.paths[i].ns / 2 &&
            ut_region_on(report->profile, report->owners[i]) ==
                ut_region_on(report->profile, finding->path))
            ut_finding_add_path(finding, i);
    }
    UT_ADD(&finding->extra, UT_FLAG("asleep", true));
    ut_bytes_printf(&finding->sentence, "Sleeping: threads are blocked for ");
    ut_put_loss(&finding->sentence, report, ns);
    ut_bytes_printf(&finding->sentence, is_placed ? " in " : " outside all recorded calls");
    if (is_placed)
        ut_put_longest_path(&finding->sentence, report->profile, finding->path,
                            function->longest.ns, function->ns);
    ut_bytes_printf(&finding->sentence, ".");
    ut_bytes_printf(&finding->advice,
                    "Look for a sleep, or for a wait on a socket, a device, a mapped file or "
                    "another process.");
}

struct ut_idle_times *ut_idle_times_by_owner(const struct ut_report *report)
{
    const struct ut_profile *profile = report->profile;
    struct ut_idle_times *times = UT_NEW(struct ut_idle_times, profile->paths.count);

    for (uint32_t i = 0; i < profile->paths.count; i++) {
        const struct ut_path_split *path = &report->time.paths[i];
        uint32_t caller = profile->paths.items[i].parent;

        if (path->activity == UT_IN_PROGRAM)
            times[report->owners[i]].asleep_ns +=
                ut_minus(path->states.asleep_ns, path->waiting_ns);
        else if (caller != UT_NO_PARENT)
            times[report->owners[caller]].spinning_ns += path->between_polls_ns;
    }
    for (struct ut_idle_times *own = times; own < times + profile->paths.count; own++) {
        uint64_t between_polls_ns = UT_MIN(own->asleep_ns, own->spinning_ns);

        own->asleep_ns -= between_polls_ns;
        own->spinning_ns -= between_polls_ns;
    }
    return times;
}

void ut_detect_sleeping(const struct ut_report *report, struct ut_findings *findings)
{
    const struct ut_profile *profile = report->profile;
    uint64_t all_ns = report->time.of[UT_SLEEPING];

    if (all_ns < UT_LEAST_HOT_NS || ut_time_weight(&report->time, all_ns, true) < MUCH_SLEEP)
        return;

    struct ut_path_group *functions = UT_NEW(struct ut_path_group, profile->regions.count);
    const struct ut_path_group *longest = functions;
    struct ut_idle_times *times = ut_idle_times_by_owner(report);

    UT_FOR_EACH(finding, *findings) {
        if (finding->shortening.has_polls && finding->cause != UT_NONE)
            times[finding->cause].asleep_ns =
                ut_minus(times[finding->cause].asleep_ns, finding->ns);
    }
    for (uint32_t i = 0; i < profile->paths.count; i++) {
        struct ut_path_group *function = &functions[profile->paths.items[i].region];

        /* A process is likely to sleep in its root because it waits for its children. */
        if (profile->children.count == 0 || profile->paths.items[i].parent != UT_NO_PARENT)
            ut_path_group_add(function, i, times[i].asleep_ns);
        longest = function->ns > longest->ns ? function : longest;
    }
    free(times);
    if (ut_loss_reaches(report, longest->ns, UT_UNHEALTHY))
        add(report, findings, longest);
    free(functions);
}
