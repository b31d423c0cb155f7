/* The report for a terminal. */
#include "base/text.h"
#include "cli/terminal.h"
#include "cli/view.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_ROWS = 100, MOST_LISTED = 20, DEEPEST_INDENT = 12, NARROWEST_NAME = 12 };

struct page {
    const struct ut_view *view;
    FILE *stream;
    int width, name_width;
    bool has_bytes, has_spread;
    uint64_t least_ns; /* rows with less time are left out */
    uint32_t ties;     /* and so are those with just that much, after this many */
    struct ut_bytes line;
};

static uint64_t time_of(const struct ut_view *view, const struct ut_row *row)
{
    return view->flat ? row->sums->exclusive_ns : row->sums->inclusive_ns;
}

static uint64_t bytes_of(const struct ut_row *row)
{
    const struct ut_byte_counts *bytes = &row->sums->bytes;

    return bytes->sent + bytes->received + bytes->read + bytes->written;
}

static int descending(const void *one, const void *other)
{
    uint64_t a = *(const uint64_t *)one, b = *(const uint64_t *)other;

    return (a < b) - (a > b);
}

/* No path has more time than its parent, so the longest ones form a tree. */
static bool choose_rows(struct page *page)
{
    const struct ut_view *view = page->view;

    page->ties = UINT32_MAX;
    if (view->shows_all || view->count <= MOST_ROWS)
        return true;

    uint64_t *times = calloc(view->count, sizeof *times);

    if (!times)
        return false;
    for (uint32_t i = 0; i < view->count; i++)
        times[i] = time_of(view, &view->rows[i]);
    qsort(times, view->count, sizeof *times, descending);
    page->least_ns = times[MOST_ROWS - 1];
    page->ties = 0;
    for (uint32_t i = 0; i < MOST_ROWS; i++)
        page->ties += times[i] == page->least_ns;
    free(times);
    return true;
}

static const char *label_of(struct page *page, const struct ut_row *row)
{
    page->line.size = 0;
    ut_bytes_printf(&page->line, "%*s", 2 * (int)UT_MIN(row->depth, DEEPEST_INDENT), "");
    if (row->depth > DEEPEST_INDENT)
        ut_bytes_printf(&page->line, "[%" PRIu32 "] ", row->depth);
    ut_bytes_printf(&page->line, "%s%s", row->region->name, row->sums->throttled ? " *" : "");
    return ut_bytes_text(&page->line);
}

static void plan_columns(struct page *page)
{
    const struct ut_view *view = page->view;
    int longest = NARROWEST_NAME;

    page->has_spread = view->profile->selected_ranks > 1;
    for (uint32_t i = 0; i < view->count; i++) {
        const struct ut_row *row = &view->rows[i];

        page->has_bytes |= bytes_of(row) > 0;
        if (time_of(view, row) >= page->least_ns)
            longest = UT_MAX(longest, ut_terminal_width_of(label_of(page, row)));
    }

    int numbers = 6 + 2 * 7 + 6 + (page->has_bytes ? 7 : 0) + (page->has_spread ? 3 * 7 + 5 : 0);

    page->name_width = UT_MIN(longest, page->width - numbers);
}

/* A name that is too long for its column gets a line of its own. */
static void put_label(const struct page *page, const char *label)
{
    int used = ut_terminal_put(page->stream, label, page->width);

    if (used > page->name_width) {
        fputc('\n', page->stream);
        used = 0;
    }
    fprintf(page->stream, "%*s", page->name_width - used, "");
}

static void put_time(const struct page *page, uint64_t ns)
{
    static const char *const long_units[] = { "s", "ks", "Ms", "Gs", NULL };
    uint64_t seconds = ns / 1000000000;
    char text[UT_NUMBER_SIZE];

    fprintf(page->stream, " %6s",
            seconds >= 99999 ? ut_text_scaled(text, seconds, long_units)
            : ns > 0         ? ut_text_duration(text, ns)
                             : "0");
}

