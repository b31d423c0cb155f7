/* The call paths as text: one table of times, and as many of metrics as their columns need. */
#include "base/fitted_names.h"
#include "base/short_names.h"
#include "tool/report/report_limits.h"
#include "tool/report/sections/paths_choice.h"
#include "tool/report/sections/sections.h"

#include <math.h>

enum { DEEPEST_INDENT = 12, NARROWEST_NAME = 12, NARROWEST_FITTED_NAME = 22, ROOMY_WIDTH = 100 };
enum { VALUE_WIDTH = 8, WIDEST_COLUMN = 44, NAME_BESIDE_METRICS = 28 };

struct table {
    struct ut_terminal *terminal;
    const struct ut_report *report;
    FILE *stream;
    struct ut_shown_rows shown;
    int longest_label, name_width;
    int step; /* of the indentation */
    bool has_bytes, has_spread, has_whole_spread, has_partial;
    struct ut_bytes label, source;
};

static const char *const counts[] = { "", "k", "M", "G", "T", "P", "E", NULL };

static const struct ut_row *shown_row(const struct table *table, size_t place)
{
    return &table->report->rows[table->shown.items[place].row];
}

static int indent_of(const struct table *table, size_t place)
{
    return table->step * (int)UT_MIN(table->shown.items[place].depth,
                                     2U * DEEPEST_INDENT / (unsigned)table->step);
}

/* An address says nothing more than the name of the function above, so only --all shows it. */
static void describe_site(struct table *table, const struct ut_row *row)
{
    const struct ut_site *site = ut_site_in_program(table->report->profile, row->site);
    const struct ut_region *above =
        row->parent == UT_NO_PARENT ? NULL : table->report->rows[row->parent].region;
    bool is_above = above && (strcmp(above->name, site->function) == 0 ||
                              (site->line == 0 && ut_region_is_frame(above)));

    if (is_above && site->line == 0 && !table->report->shows_all)
        return;
    ut_bytes_printf(&table->source, "from ");
    if (!is_above && strcmp(site->function, site->place) != 0) {
        ut_put_name(&table->source, site->function);
        ut_bytes_printf(&table->source, " at ");
    }
    ut_bytes_printf(&table->source, site->line > 0 ? "%s:%" PRIu32 : "%s", basename(site->place),
                    site->line);
}

static void put_fitted(const struct table *table, struct ut_bytes *text,
                       const struct ut_region *region, int columns)
{
    struct ut_span part = ut_short_name(region->name);
    struct ut_bytes name = { 0 };

    if (!ut_region_is_frame(region) || table->report->shows_all)
        part = (struct ut_span){ region->name, strlen(region->name) };
    ut_bytes_printf(&name, "%.*s", (int)part.length, part.text);
    ut_name_put_fitted(text, ut_bytes_text(&name), (size_t)columns);
    ut_bytes_free(&name);
}

static bool stays_distinct(const struct table *table, const struct ut_region *region, int columns)
{
    struct ut_bytes own = { 0 }, other = { 0 };
    bool is_distinct = true;

    put_fitted(table, &own, region, columns);
    for (size_t i = 0; is_distinct && i < table->shown.count; i++) {
        other.size = 0;
        put_fitted(table, &other, shown_row(table, i)->region, columns);
        is_distinct = strcmp(ut_bytes_text(&own), ut_bytes_text(&other)) != 0 ||
                      strcmp(region->name, shown_row(table, i)->region->name) == 0;
    }
    ut_bytes_free(&own);
    ut_bytes_free(&other);
    return is_distinct;
}

/* A name is fitted into its column if that leaves enough of it, and else into a line of its own. */
static void put_name(struct table *table, const struct ut_region *region, int marks)
{
    int used = (int)table->label.size + marks, room = table->name_width - used;
    bool is_squeezed = !table->report->shows_all && ut_region_is_frame(region) &&
                       room >= NARROWEST_FITTED_NAME && stays_distinct(table, region, room);

    put_fitted(table, &table->label, region, is_squeezed ? room : table->terminal->width - used);
}

