/* The study as one page, which needs no script and no other file. */
#include "tool/scaling/plot.h"
#include "tool/scaling/tables.h"

enum { MOST_PLOTTED_PARTS = 6 };

/* The colours are the viewer's. */
static const char head[] =
    "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
    "style-src 'unsafe-inline'\">\n<link rel=\"icon\" href=\"data:,\">\n<style>\n"
    ":root { color-scheme: light dark; --ground: #eef1f5; --paper: #fff; --ink: #1a2029;\n"
    "  --quiet: #5a6573; --rule: #d9dee5; --c0: #1561c9; --c1: #c9500f; --c2: #13835a;\n"
    "  --c3: #a032b3; --c4: #8a6d00; --c5: #0b8294 }\n"
    "@media (prefers-color-scheme: dark) { :root { --ground: #0d1117; --paper: #161b22;\n"
    "  --ink: #e6ebf1; --quiet: #98a3b1; --rule: #303946; --c0: #74b0ff; --c1: #ffa066;\n"
    "  --c2: #5cd3a2; --c3: #dc8bea; --c4: #e0c454; --c5: #5ad0e0 } }\n"
    "body { max-width: 1000px; margin: 0 auto; padding: 12px; background: var(--ground);\n"
    "  color: var(--ink); font: 14px/1.45 system-ui, sans-serif;\n"
    "  font-variant-numeric: tabular-nums }\n"
    "h1, p, li { overflow-wrap: anywhere }\n"
    "h1 { margin: 4px 0 12px; font-size: 20px }\n"
    "h2 { margin: 0 0 6px; font-size: 14px }\n"
    "p { margin: 6px 0 }\n"
    "section, figure { margin: 0 0 12px; padding: 12px; border: 1px solid var(--rule);\n"
    "  border-radius: 6px; background: var(--paper) }\n"
    ".lead { font-size: 16px; font-weight: 600 }\n"
    ".quiet { color: var(--quiet) }\n"
    ".plots { display: grid; column-gap: 12px;\n"
    "  grid-template-columns: repeat(auto-fit, minmax(min(100%, 340px), 1fr)) }\n"
    "svg { display: block; width: 100% }\n"
    "text { fill: var(--quiet); font-size: 11px }\n"
    "path { fill: none; stroke: var(--colour) }\n"
    "circle { fill: var(--colour); stroke: var(--colour); stroke-width: 1.5 }\n"
    "circle.forecast { fill: var(--paper) }\n"
    ".grid { stroke: var(--rule); stroke-width: 0.7 }\n"
    ".line { stroke-width: 1.8 }\n"
    ".line.forecast { stroke-dasharray: 4 3 }\n"
    ".band { fill: var(--colour); fill-opacity: 0.16; stroke: none }\n"
    ".ideal { --colour: var(--quiet) }\n"
    ".ideal .line { stroke-width: 1; stroke-dasharray: 1.5 2.5 }\n"
    ".series-0 { --colour: var(--c0) } .series-1 { --colour: var(--c1) }\n"
    ".series-2 { --colour: var(--c2) } .series-3 { --colour: var(--c3) }\n"
    ".series-4 { --colour: var(--c4) } .series-5 { --colour: var(--c5) }\n"
    ".legend { display: flex; flex-wrap: wrap; gap: 2px 14px; margin: 4px 0 0; padding: 0;\n"
    "  font-size: 13px; list-style: none }\n"
    ".legend li { display: flex; align-items: center }\n"
    ".legend li::before { flex: none; width: 16px; margin-right: 5px;\n"
    "  border-top: 3px solid var(--colour); content: '' }\n"
    ".legend .ideal::before { border-top: 2px dotted var(--colour) }\n"
    ".table { overflow-x: auto }\n"
    "table { border-collapse: collapse }\n"
    "th, td { padding: 3px 6px; text-align: right; vertical-align: top; white-space: nowrap }\n"
    "th { color: var(--quiet); font-weight: 500 }\n"
    "td { border-top: 1px solid var(--rule) }\n"
    ".words { text-align: left }\n"
    ".name { min-width: 12em; text-align: left; white-space: normal; overflow-wrap: anywhere }\n"
    "</style>\n";

