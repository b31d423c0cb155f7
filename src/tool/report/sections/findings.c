/* The findings that would gain the most, and the verdict. */
#include "tool/report/findings/findings.h"
#include "tool/report/findings/verdict.h"
#include "tool/report/report_limits.h"
#include "tool/report/sections/sections.h"

enum { MOST_FINDINGS = 5 };

/* The place in a path's function that takes the most time: a line, or a call. NULL if none has one.
 */
static const struct ut_site *longest_site_in(const struct ut_profile *profile, uint32_t path)
{
    const struct ut_site *longest =
        ut_next_hottest_line(profile, ut_region_on(profile, path)->name, NULL);
    uint64_t ns = longest ? longest->sampled_ns : 0;

    UT_FOR_EACH(child, profile->paths) {
        if (child->parent == path && child->site != UT_NO_SITE && child->sums.inclusive_ns > ns &&
            ut_region_is_frame(&profile->regions.items[child->region])) {
            longest = ut_profile_site(profile, child->site);
            ns = child->sums.inclusive_ns;
        }
    }
    return longest;
}

/* NULL if none is known. */
static const struct ut_site *site_in_cause(const struct ut_profile *profile,
                                           const struct ut_finding *finding)
{
    return finding->cause == UT_NONE ? NULL
           : finding->site           ? finding->site
                                     : longest_site_in(profile, finding->cause);
}

static struct ut_field cause_of(const struct ut_report *report, const struct ut_finding *finding)
{
    struct ut_field cause = ut_field_path("cause", report, finding->cause);
    const struct ut_site *site = site_in_cause(report->profile, finding);

    if (site)
        ut_field_set(&cause, ut_field_site(report->profile, site));
    return cause;
}

static void put_gain(struct ut_bytes *text, uint64_t ns, uint64_t whole_ns)
{
    double share = (double)ns / (double)UT_MAX(whole_ns, UT_MAX(ns, 1));

    if (share < 0.005)
        ut_bytes_printf(text, "hardly shorter");
    else
        ut_bytes_printf(text, "%s (%.0f%%) shorter", UT_DURATION_TEXT(ns), 100 * share);
}

static struct ut_field gain_in_words(const struct ut_report *report,
                                     const struct ut_finding *finding)
{
    uint64_t whole_ns =
        finding->gains_in_trace ? report->analysis->covered_ns : report->profile->job.wall_ns;
    struct ut_bytes text = { 0 };

    if (!finding->gain.is_known)
        return UT_NULL("gain_text");
    ut_bytes_printf(&text, "%s, %s would be ", finding->remedy,
                    finding->gains_in_trace           ? "the traced time"
                    : ut_coverage_of(report).is_range ? "this part"
                                                      : "the run");
    put_gain(&text, finding->gain.ns, whole_ns);
    if (finding->even_gain.is_known) {
        ut_bytes_printf(&text, "; with the work spread evenly, ");
        put_gain(&text, finding->even_gain.ns, whole_ns);
    }
    ut_bytes_printf(&text, ".");
    return ut_field_take("gain_text", &text);
}

/* Null if any rank may be to blame. */
static struct ut_field culprits_of(const struct ut_finding *finding)
{
    const struct ut_loss *loss = finding->loss;

    if (finding->culprit_rank == UT_NONE ||
        (loss && (loss->pattern == UT_MOVING_IMBALANCE || loss->pattern == UT_WORK_IN_TURN)))
        return UT_NULL("culprits");
    return loss && loss->culprits.count > 0
               ? ut_field_ids("culprits", &loss->culprits)
               : UT_LIST("culprits", UT_ID(NULL, finding->culprit_rank));
}

static struct ut_field page_row_of(const struct ut_report *report, const struct ut_finding *finding)
{
    const struct ut_site *site = site_in_cause(report->profile, finding);
    const struct ut_gain *gain = &finding->gain;