/* Fills `label` and `source`. Returns the columns that they take side by side. */
static int describe(struct table *table, size_t place)
{
    const struct ut_row *row = shown_row(table, place);
    const struct ut_shown_row *shown = &table->shown.items[place];
    bool is_function = UT_CLASS_PARADIGM(row->region->region_class) == UT_PARADIGM_COMPILER;
    bool is_overhead = ut_row_is_mostly_overhead(table->report, row);

    table->label.size = table->source.size = 0;
    ut_bytes_printf(&table->label, "%*s", indent_of(table, place), "");
    if ((int)shown->depth * table->step > indent_of(table, place))
        ut_bytes_printf(&table->label, "[%" PRIu32 "] ", shown->depth);
    ut_bytes_printf(&table->label, "%s", shown->lacks_callers ? "> " : "");
    put_name(table, row->region, 2 * row->sums->throttled + 2 * is_overhead);
    ut_bytes_printf(&table->label, "%s%s", row->sums->throttled ? " *" : "",
                    is_overhead ? " ~" : "");
    ut_bytes_printf(&table->source, "%s", "");
    if (row->site)
        describe_site(table, row);
    else if (is_function && ut_row_file(row) && row->region->line > 0)
        ut_bytes_printf(&table->source, "at %s:%" PRIu32, basename(ut_row_file(row)),
                        row->region->line);
    return ut_terminal_width_of(ut_bytes_text(&table->label)) + (table->source.size > 0) +
           ut_terminal_width_of(ut_bytes_text(&table->source));
}

/* A name that is too long for its column gets a line of its own. */
static void put_label(const struct table *table, const char *label)
{
    int used = ut_terminal_put(table->stream, label, table->terminal->width);

    if (used > table->name_width) {
        fputc('\n', table->stream);
        used = 0;
    }
    fprintf(table->stream, "%*s", table->name_width - used, "");
}

/* The source goes beside the name if that costs no further line, and else below the row. That of a
 * frame is not worth a line. */
static void begin_row(struct table *table, size_t place)
{
    int together = describe(table, place);
    bool has_own_line = ut_terminal_width_of(ut_bytes_text(&table->label)) > table->name_width;

    if (table->source.size > 0 &&
        together <= (has_own_line ? table->terminal->width : table->name_width)) {
        ut_bytes_printf(&table->label, " %s", ut_bytes_text(&table->source));
        table->source.size = 0;
    }
    if (ut_region_is_frame(shown_row(table, place)->region) && !table->report->shows_all)
        table->source.size = 0;
    put_label(table, ut_bytes_text(&table->label));
}

static void end_row(const struct table *table, size_t place)
{
    fputc('\n', table->stream);
    if (table->source.size > 0) {
        int indent = fprintf(table->stream, "%*s", indent_of(table, place) + 4, "");

        ut_terminal_put(table->stream, ut_bytes_text(&table->source),
                        table->terminal->width - indent);
        fputc('\n', table->stream);
    }
}

static void put_time(const struct table *table, bool is_known, uint64_t ns)
{
    static const char *const long_units[] = { "s", "ks", "Ms", "Gs", NULL };
    uint64_t seconds = ns / 1000000000;
    char text[UT_NUMBER_SIZE];

    fprintf(table->stream, " %6s",
            !is_known          ? "-"
            : seconds >= 99999 ? ut_text_scaled(text, seconds, long_units)
            : ns > 0           ? ut_text_duration(text, ns)
                               : "0");
}

static void put_times_of(const struct table *table, const struct ut_row *row)
{
    const struct ut_sums *sums = row->sums;
    bool is_timed = table->report->flat ? ut_row_has_exclusive(row) : ut_row_has_inclusive(row);
    uint64_t bytes = ut_statistics_moved_bytes(&row->sums->statistics);
    double share = 100 * ut_time_share(&table->report->time, ut_row_counted_ns(table->report, row));
    char text[UT_NUMBER_SIZE];

    if (sums->visits == 0)
        fprintf(table->stream, " %5s", "-");
    else if (sums->visits < 100000)
        fprintf(table->stream, " %5" PRIu64, sums->visits);
    else
        fprintf(table->stream, " %5s", ut_text_scaled(text, sums->visits, counts));
    put_time(table, ut_row_has_inclusive(row), sums->inclusive_ns);
    put_time(table, ut_row_has_exclusive(row), sums->exclusive_ns);
    fprintf(table->stream, is_timed ? " %4.*f%%" : "     -", share >= 99.95 ? 0 : 1, share);
    if (table->has_bytes)
        fprintf(table->stream, " %6s", bytes ? ut_text_size(text, bytes) : "-");
    if (table->has_whole_spread) {
        put_time(table, is_timed, sums->spread.min_ns);
        put_time(table, is_timed, ut_row_mean_ns(table->report, row));
    }
    if (table->has_spread) {
        put_time(table, is_timed, sums->spread.max_ns);
        fprintf(table->stream, " %4" PRIu32, sums->spread.slowest_rank);
    }
}

