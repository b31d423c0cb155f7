/* Threads wait for each other, or ranks wait without an imbalance that explains it. */
#include "tool/report/findings/findings.h"

static struct ut_wait_name name_of(const struct ut_report *report, const struct ut_wait *wait)
{
    static const struct ut_wait_name in_openmp = {
        "thread_imbalance", "Thread imbalance",
        "Even out the threads' work, for a loop with schedule(dynamic) or smaller chunks."
    };
    struct ut_wait_name name = ut_wait_names[wait->kind];

    name.key = wait->kind == UT_AT_JOIN ? in_openmp.key : name.key;
    return ut_wait_is_at_openmp_barrier(report->profile, wait) ? in_openmp : name;
}

/* The loss may be only a part of the wait, with other culprits than the whole has. */
static void describe(struct ut_bytes *text, const struct ut_report *report,
                     const struct ut_loss *loss, struct ut_wait wait, const char *title)
{
    uint64_t ns = loss->pattern == UT_UNEVEN_JOIN ? loss->ns : loss->ns + loss->unused_ns;

    if (wait.peer.rank != UT_NONE && loss->culprit.rank != UT_NONE) {
        wait.culprit = loss->culprit;
        wait.culprits = loss->culprits;
        wait.cause = loss->cause;
        wait.cause_before = loss->cause_before;
    }
    ut_put_wait(text, report, &wait, loss->wait_ns, title);
    if (loss->no_core_ns > ns / 2)
        ut_bytes_printf(text, " Most of that is due to the late side's time without a core.");
    else if (loss->stalled_ns > ns / 2)
        ut_bytes_printf(text, " Most of that is due to unitrace, which has held up the late side.");
    else if (loss->in_calls_ns > ns / 2)
        ut_bytes_printf(text,
                        " Most of that is due to what the late side's earlier %s take apart "
                        "from waiting.",
                        wait.is_of_threads ? "calls" : "calls of MPI");
    if (loss->wait_ns < loss->ns - loss->ns / 10) {
        ut_bytes_printf(text, " With the waiting that it leads to elsewhere, that costs ");
        ut_put_traced_loss(text, report, loss->ns);
        ut_bytes_printf(text, ".");
    }
}

static void add(const struct ut_report *report, struct ut_findings *findings,
                const struct ut_loss *loss)
{
    const struct ut_wait *wait = &report->analysis->waits.items[loss->wait];
    struct ut_wait_name name = name_of(report, wait);
    struct ut_finding *finding = ut_finding_of_loss(report, findings, name.key, loss);

    finding->wait = wait;
    finding->path = wait->path;
    finding->remedy = wait->is_of_threads && wait->kind != UT_AT_LOCK && loss->cause != UT_NONE
                          ? "If no thread took longer there than the others"
                          : "Without that waiting";
    ut_bytes_printf(&finding->advice, "%s", name.advice);
    if (loss->pattern == UT_UNEVEN_JOIN)
        ut_bytes_printf(
            &finding->sentence,
            "Thread imbalance: threads that end early leave their cores unused for %s. ",
            UT_DURATION_TEXT(loss->unused_ns));
    describe(&finding->sentence, report, loss, *wait, name.title);
}

void ut_detect_wait_states(const struct ut_report *report, struct ut_findings *findings)
{
    UT_FOR_EACH(loss, report->analysis->losses) {
        if (loss->pattern >= UT_PLAIN_WAITING && loss->wait != UT_NONE)
            add(report, findings, loss);
    }
}