    return UT_FIELDS(
        NULL, ut_field_text("text", ut_bytes_text(&finding->sentence)),
        gain_in_words(report, finding), ut_field_text("advice", ut_bytes_text(&finding->advice)),
        UT_ID("row", ut_report_page_row_of(report, finding->path)),
        UT_ID("cause", ut_report_page_row_of(report, finding->cause)),
        site && site->line > 0
            ? UT_COUNT("place", UT_PLACE_OF_SITE(site - report->profile->sites.items))
            : UT_NULL("place"),
        UT_ID("culprit", finding->culprit_rank), culprits_of(finding),
        UT_ID("culpritProcess", finding->loss ? finding->loss->culprit.process : UT_NONE),
        UT_ID("culpritThread", finding->loss ? finding->loss->culprit.thread : UT_NONE),
        UT_FLAG("isOfOneThread", finding->wait && finding->wait->is_of_threads && finding->loss &&
                                     finding->loss->culprit.thread != UT_NONE),
        UT_FLAG("isOfIterations", finding->is_of_iterations),
        UT_FLAG("isOfMainThreads", strcmp(finding->kind, "idle_threads") == 0),
        ut_known_if(gain->to_ns > 0, UT_DURATION("from", gain->from_ns)),
        ut_known_if(gain->to_ns > 0, UT_DURATION("to", gain->to_ns)));
}

static struct ut_field row_of(const struct ut_report *report, const struct ut_finding *finding,
                              size_t number)
{
    const struct ut_wait *wait = finding->wait;
    const struct ut_gain *gain = &finding->gain;
    struct ut_field row = UT_FIELDS(
        NULL,
        UT_PROSE(gain->is_known ? " {number}. {text}\n    Gain: {gain_text}\n    Try: {advice}"
                                : " {number}. {text}\n    Try: {advice}"),
        UT_NO_JSON(UT_COUNT("number", number)), ut_field_text("kind", finding->kind),
        UT_DURATION("seconds", finding->ns),
        UT_SHARE("share", ut_time_share(&report->time, finding->ns)),
        ut_known_if(gain->is_known, UT_DURATION("gain_s", gain->ns)),
        UT_ONLY_IF(finding->even_gain.is_known, UT_DURATION("even_gain_s", finding->even_gain.ns)),
        ut_known_if(gain->to_ns > 0, UT_DURATION("from_s", gain->from_ns)),
        ut_known_if(gain->to_ns > 0, UT_DURATION("to_s", gain->to_ns)),
        UT_ID("path", ut_report_row_of(report, finding->path)),
        UT_ID("culprit_rank", finding->culprit_rank),
        UT_ID("wait", wait ? wait - report->analysis->waits.items : UT_NONE),
        cause_of(report, finding));

    for (size_t i = 0; i < finding->extra.count; i++)
        UT_ADD(&row, ut_field_item(report, &finding->extra, i));
    return *UT_ADD(&row, ut_field_text("advice", ut_bytes_text(&finding->advice)),
                   ut_field_text("text", ut_bytes_text(&finding->sentence)),
                   gain_in_words(report, finding));
}

static void build(const struct ut_report *report, struct ut_field *fields)
{
    struct ut_findings findings = *report->findings;
    struct ut_field table = UT_EMPTY("findings", TABLE);
    struct ut_bytes words = { 0 };
    const char *verdict = findings.count > 0               ? "findings"
                          : ut_put_verdict(&words, report) ? "healthy"
                                                           : "unknown";

    for (size_t i = 0; i < UT_MIN(findings.count, MOST_FINDINGS); i++)
        UT_ADD(&table, report->is_for_page ? page_row_of(report, &findings.items[i])
                                           : row_of(report, &findings.items[i], i + 1));
    UT_ADD(fields, UT_FLAG("analysed", report->is_analysed), ut_field_text("verdict", verdict),
           table, ut_in_json_if(report->is_for_page, ut_field_take("verdictText", &words)),
           UT_PROSE_IF(findings.count == 0, "{verdictText}"));
}

const struct ut_report_section ut_findings_section = { build, .page_data = build };