static void put_times(struct table *table)
{
    int numbers = 6 + 2 * 7 + 6 + (table->has_bytes ? 7 : 0) + (table->has_spread ? 7 + 5 : 0) +
                  (table->has_whole_spread ? 2 * 7 : 0);

    table->name_width = UT_MIN(table->longest_label, table->terminal->width - numbers);
    if (table->has_spread) {
        fprintf(table->stream, "%*s %s %s\n", table->name_width, "",
                table->has_bytes ? "------- sum over ranks ---------" : "---- sum over ranks -----",
                !table->has_whole_spread ? "- slowest -"
                : table->report->flat    ? "----- excl per rank -----"
                                         : "----- incl per rank -----");
    }
    put_label(table, table->report->flat ? "region" : "call path");
    fprintf(table->stream, " calls   incl   excl share%s%s%s\n", table->has_bytes ? "  bytes" : "",
            table->has_whole_spread ? "    min   mean" : "",
            table->has_spread ? "    max rank" : "");
    for (size_t i = 0; i < table->shown.count; i++) {
        begin_row(table, i);
        put_times_of(table, shown_row(table, i));
        end_row(table, i);
    }
}

static const char *heading_of(struct table *table, const struct ut_metric_column *column)
{
    bool has_unit = ut_unit_is_named(column->unit);

    table->label.size = 0;
    ut_bytes_printf(&table->label, has_unit ? "%s (%s)" : "%s", column->name, column->unit);
    return ut_bytes_text(&table->label);
}

static int width_of(struct table *table, const struct ut_metric_column *column)
{
    int heading = ut_terminal_width_of(heading_of(table, column)) + 2;

    return UT_MIN(UT_MAX(heading, 2 * (VALUE_WIDTH + 1)), WIDEST_COLUMN);
}

static void put_value(const struct table *table, int width, long double value, bool is_partial)
{
    char text[UT_NUMBER_SIZE] = "-", scaled[UT_NUMBER_SIZE];
    const char *mark = is_partial ? ">" : "";

    if (fabsl(value) >= 99999.5L && fabsl(value) < 1e19L)
        snprintf(text, sizeof text, "%s%s%.20s", mark, value < 0 ? "-" : "",
                 ut_text_scaled(scaled, (uint64_t)fabsl(value), counts));
    else if (!isnan(value))
        snprintf(text, sizeof text,
                 fabsl(value) >= 100 && fabsl(value) < 1e5L ? "%s%.0Lf" : "%s%.3Lg", mark, value);
    fprintf(table->stream, " %*s", width - 1, text);
}

static void put_metric_headings(struct table *table, const struct ut_metric_column *columns,
                                size_t count)
{
    fprintf(table->stream, "\n%*s", table->name_width, "");
    for (size_t i = 0; i < count; i++) {
        int width = width_of(table, &columns[i]);
        const char *heading = heading_of(table, &columns[i]);

        fprintf(table->stream, "%*s", UT_MAX(width - ut_terminal_width_of(heading), 2), "");
        ut_terminal_put(table->stream, heading, width - 2);
    }
    fputc('\n', table->stream);
    put_label(table, table->report->flat ? "region" : "call path");
    for (size_t i = 0; i < count; i++)
        fprintf(table->stream, "%*s %*s", width_of(table, &columns[i]) - VALUE_WIDTH - 1, "incl",
                VALUE_WIDTH, "excl");
    fputc('\n', table->stream);
}

/* Returns how many of the columns have fitted. */
static size_t put_metrics(struct table *table, const struct ut_metric_column *columns, size_t most)
{
    int room = table->terminal->width - UT_MIN(table->longest_label, NAME_BESIDE_METRICS), used = 0;
    size_t count = 0;

    while (count < most && used + width_of(table, &columns[count]) <= room)
        used += width_of(table, &columns[count++]);
    table->name_width = UT_MIN(table->longest_label, table->terminal->width - used);
    put_metric_headings(table, columns, count);
    for (size_t place = 0; place < table->shown.count; place++) {
        begin_row(table, place);
        for (size_t i = 0; i < count; i++) {
            struct ut_metric_values values =
                ut_metric_values_of(table->report, &columns[i], shown_row(table, place));

            put_value(table, width_of(table, &columns[i]) - VALUE_WIDTH - 1, values.inclusive,
                      values.is_partial);
            put_value(table, VALUE_WIDTH + 1, values.exclusive, values.is_partial);
            table->has_partial |= values.is_partial;
        }
        end_row(table, place);
    }
    return count;
}

