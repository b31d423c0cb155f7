/* The report for a terminal. */
#include "base/text.h"
#include "base/short_names.h"
#include "tool/report/text/page.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_LISTED = 20, MOST_RANKS = 8, MOST_LONGEST = 10 };

static void put_title(struct ut_page *page)
{
    const struct ut_profile *profile = page->report->profile;
    size_t threads = 0;
    char wall[UT_NUMBER_SIZE];

    for (size_t i = 0; i < profile->locations.count; i++)
        threads += UT_IS_THREAD(profile->locations.items[i].kind);
    ut_bytes_printf(&page->line, "%s ran for %s: ", profile->program,
                    ut_text_duration(wall, profile->job.wall_ns));
    if (profile->selected_ranks == 1 && profile->job.ranks > 1)
        ut_bytes_printf(&page->line, "rank %" PRIu32 " of %" PRIu32 ", ",
                        profile->locations.items->rank, profile->job.ranks);
    else if (profile->selected_ranks < profile->job.ranks)
        ut_bytes_printf(&page->line, "%" PRIu32 " of %" PRIu32 " ranks, ", profile->selected_ranks,
                        profile->job.ranks);
    else if (profile->job.ranks > 1)
        ut_bytes_printf(&page->line, "%" PRIu32 " ranks, ", profile->job.ranks);
    ut_bytes_printf(&page->line, "%zu thread%s", threads, threads == 1 ? "" : "s");
    if (!profile->job.complete)
        ut_bytes_printf(&page->line, "; incomplete");
    if (profile->job.clock_error_ns > 0)
        ut_bytes_printf(&page->line, "; hosts' clocks aligned to %s",
                        ut_text_duration(wall, profile->job.clock_error_ns));
    ut_page_end_paragraph(page);
    fputc('\n', page->stream);
}

static void put_cost_of(struct ut_page *page, const char *kind, uint64_t visits, uint64_t ns)
{
    if (visits > 0)
        ut_bytes_printf(&page->line, "; %" PRIu64 " %s events at %.1f ns each", 2 * visits, kind,
                        ut_cost_per_event_ns(visits, ns));
}

static void put_overhead(struct ut_page *page)
{
    const struct ut_profile *profile = page->report->profile;
    const struct ut_cost_sums *cost = &profile->cost;
    char time[UT_NUMBER_SIZE];

    if (!cost->is_known)
        return;
    fputs("\nOverhead, by estimate:\n", page->stream);
    ut_bytes_printf(&page->line, "  %s, or %.2f%% of the run",
                    ut_text_duration(time, cost->most_ns),
                    100 * ut_report_overhead_share(page->report));
    if (profile->locations.count > 1)
        ut_bytes_printf(&page->line,
                        ", on rank %" PRIu32 ", thread %" PRIu32 ", which has the most", cost->rank,
                        cost->thread);
    ut_page_end_paragraph(page);
    ut_bytes_printf(&page->line, "  in all %s",
                    ut_text_duration(time, ut_profile_cost_ns(&cost->all)));
    put_cost_of(page, "timed", cost->all.timed_visits, cost->all.timed_ns);
    put_cost_of(page, "counted", cost->all.counted_visits, cost->all.counted_ns);
    if (cost->all.unwinding_ns > 0)
        ut_bytes_printf(&page->line, "; %s for stacks",
                        ut_text_duration(time, cost->all.unwinding_ns));
    ut_page_end_paragraph(page);
}

static void put_process(struct ut_page *page, const struct ut_process *process)
{
    char size[UT_NUMBER_SIZE];

    ut_bytes_printf(&page->line, "  rank %" PRIu32 ": host %s", process->rank, process->host);
    if (*process->affinity)
        ut_bytes_printf(&page->line, ", CPUs %s", process->affinity);
    if (process->peak_bytes > 0)
        ut_bytes_printf(&page->line, ", peak memory %s", ut_text_size(size, process->peak_bytes));
    ut_page_end_paragraph(page);
}

static void put_resources(struct ut_page *page)
{
    size_t count = page->report->profile->processes.count;
    size_t shown = page->report->shows_all ? count : UT_MIN(count, MOST_RANKS);
    struct ut_peak_memory peak = ut_report_peak_memory(page->report);
    char min[UT_NUMBER_SIZE], mean[UT_NUMBER_SIZE], max[UT_NUMBER_SIZE];

    if (count > 0)
        fputs("\nResources:\n", page->stream);
    if (peak.ranks > 1)
        fprintf(page->stream, "  peak memory: min %s, mean %s, max %s on rank %" PRIu32 "\n",
                ut_text_size(min, peak.min), ut_text_size(mean, peak.mean),
                ut_text_size(max, peak.max), peak.largest_rank);
    for (size_t i = 0; i < shown; i++)
        put_process(page, &page->report->profile->processes.items[i]);
    ut_page_put_rest(page, count - shown);
}

/* The monitor's readings have no sum that means anything. */
static void put_counters(struct ut_page *page)
{
    const char *heading = "\nCounters:\n";

    UT_FOR_EACH(counter, page->report->profile->counters) {
        const struct ut_profile_totals *totals = &counter->totals;

        if (totals->count == 0)
            continue;
        fputs(heading, page->stream);
        heading = "";
        ut_bytes_printf(&page->line, "  %s%s%s%s: count %" PRIu64, counter->name,
                        *counter->unit ? " (" : "", counter->unit, *counter->unit ? ")" : "",
                        totals->count);
        if (counter->is_monitor_s && totals->min <= totals->max)
            ut_bytes_printf(&page->line,
                            counter->quantity ? ", min %.9g, mean %g, max %.9g"
                                              : ", min %.3g, mean %.3g, max %.3g",
                            totals->min, totals->sum / (double)ut_totals_finite_count(totals),
                            totals->max);
        else if (totals->min <= totals->max)
            ut_bytes_printf(&page->line, ", sum %g, min %g, max %g", totals->sum, totals->min,
                            totals->max);
        ut_page_end_paragraph(page);
    }
}