static void put_element(FILE *stream, const char *tag, const char *class, const char *text)
{
    fprintf(stream, class ? "<%s class=\"%s\">" : "<%s>", tag, class);
    ut_put_html_text(stream, text);
    fprintf(stream, "</%s>\n", tag);
}

static double number_of(const struct ut_field *record, const char *key)
{
    struct ut_field field = ut_field_find(record, key);

    return field.type == UT_FIELD_NULL       ? NAN
           : field.type == UT_FIELD_DURATION ? (double)field.number / 1e9
           : field.type == UT_FIELD_COUNT    ? (double)field.number
                                             : (double)field.real;
}

/* A row's interval is one of times. A speed-up falls as the time rises. */
static struct ut_plot_point point_of(const struct ut_field *row, const char *key, bool is_forecast)
{
    double value = number_of(row, key), time = number_of(row, "time_s");
    double deviation = fmax(number_of(row, "deviation_s"), 0);
    double low = is_forecast ? number_of(row, "low_s") : time - deviation;
    double high = is_forecast ? number_of(row, "high_s") : time + deviation;
    struct ut_plot_point point = { number_of(row, "size"), value, value, value, is_forecast };

    if (strcmp(key, "time_s") == 0) {
        point.low = low;
        point.high = high;
    } else if (strcmp(key, "speedup") == 0 && low > 0) {
        point.low = value * time / high;
        point.high = value * time / low;
    }
    return point;
}

/* `owner` is the job's record or a part's. */
static void add_series(struct ut_plot *plot, const char *name, const struct ut_field *owner,
                       const char *key)
{
    struct ut_series *series = UT_APPEND(&plot->series);

    series->name = name;
    for (int is_forecast = 0; is_forecast <= 1; is_forecast++) {
        struct ut_field rows = ut_field_find(owner, is_forecast ? "forecast" : "sizes");

        for (size_t i = 0; i < rows.count; i++) {
            if (!isnan(number_of(&rows.items[i], key)))
                *UT_APPEND(&series->points) = point_of(&rows.items[i], key, is_forecast);
        }
    }
}

static void put_job_plot(FILE *stream, const struct ut_study *study, const struct ut_field *record,
                         bool is_time)
{
    struct ut_plot plot = { is_time ? "Run time" : "Speed-up", study->unit,
                            .scale = is_time ? UT_PLOT_SECONDS : UT_PLOT_FACTOR };
    struct ut_series ideal = { "ideal", .is_ideal = true };
    const struct ut_point *first = study->points.items;

    add_series(&plot, study->forecasts ? "measured, then forecast with its interval" : "measured",
               record, is_time ? "time_s" : "speedup");
    UT_FOR_EACH(point, plot.series.items[0].points) {
        double value = is_time ? ut_ideal(study, ut_time_with_cores(study, 0), point->size)
                               : point->size / first->size;

        *UT_APPEND(&ideal.points) =
            (struct ut_plot_point){ point->size, value, value, value, false };
    }
    *UT_APPEND(&plot.series) = ideal;
    ut_plot_write(&plot, stream);
}

static double largest_share(const struct ut_field *part)
{
    struct ut_field sizes = ut_field_find(part, "sizes");
    double share = 0;

    for (size_t i = 0; i < sizes.count; i++)
        share = fmax(share, number_of(&sizes.items[i], "share"));
    return share;
}