static void put_row(struct page *page, const struct ut_row *row)
{
    static const char *const counts[] = { "", "k", "M", "G", "T", "P", "E", NULL };
    static const char *const sizes[] = { "B", "kB", "MB", "GB", "TB", "PB", "EB", NULL };
    const struct ut_sums *sums = row->sums;
    uint64_t bytes = bytes_of(row);
    double share = 100 * (double)time_of(page->view, row) / (double)UT_MAX(row->whole_ns, 1);
    char text[UT_NUMBER_SIZE];

    put_label(page, label_of(page, row));
    if (sums->visits < 100000)
        fprintf(page->stream, " %5" PRIu64, sums->visits);
    else
        fprintf(page->stream, " %5s", ut_text_scaled(text, sums->visits, counts));
    put_time(page, sums->inclusive_ns);
    put_time(page, sums->exclusive_ns);
    fprintf(page->stream, " %4.*f%%", share >= 99.95 ? 0 : 1, share);
    if (page->has_bytes)
        fprintf(page->stream, " %6s", bytes ? ut_text_scaled(text, bytes, sizes) : "-");
    if (page->has_spread) {
        put_time(page, sums->spread.min_ns);
        put_time(page, ut_row_mean_ns(page->view, row));
        put_time(page, sums->spread.max_ns);
        fprintf(page->stream, " %4" PRIu32, sums->spread.slowest_rank);
    }
    fputc('\n', page->stream);
}

static void put_headings(const struct page *page)
{
    if (page->has_spread) {
        fprintf(page->stream, "%*s %s %s\n", page->name_width, "",
                page->has_bytes ? "------- sum over ranks ---------" : "---- sum over ranks -----",
                page->view->flat ? "----- excl per rank -----" : "----- incl per rank -----");
    }
    put_label(page, page->view->flat ? "region" : "call path");
    fprintf(page->stream, " calls   incl   excl share%s%s\n", page->has_bytes ? "  bytes" : "",
            page->has_spread ? "    min   mean    max rank" : "");
}

static void end_paragraph(struct page *page)
{
    ut_terminal_put_paragraph(page->stream, ut_bytes_text(&page->line), page->width);
    page->line.size = 0;
}

static void put_legend(struct page *page, uint32_t hidden)
{
    bool throttled = false;

    for (uint32_t i = 0; i < page->view->count; i++)
        throttled |= page->view->rows[i].sums->throttled;
    page->line.size = 0;
    if (page->has_bytes)
        ut_bytes_printf(&page->line, " bytes: sent, received, read and written.");
    if (page->has_spread)
        ut_bytes_printf(&page->line, " rank: the slowest.");
    if (throttled)
        ut_bytes_printf(&page->line, " *: throttled.");
    if (hidden > 0)
        ut_bytes_printf(&page->line, " %" PRIu32 " shorter rows are left out; --all shows them.",
                        hidden);
    if (page->line.size > 0 && !page->line.failed) {
        fputc('\n', page->stream);
        ut_terminal_put_paragraph(page->stream, page->line.data + 1, page->width);
    }
    page->line.size = 0;
}

static void put_table(struct page *page)
{
    uint32_t hidden = 0;

    plan_columns(page);
    put_headings(page);
    for (uint32_t i = 0; i < page->view->count; i++) {
        uint64_t ns = time_of(page->view, &page->view->rows[i]);
        bool is_tie = ns == page->least_ns && page->ties > 0;

        page->ties -= is_tie;
        if (ns > page->least_ns || is_tie)
            put_row(page, &page->view->rows[i]);
        else
            hidden++;
    }
    put_legend(page, hidden);
}

