/* The parts of the text report that come from the trace. */
#include "base/text.h"
#include "tool/report/text/page.h"
#include "tool/report/wording.h"

#include <inttypes.h>

enum { MOST_LINES = 5 };

static size_t shown_of(const struct ut_page *page, size_t count)
{
    return page->report->shows_all ? count : UT_MIN(count, MOST_LINES);
}

void ut_page_put_findings(struct ut_page *page)
{
    const struct ut_analysis *analysis = page->report->analysis;
    int number = 0;

    if (!analysis && !page->report->why_no_analysis)
        return;
    if (!analysis) {
        ut_bytes_printf(&page->line, "No findings: %s.", page->report->why_no_analysis);
        ut_page_end_paragraph(page);
    } else if (analysis->findings.count == 0) {
        ut_put_verdict(&page->line, analysis);
        ut_page_end_paragraph(page);
    } else {
        UT_FOR_EACH(finding, analysis->findings) {
            ut_bytes_printf(&page->line, " %d. ", ++number);
            ut_put_finding(&page->line, page->report->profile, analysis, finding);
            ut_page_end_paragraph(page);
        }
    }
    fputc('\n', page->stream);
}

static void put_efficiency(struct ut_page *page)
{
    struct ut_efficiency efficiency;

    if (ut_analysis_efficiency(page->report->analysis, &efficiency))
        fprintf(page->stream,
                "\nEfficiency:\n  parallel %.0f%% = load balance %.0f%% x communication %.0f%%\n",
                100 * efficiency.parallel, 100 * efficiency.load_balance,
                100 * efficiency.communication);
}

static void put_waits(struct ut_page *page)
{
    size_t count = page->report->analysis->waits.count, shown = shown_of(page, count);
    char time[UT_NUMBER_SIZE];

    fputs(count > 0 ? "\nWaiting:\n" : "", page->stream);
    for (size_t i = 0; i < shown; i++) {
        const struct ut_wait *wait = &page->report->analysis->waits.items[i];

        ut_bytes_printf(&page->line, "  %6s  %s in ", ut_text_duration(time, wait->ns),
                        ut_wait_names[wait->kind].title);
        ut_put_call(&page->line, page->report->profile, wait->path);
        ut_bytes_printf(&page->line, ", for ");
        ut_put_culprit(&page->line, page->report->profile, wait);
        ut_page_end_paragraph(page);
    }
    ut_page_put_rest(page, count - shown);
}

static void put_teams(struct ut_page *page)
{
    const struct ut_analysis *analysis = page->report->analysis;
    size_t count = analysis->parallel_regions.count, shown = shown_of(page, count);
    char time[UT_NUMBER_SIZE], uneven[UT_NUMBER_SIZE];

    fputs(count > 0 ? "\nOpenMP, summed over threads:\n" : "", page->stream);
    for (size_t i = 0; i < shown; i++) {
        const struct ut_parallel_times *team = &analysis->parallel_regions.items[i];

        ut_bytes_printf(&page->line, "  %6s  ", ut_text_duration(time, team->ns));
        ut_put_call(&page->line, page->report->profile, team->path);
        ut_bytes_printf(&page->line, ": %" PRIu64 " fork%s, imbalance %s", team->forks,
                        team->forks == 1 ? "" : "s", ut_text_duration(uneven, team->imbalance_ns));
        ut_page_end_paragraph(page);
    }
    ut_page_put_rest(page, count - shown);
    if (analysis->most_threads > 1)
        fprintf(page->stream, "  %6s  idle, of up to %" PRIu32 " threads at a time\n",
                ut_text_duration(time, analysis->idle_ns), analysis->most_threads);
}

static void put_critical_path(struct ut_page *page)
{
    const struct ut_analysis *analysis = page->report->analysis;
    size_t count = analysis->critical.count;
    size_t shown = analysis->waits.count > 0 ? shown_of(page, count) : 0;
    char time[UT_NUMBER_SIZE];

    if (shown == 0)
        return;
    fputs("\nCritical path, by exclusive time:\n", page->stream);
    for (size_t i = 0; i < shown; i++) {
        const struct ut_path_time *part = &analysis->critical.items[i];

        ut_bytes_printf(&page->line, "  %6s  ", ut_text_duration(time, part->ns));
        ut_put_path(&page->line, page->report->profile, part->path);
        ut_page_end_paragraph(page);
    }
    ut_page_put_rest(page, count - shown);
}

static void put_messages(struct ut_page *page)
{
    const struct ut_analysis *analysis = page->report->analysis;
    const struct ut_rank_pair *most = analysis->rank_pairs.items;
    char size[UT_NUMBER_SIZE], sum[UT_NUMBER_SIZE];

    if (!most)
        return;
    fputs("\nMessages:\n", page->stream);
    for (int i = 0; i < UT_SIZE_CLASSES; i++) {
        if (analysis->sizes[i].messages > 0)
            fprintf(page->stream, "  up to %6s: %" PRIu64 ", with %s\n",
                    ut_text_size(size, ut_size_class_most(i)), analysis->sizes[i].messages,
                    ut_text_size(sum, analysis->sizes[i].bytes));
    }
    UT_FOR_EACH(pair, analysis->rank_pairs)
        most = pair->bytes > most->bytes ? pair : most;
    fprintf(page->stream, "  the most from rank %" PRIu32 " to rank %" PRIu32 ": %s\n", most->from,
            most->to, ut_text_size(sum, most->bytes));
}

void ut_page_put_analysis(struct ut_page *page)
{
    if (!page->report->analysis)
        return;
    put_efficiency(page);
    put_waits(page);
    put_teams(page);
    put_critical_path(page);
    put_messages(page);
}