/* Those that lose the most, and the largest, which may lose nothing. */
static void put_parts_plot(FILE *stream, const struct ut_study *study,
                           const struct ut_field *record)
{
    struct ut_plot plot = { "Cost of the main parts", study->unit, .scale = UT_PLOT_SECONDS };
    struct ut_field parts = ut_field_find(record, "parts");
    size_t largest = 0;

    for (size_t i = 0; i < parts.count; i++)
        largest =
            largest_share(&parts.items[i]) > largest_share(&parts.items[largest]) ? i : largest;
    for (size_t i = 0; i < parts.count; i++) {
        const struct ut_field *part = &parts.items[i];
        bool matters = ut_field_find(part, "reason").type != UT_FIELD_NULL ||
                       largest_share(part) >= UT_NOTABLE_SHARE;

        if (i == largest || (matters && plot.series.count + (i < largest) < MOST_PLOTTED_PARTS))
            add_series(&plot, ut_field_find(part, "label").text, part, "time_s");
    }
    ut_plot_write(&plot, stream);
}

static void put_factors_plot(FILE *stream, const struct ut_study *study,
                             const struct ut_field *record)
{
    struct ut_plot plot = { "Efficiency factors", study->unit, .scale = UT_PLOT_SHARE };

    add_series(&plot, "global", record, "global_efficiency");
    add_series(&plot, "load balance", record, "load_balance");
    add_series(&plot, "communication", record, "communication");
    add_series(&plot, "computation", record, "computation_scaling");
    if (UT_LAST(study->points).threads > 1)
        add_series(&plot, "in teams of threads", record, "thread_efficiency");
    ut_plot_write(&plot, stream);
}

/* A part's name comes first here, so that a narrow screen shows it without scrolling. */
static void put_table(FILE *stream, const struct ut_scaling_table *table)
{
    const struct ut_field *lines = table->lines.items;
    size_t count = lines[0].count;
    bool has_names = strcmp(lines[0].items[count - 1].text, "part") == 0;

    fputs("<section>", stream);
    put_element(stream, "h2", NULL, table->title.text);
    fputs("<div class=\"table\" tabindex=\"0\"><table>\n", stream);
    for (size_t line = 0; line < table->lines.count; line++) {
        fputs("<tr>", stream);
        for (size_t place = 0; place < count; place++) {
            size_t i = (place + count - has_names) % count;

            put_element(stream, line == 0 ? "th" : "td",
                        i < table->number_columns ? NULL
                        : i + 1 < count           ? "words"
                                                  : "name",
                        lines[line].items[i].text);
        }
        fputs("</tr>\n", stream);
    }
    fputs("</table></div></section>\n", stream);
}

static void put_summary(FILE *stream, const struct ut_study *study, const struct ut_field *record)
{
    struct ut_field heading = ut_scaling_heading(study), notes = ut_field_find(record, "notes");
    struct ut_field sentences = ut_field_find(record, "summary");

    fputs("<section>", stream);
    put_element(stream, "p", NULL, heading.text);
    for (size_t i = 0; i < sentences.count; i++)
        put_element(stream, "p", i == 0 ? "lead" : NULL, sentences.items[i].text);
    for (size_t i = 0; i < notes.count; i++)
        put_element(stream, "p", "quiet", notes.items[i].text);
    fputs("</section>\n", stream);
    ut_field_free(&heading);
}

bool ut_scaling_write_html(const struct ut_scaling_output *output, FILE *stream)
{
    const struct ut_study *study = output->study;
    struct ut_field record = ut_scaling_record(output);
    struct ut_field title = ut_field_printf(NULL, "Scaling of %s", study->runs.items[0].program);
    struct ut_scaling_tables tables = ut_scaling_tables_of(&record, SIZE_MAX, SIZE_MAX);

    fputs(head, stream);
    put_element(stream, "title", NULL, title.text);
    fputs("</head>\n<body>\n", stream);
    put_element(stream, "h1", NULL, title.text);
    put_summary(stream, study, &record);
    fputs("<div class=\"plots\">\n", stream);
    put_job_plot(stream, study, &record, true);
    put_job_plot(stream, study, &record, false);
    put_parts_plot(stream, study, &record);
    put_factors_plot(stream, study, &record);
    fputs("</div>\n", stream);
    UT_FOR_EACH(table, tables)
        put_table(stream, table);
    fputs("</body>\n</html>\n", stream);
    ut_scaling_tables_free(&tables);
    ut_field_free(&title);
    ut_field_free(&record);
    return true;
}