static size_t begin_longest(const struct ut_page *page, size_t count, const char *heading)
{
    fputs(count > 0 ? heading : "", page->stream);
    return page->report->shows_all ? count : UT_MIN(count, MOST_LONGEST);
}

static void put_lines(struct ut_page *page)
{
    size_t shown =
        begin_longest(page, page->report->lines.count, "\nHot lines, by sampled time:\n");
    char time[UT_NUMBER_SIZE];

    for (size_t i = 0; i < shown; i++) {
        const struct ut_site *site = page->report->lines.items[i];
        struct ut_span name = ut_short_name(site->function);

        ut_bytes_printf(&page->line, "  %6s  %s:%" PRIu32 " in %.*s",
                        ut_text_duration(time, site->sampled_ns), basename(site->place), site->line,
                        (int)name.length, name.text);
        ut_page_end_paragraph(page);
    }
    ut_page_put_rest(page, page->report->lines.count - shown);
}

static void put_moved(struct ut_page *page, const char *verb, uint64_t bytes, uint64_t calls)
{
    char size[UT_NUMBER_SIZE];

    if (calls > 0)
        ut_bytes_printf(&page->line, ", %s %s in %" PRIu64 " call%s", ut_text_size(size, bytes),
                        verb, calls, calls == 1 ? "" : "s");
}

static void put_files(struct ut_page *page)
{
    size_t shown = begin_longest(page, page->report->files.count, "\nFiles, by time:\n");
    char time[UT_NUMBER_SIZE];

    for (size_t i = 0; i < shown; i++) {
        const struct ut_file *file = page->report->files.items[i];

        ut_bytes_printf(&page->line, "  %6s  %s", ut_text_duration(time, file->ns), file->name);
        put_moved(page, "read", file->counts.bytes_read, file->counts.reads);
        put_moved(page, "written", file->counts.bytes_written, file->counts.writes);
        if (page->report->profile->selected_ranks > 1)
            ut_bytes_printf(&page->line, ", by %" PRIu32 " rank%s", file->ranks,
                            file->ranks == 1 ? "" : "s");
        ut_page_end_paragraph(page);
    }
    ut_page_put_rest(page, page->report->files.count - shown);
}

/* Ranks mostly say the same, so only one is shown. */
static void put_metadata(struct ut_page *page)
{
    const struct ut_metadata *items = page->report->profile->metadata.items;
    size_t count = 0;

    while (count < page->report->profile->metadata.count && items[count].rank == items->rank)
        count++;

    size_t shown = page->report->shows_all ? count : UT_MIN(count, MOST_LISTED);

    if (count > 0 && page->report->profile->job.ranks > 1)
        fprintf(page->stream, "\nMetadata of rank %" PRIu32 ":\n", items->rank);
    else if (count > 0)
        fputs("\nMetadata:\n", page->stream);
    for (size_t i = 0; i < shown; i++) {
        ut_bytes_printf(&page->line, "  %s: %s", items[i].key, items[i].value);
        ut_page_end_paragraph(page);
    }
    ut_page_put_rest(page, count - shown);
}

static void put_last_places(struct ut_page *page)
{
    const struct ut_profile *profile = page->report->profile;
    size_t count = 0, most = page->report->shows_all ? SIZE_MAX : MOST_RANKS;

    UT_FOR_EACH(location, profile->locations) {
        if (!location->last_waits || count++ >= most)
            continue;

        const struct ut_path *path = &profile->paths.items[location->last_path];
        const struct ut_site *site = ut_profile_site(profile, path->site);

        if (count == 1)
            fputs("\nAt the early end:\n", page->stream);
        ut_bytes_printf(&page->line, "  rank %" PRIu32 ", thread %" PRIu32 ": in %s",
                        location->rank, location->thread,
                        profile->regions.items[path->region].name);
        if (site && site->line)
            ut_bytes_printf(&page->line, " at %s:%" PRIu32, basename(site->place), site->line);
        ut_bytes_printf(&page->line, "%s%s", *location->last_waits ? ": " : "",
                        location->last_waits);
        ut_page_end_paragraph(page);
    }
    ut_page_put_rest(page, count - UT_MIN(count, most));
}

static void put_warnings(struct ut_page *page)
{
    size_t count = page->report->warnings.count;
    size_t shown = page->report->shows_all ? count : UT_MIN(count, MOST_LISTED);

    if (count > 0)
        fputs("\nWarnings:\n", page->stream);
    for (size_t i = 0; i < shown; i++) {
        ut_bytes_printf(&page->line, "  - %s", page->report->warnings.items[i]);
        ut_page_end_paragraph(page);
    }
    ut_page_put_rest(page, count - shown);
}

bool ut_report_write_text(const struct ut_report *report, FILE *stream)
{
    struct ut_page page = { .report = report,
                            .stream = stream,
                            .width = ut_terminal_start(stream) };

    put_title(&page);
    ut_page_put_findings(&page);

    bool has_tables = ut_page_put_tables(&page);

    put_last_places(&page);
    put_lines(&page);
    put_files(&page);
    ut_page_put_analysis(&page);
    put_counters(&page);
    put_overhead(&page);
    put_resources(&page);
    put_metadata(&page);
    put_warnings(&page);

    bool whole = has_tables && !page.line.failed;

    ut_bytes_free(&page.line);
    return whole;
}
