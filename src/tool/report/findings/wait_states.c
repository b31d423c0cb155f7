/* Waits are reported when together they take an unhealthy share of the run. The findings are then
 * the longest wait, and any other that is worth naming. A join is no loss in itself, and counts
 * only if uneven threads leave time unused. */
#include "tool/report/findings/findings.h"

/* The waits of one kind in one call, which stacks may have spread over many paths. */
struct group {
    const struct ut_wait *longest;
    uint64_t ns, unused_ns;
    bool is_reported;
};

struct groups UT_VECTOR(struct group);

static struct groups group_waits(const struct ut_report *report, const struct ut_findings *findings)
{
    struct groups groups = { 0 };
    struct ut_map indices = { 0 };

    UT_FOR_EACH(wait, report->analysis->waits) {
        struct ut_map_slot *slot =
            ut_map_slot(&indices, UT_PAIR(wait->kind + 1, report->calls[wait->path]));
        struct group *group =
            slot->number > 0 && groups.items ? &groups.items[slot->number - 1] : UT_APPEND(&groups);

        if (slot->number == 0) {
            slot->number = groups.count;
            group->longest = wait;
        }
        group->ns += wait->ns;
        group->unused_ns += wait->unused_ns;
        UT_FOR_EACH(finding, *findings)
            group->is_reported |= finding->wait == wait;
    }
    ut_map_free(&indices);
    return groups;
}

uint64_t ut_wait_in_call_ns(const struct ut_report *report, const struct ut_wait *longest)
{
    uint64_t ns = 0;

    UT_FOR_EACH(wait, report->analysis->waits) {
        if (wait->kind == longest->kind &&
            report->calls[wait->path] == report->calls[longest->path])
            ns += wait->ns;
    }
    return ns;
}

static struct ut_finding *add(struct ut_findings *findings, const struct group *group,
                              struct ut_wait_name name, double weight)
{
    struct ut_finding *finding =
        ut_finding_add(findings, name.key, group->ns, weight, group->longest->path);

    finding->wait = group->longest;
    ut_bytes_printf(&finding->advice, "%s", name.advice);
    return finding;
}

static void detect_uneven_join(const struct ut_report *report, struct ut_findings *findings,
                               const struct group *group)
{
    struct ut_wait_name name = ut_wait_names[UT_AT_JOIN];
    double weight = (double)group->unused_ns /
                    (double)(ut_minus(report->time.all_ns, report->time.of[UT_MPI_STARTUP]) +
                             group->unused_ns + 1);

    if (group->unused_ns < UT_LEAST_LOSS_NS || weight < UT_UNHEALTHY)
        return;
    name.key = "thread_imbalance";

    struct ut_bytes *text = &add(findings, group, name, weight)->sentence;

    ut_bytes_printf(text,
                    "Thread imbalance: threads that end early leave their cores unused for %s. ",
                    UT_DURATION_TEXT(group->unused_ns));
    ut_put_wait(text, report, group->longest, group->ns, name.title);
}

void ut_detect_wait_states(const struct ut_report *report, struct ut_findings *findings)
{
    static const struct ut_wait_name in_openmp = {
        "thread_imbalance", "Thread imbalance",
        "Even out the threads' work, for a loop with schedule(dynamic) or smaller chunks."
    };
    const struct ut_analysis *analysis = report->analysis;
    struct groups groups = group_waits(report, findings);
    const struct group *largest = NULL;
    double all = 0, most = 0;

    UT_FOR_EACH(group, groups) {
        double weight = ut_analysis_weight(analysis, group->ns, group->longest->is_of_threads);

        if (group->longest->kind == UT_AT_JOIN) {
            detect_uneven_join(report, findings, group);
            continue;
        }
        largest = weight > most ? group : largest;
        most = UT_MAX(most, weight);
        all += weight;
    }
    UT_FOR_EACH(group, groups) {
        const struct ut_wait *wait = group->longest;
        double weight = ut_analysis_weight(analysis, group->ns, wait->is_of_threads);
        bool is_notable = group->ns >= UT_LEAST_LOSS_NS && weight >= UT_WORTH_NAMING;
        struct ut_wait_name name = ut_wait_is_at_openmp_barrier(report->profile, wait)
                                       ? in_openmp
                                       : ut_wait_names[wait->kind];

        if (analysis->waiting_ns >= UT_LEAST_LOSS_NS && all >= UT_UNHEALTHY &&
            wait->kind != UT_AT_JOIN && (group == largest || is_notable) && !group->is_reported)
            ut_put_wait(&add(findings, group, name, weight)->sentence, report, wait, group->ns,
                        name.title);
    }
    UT_VECTOR_FREE(&groups);
}
