/* Ranks wait because their work is uneven, or because they do it in turn. */
#include "tool/report/findings/findings.h"

static const struct {
    const char *kind, *pattern, *remedy, *advice;
} patterns[] = {
    [UT_FIXED_IMBALANCE] = { "imbalance", "fixed", "Without that excess",
                             "Share that work out more evenly, or make it faster." },
    [UT_SERIAL_PART] = { "imbalance", "serial", "Without that part",
                         "Let all ranks share that work, or do it beside their other work." },
    [UT_MOVING_IMBALANCE] = { "moving_imbalance", "moving", "Without those excesses",
                              "Balance that work again as it changes, or let the ranks meet less "
                              "often so that it evens out." },
    [UT_WORK_IN_TURN] = { "serialisation", "in_turn", "If the ranks worked at the same time",
                          "Let the ranks do that work at the same time. If each needs the last "
                          "one's data, pass that on before the work, or in smaller pieces." },
};

/* A rank that takes less than one part in this many of the culprit's time does not run that code.
 */
enum { NEXT_TO_NOTHING = 50 };

static void put_excess(struct ut_bytes *text, const struct ut_profile *profile,
                       const struct ut_loss *loss)
{
    const struct ut_site *line = ut_profile_site(profile, loss->line);
    bool is_one = loss->culprits.count == 1;
    bool is_alone = loss->partners_ns < loss->culprit_ns / NEXT_TO_NOTHING;

    ut_bytes_printf(text, "%s: %s",
                    loss->pattern == UT_SERIAL_PART ? "Serial part" : "Load imbalance",
                    is_alone ? "only " : "");
    ut_put_ranks(text, &loss->culprits);
    ut_bytes_printf(text, " %s %s in ", is_one ? "spends" : "spend up to",
                    UT_DURATION_TEXT(loss->culprit_ns));
    ut_put_cause(text, profile, loss->cause, is_alone ? UT_NONE : loss->cause_before);
    if (!is_alone)
        ut_bytes_printf(text, ", and the others %s on average",
                        UT_DURATION_TEXT(loss->partners_ns));
    ut_bytes_printf(text, ".");
    if (line && !is_alone)
        ut_bytes_printf(text, " The difference is largest at %s:%" PRIu32 ".",
                        basename(line->place), line->line);
}

/* The others make up for the excess at times when nobody waits for them. */
static void put_passing_excess(struct ut_bytes *text, const struct ut_profile *profile,
                               const struct ut_loss *loss)
{
    ut_bytes_printf(text,
                    "Load imbalance: rank %" PRIu32 " at times takes longer than the others in ",
                    loss->culprit.rank);
    ut_put_cause(text, profile, loss->cause, loss->cause_before);
    ut_bytes_printf(text, ".");
}

static void put_root(struct ut_bytes *text, const struct ut_profile *profile,
                     const struct ut_loss *loss)
{
    if (loss->pattern == UT_FIXED_IMBALANCE || loss->pattern == UT_SERIAL_PART) {
        (loss->culprit_ns > loss->partners_ns ? put_excess : put_passing_excess)(text, profile,
                                                                                 loss);
        return;
    }
    ut_bytes_printf(text,
                    loss->pattern == UT_MOVING_IMBALANCE
                        ? "Moving imbalance: now one rank and now another takes longer in "
                        : "Serialisation: the ranks work in turn, and not at the same time, in ");
    ut_put_cause(text, profile, loss->cause, loss->cause_before);
    ut_bytes_printf(text, ".");
}

void ut_put_consequences(struct ut_bytes *text, const struct ut_report *report,
                         const struct ut_loss *loss)
{
    const struct ut_wait *wait = ut_wait_of_loss(report, loss);

    if (wait) {
        ut_bytes_printf(text, " ");
        ut_put_waiting(text, report, wait, loss->wait_ns, ut_wait_names[wait->kind].title);
        ut_bytes_printf(text, ".");
    }
    if (loss->ns >= UT_LEAST_LOSS_NS && (!wait || loss->wait_ns < loss->ns - loss->ns / 10)) {
        ut_bytes_printf(text, wait ? " In all, the waiting for that takes " : " Other ranks wait ");
        ut_put_traced_loss(text, report, loss->ns);
        ut_bytes_printf(text, wait ? "." : " for that, in MPI_Finalize or elsewhere.");
    }
    if (loss->unused_ns > loss->ns / 10)
        ut_bytes_printf(text, " Ranks that are done earlier leave their cores unused for %s.",
                        UT_DURATION_TEXT(loss->unused_ns));
}

void ut_finding_set_pattern(struct ut_finding *finding, enum ut_loss_pattern pattern,
                            const struct ut_ids *culprits)
{
    finding->remedy = patterns[pattern].remedy;
    UT_ADD(&finding->extra, ut_field_text("pattern", patterns[pattern].pattern),
           ut_field_ids("culprit_ranks", culprits));
    ut_bytes_printf(&finding->advice, "%s", patterns[pattern].advice);
}

/* The time after a rank's end is no part of all time, so only the mean of that counts. */
static void add(const struct ut_report *report, struct ut_findings *findings,
                const struct ut_loss *loss)
{
    struct ut_finding *finding =
        ut_finding_of_loss(report, findings, patterns[loss->pattern].kind, loss);

    finding->ns += loss->unused_ns / report->analysis->ranks.count;
    ut_finding_set_pattern(finding, loss->pattern, &loss->culprits);
    if (loss->has_many_culprits)
        finding->remedy = "With the work spread evenly";
    put_root(&finding->sentence, report->profile, loss);
    ut_put_consequences(&finding->sentence, report, loss);
}

void ut_detect_imbalance(const struct ut_report *report, struct ut_findings *findings)
{
    UT_FOR_EACH(loss, report->analysis->losses) {
        if (ut_is_imbalance(loss))
            add(report, findings, loss);
    }
}