static void put_title(struct page *page)
{
    const struct ut_profile *profile = page->view->profile;
    size_t threads = UT_ITEM_COUNT(profile->locations, struct ut_location);
    char wall[UT_NUMBER_SIZE];

    ut_bytes_printf(&page->line, "%s ran for %s: ", profile->program,
                    ut_text_duration(wall, profile->job.wall_ns));
    if (profile->selected_ranks == 1 && profile->job.ranks > 1)
        ut_bytes_printf(&page->line, "rank %" PRIu32 " of %" PRIu32 ", ",
                        UT_ITEMS(profile->locations, struct ut_location)->rank, profile->job.ranks);
    else if (profile->selected_ranks < profile->job.ranks)
        ut_bytes_printf(&page->line, "%" PRIu32 " of %" PRIu32 " ranks, ", profile->selected_ranks,
                        profile->job.ranks);
    else if (profile->job.ranks > 1)
        ut_bytes_printf(&page->line, "%" PRIu32 " ranks, ", profile->job.ranks);
    ut_bytes_printf(&page->line, "%zu thread%s", threads, threads == 1 ? "" : "s");
    if (profile->job.clock_error_ns > 0)
        ut_bytes_printf(&page->line, "; hosts' clocks aligned to %s",
                        ut_text_duration(wall, profile->job.clock_error_ns));
    end_paragraph(page);
    fputc('\n', page->stream);
}

static void put_counters(struct page *page)
{
    const struct ut_bytes *counters = &page->view->profile->counters;
    const char *heading = "\nCounters:\n";

    for (size_t i = 0; i < UT_ITEM_COUNT(*counters, struct ut_counter); i++) {
        const struct ut_counter *counter = &UT_ITEMS(*counters, struct ut_counter)[i];
        const struct ut_profile_totals *totals = &counter->totals;

        if (totals->count == 0)
            continue;
        fputs(heading, page->stream);
        heading = "";
        ut_bytes_printf(&page->line, "  %s%s%s%s: count %" PRIu64, counter->name,
                        *counter->unit ? " (" : "", counter->unit, *counter->unit ? ")" : "",
                        totals->count);
        if (totals->min <= totals->max)
            ut_bytes_printf(&page->line, ", sum %g, min %g, max %g", totals->sum, totals->min,
                            totals->max);
        end_paragraph(page);
    }
}

/* Ranks mostly say the same, so only one is shown. */
static void put_metadata(struct page *page)
{
    const struct ut_bytes *list = &page->view->profile->metadata;
    const struct ut_metadata *items = UT_ITEMS(*list, struct ut_metadata);

    for (size_t i = 0; i < UT_ITEM_COUNT(*list, struct ut_metadata) && items[i].rank == items->rank;
         i++) {
        if (i == 0 && page->view->profile->job.ranks > 1)
            fprintf(page->stream, "\nMetadata of rank %" PRIu32 ":\n", items->rank);
        else if (i == 0)
            fputs("\nMetadata:\n", page->stream);
        ut_bytes_printf(&page->line, "  %s: %s", items[i].key, items[i].value);
        end_paragraph(page);
    }
}

static void put_warnings(struct page *page)
{
    const struct ut_bytes *warnings = &page->view->profile->warnings;
    size_t count = UT_ITEM_COUNT(*warnings, const char *);
    size_t shown = page->view->shows_all ? count : UT_MIN(count, MOST_LISTED);

    if (count > 0)
        fputs("\nWarnings:\n", page->stream);
    for (size_t i = 0; i < shown; i++) {
        ut_bytes_printf(&page->line, "  - %s", UT_ITEMS(*warnings, const char *)[i]);
        end_paragraph(page);
    }
    if (shown < count)
        fprintf(page->stream, "  and %zu more; --all shows them\n", count - shown);
}

bool ut_view_write_text(const struct ut_view *view, FILE *stream)
{
    struct page page = { .view = view, .stream = stream, .width = ut_terminal_start(stream) };

    if (!choose_rows(&page))
        return false;
    put_title(&page);
    put_table(&page);
    put_counters(&page);
    put_metadata(&page);
    put_warnings(&page);

    bool whole = !page.line.failed;

    ut_bytes_free(&page.line);
    return whole;
}