/* The note repeats the unit, because a long heading is cut before it. */
static void explain_shared_events(const struct ut_profile *profile, struct ut_bytes *line)
{
    UT_FOR_EACH(metric, profile->metrics) {
        uint32_t scope = UT_QUANTITY_SCOPE(metric->quantity);
        bool has_unit = ut_unit_is_named(metric->unit);

        if (scope != UT_PER_THREAD)
            ut_bytes_printf(line, " %s%s%s: %s.", metric->name, has_unit ? ", in " : "",
                            has_unit ? metric->unit : "",
                            scope == UT_PER_HOST
                                ? "of whole hosts, on the paths of one rank of each"
                                : "of whole processes, on their main threads' paths");
    }
}

/* Whether most samples were taken in code that was built without -g. */
static bool lacks_lines(const struct ut_report *report)
{
    uint64_t framed_ns = 0, with_lines_ns = 0;

    if (ut_coverage_of(report).is_range) /* which has no time by line */
        return false;
    for (uint32_t i = 0; i < report->profile->paths.count; i++) {
        if (ut_region_is_frame(ut_region_on(report->profile, i)) && report->owners[i] == i)
            framed_ns += ut_path_computing_ns(&report->time.paths[i]);
    }
    UT_FOR_EACH(site, report->profile->sites)
        with_lines_ns += site->sampled_ns;
    return with_lines_ns < framed_ns / 2 && ut_time_share(&report->time, framed_ns) >= 0.1;
}

static void put_legend(const struct table *table)
{
    struct ut_bytes *line = &table->terminal->line;
    size_t hidden = table->report->count - table->shown.count;
    bool throttled = false, has_overhead = false, has_frames = false, lacks_callers = false;
    bool has_idle = false;

    for (size_t i = 0; i < table->shown.count; i++) {
        const struct ut_row *row = shown_row(table, i);

        throttled |= row->sums->throttled;
        has_frames |= row->sums->visits == 0 && ut_region_is_frame(row->region);
        has_overhead |= ut_row_is_mostly_overhead(table->report, row);
        has_idle |= row->sums->idle_ns > 0;
        lacks_callers |= table->shown.items[i].lacks_callers;
    }
    if (table->has_bytes)
        ut_bytes_printf(line, " bytes: sent, received, read and written.");
    if (table->has_whole_spread)
        ut_bytes_printf(line, " rank: the slowest.");
    if (throttled)
        ut_bytes_printf(line, " *: throttled.");
    if (lacks_callers)
        ut_bytes_printf(line, " > before a name: called by way of functions that are left out.");
    if (has_frames)
        ut_bytes_printf(line, " Functions without calls are known from samples.");
    if (has_idle)
        ut_bytes_printf(line, " Threads that hardly ever ran have no share.");
    if (has_overhead)
        ut_bytes_printf(line, " ~: mostly the time of measuring it.");
    if (table->has_partial)
        ut_bytes_printf(line, " > before a value: some threads did not count it.");
    explain_shared_events(table->report->profile, line);
    if (hidden > 0)
        ut_bytes_printf(line, " %zu more row%s; --all shows them.", hidden,
                        hidden > 1 ? "s are left out" : " is left out");
    if (lacks_lines(table->report))
        ut_bytes_printf(line, " Most of the code has no line information: build it with -g, or "
                              "install its debug symbols.");
    if (line->size > 0 && !line->failed) {
        fputc('\n', table->stream);
        memmove(line->data, line->data + 1, line->size--); /* drops the first blank */
        ut_terminal_end_paragraph(table->terminal);
    }
}

void ut_paths_lay_out(const struct ut_report *report, struct ut_terminal *terminal)
{
    struct table table = { terminal, report, terminal->stream, .longest_label = NARROWEST_NAME,
                           .has_spread = report->profile->selected_ranks > 1 };
    size_t count = report->columns.count;

    table.shown = ut_rows_to_show(report);
    table.has_whole_spread =
        table.has_spread && (report->shows_all || terminal->width >= ROOMY_WIDTH);
    table.step = 2;
    for (size_t i = 0; i < table.shown.count; i++) {
        table.has_bytes |= ut_statistics_moved_bytes(&shown_row(&table, i)->sums->statistics) > 0;
        if (table.shown.items[i].depth > DEEPEST_INDENT / 2 && !report->shows_all)
            table.step = 1;
    }
    for (size_t i = 0; i < table.shown.count; i++) {
        int width = describe(&table, i);

        table.longest_label = UT_MAX(table.longest_label, width);
    }
    put_times(&table);
    for (size_t done = 0; done < count;)
        done += put_metrics(&table, report->columns.items + done, count - done);
    put_legend(&table);
    terminal->line.failed |= table.label.failed || table.source.failed;
    UT_VECTOR_FREE(&table.shown);
    ut_bytes_free(&table.label);
    ut_bytes_free(&table.source);
}
