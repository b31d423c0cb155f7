#include "tool/scaling/tables.h"

#include "tool/report/wording.h"

#define SHOWN_AS_ALL 0.995
#define LARGEST_SHOWN_SHARE 9.995

struct column {
    const char *key, *heading;
    bool is_optional; /* it is left out if it says nothing in any row */
};

static struct ut_field cell_of(const struct ut_field *record, const char *key)
{
    struct ut_field field = ut_field_find(record, key);
    double real =
        field.type == UT_FIELD_SHARE || field.type == UT_FIELD_REAL ? (double)field.real : 0;

    switch (field.type) {
    case UT_FIELD_TEXT:
        return ut_field_text(NULL, field.text);
    case UT_FIELD_COUNT:
        return ut_field_printf(NULL, "%" PRIu64, field.number);
    case UT_FIELD_DURATION:
        return ut_field_printf(NULL, "%s", field.number ? UT_DURATION_TEXT(field.number) : "0");
    case UT_FIELD_SHARE:
        return real < LARGEST_SHOWN_SHARE ? ut_field_printf(NULL, "%.0f%%", 100 * real)
                                          : ut_field_text(NULL, ">999%");
    case UT_FIELD_REAL:
        if (strcmp(key, "loss_s") != 0)
            return ut_field_printf(NULL, "%.2f", real);
        return ut_ns_of(fabs(real)) == 0 ? ut_field_text(NULL, "0")
                                         : ut_field_printf(NULL, "%s%s", real < 0 ? "-" : "",
                                                           UT_SECONDS_TEXT(fabs(real)));
    default:
        return ut_field_text(NULL, "-");
    }
}

static bool says_nothing(const struct ut_field *rows, const char *key)
{
    for (size_t i = 0; i < rows->count; i++) {
        struct ut_field field = ut_field_find(&rows->items[i], key);

        if (field.type == UT_FIELD_SHARE      ? field.real < SHOWN_AS_ALL
            : field.type == UT_FIELD_COUNT    ? field.number > 1
            : field.type == UT_FIELD_DURATION ? field.number > 0
                                              : field.type != UT_FIELD_NULL)
            return false;
    }
    return true;
}

static struct ut_scaling_table table_of(struct ut_field title, struct ut_field rows,
                                        const struct column *columns)
{
    struct ut_scaling_table table = { title, .lines = UT_EMPTY(NULL, LIST) };

    for (size_t i = 0; i <= rows.count; i++)
        UT_ADD(&table.lines, UT_EMPTY(NULL, LIST));
    for (; columns->key; columns++) {
        if (columns->is_optional && says_nothing(&rows, columns->key))
            continue;
        UT_ADD(&table.lines.items[0], ut_field_text(NULL, columns->heading));
        for (size_t i = 0; i < rows.count; i++)
            UT_ADD(&table.lines.items[i + 1], cell_of(&rows.items[i], columns->key));
        table.number_columns += strcmp(columns->key, "limit") != 0;
    }
    return table;
}

/* The smallest size and the largest ones. */
static bool is_shown(size_t index, size_t count, size_t most)
{
    return index == 0 || count - index < most;
}

static struct ut_scaling_table table_of_parts(const struct ut_field *record, size_t most_parts,
                                              size_t most_sizes)
{
    static const struct column columns[] = { { "loss_s", "loss", false },
                                             { "efficiency", "effic.", false },
                                             { "load_balance", "balance", false } };
    struct ut_field parts = ut_field_find(record, "parts"), sizes = ut_field_find(record, "sizes");
    struct ut_field headings = UT_EMPTY(NULL, LIST);
    struct ut_scaling_table table = {
        ut_field_printf(NULL,
                        "Cost of each part by %ss, with the waiting that it causes, and its "
                        "loss on %" PRIu64,
                        ut_field_find(record, "unit").text,
                        ut_field_find(&sizes.items[sizes.count - 1], "size").number),
        UT_EMPTY(NULL, LIST), .hidden_rows = parts.count - UT_MIN(parts.count, most_parts)
    };

    for (size_t i = 0; i < sizes.count; i++) {
        if (is_shown(i, sizes.count, most_sizes))
            UT_ADD(&headings, cell_of(&sizes.items[i], "size"));
    }
    for (size_t i = 0; i < UT_COUNT_OF(columns); i++)
        UT_ADD(&headings, ut_field_text(NULL, columns[i].heading));
    table.number_columns = headings.count;
    UT_ADD(&table.lines, *UT_ADD(&headings, ut_field_text(NULL, "part")));
    for (size_t row = 0; row < parts.count - table.hidden_rows; row++) {
        const struct ut_field *part = &parts.items[row];
        struct ut_field times = ut_field_find(part, "sizes"), cells = UT_EMPTY(NULL, LIST);
        struct ut_field reason = ut_field_find(part, "reason"),
                        label = ut_field_find(part, "label");

        for (size_t i = 0; i < times.count; i++) {
            if (is_shown(i, times.count, most_sizes))
                UT_ADD(&cells, cell_of(&times.items[i], "time_s"));
        }
        for (size_t i = 0; i < UT_COUNT_OF(columns); i++)
            UT_ADD(&cells, cell_of(&times.items[times.count - 1], columns[i].key));
        UT_ADD(&cells, reason.type == UT_FIELD_TEXT && strcmp(reason.text, "no_core") != 0
                           ? ut_field_printf(NULL, "%s [%s]", label.text, reason.text)
                           : label);
        UT_ADD(&table.lines, cells);
    }
    return table;
}

static uint64_t last_forecast_of(const struct ut_field *part, const char *key)
{
    struct ut_field forecasts = ut_field_find(part, "forecast");

    return forecasts.count ? ut_field_find(&forecasts.items[forecasts.count - 1], key).number : 0;
}

static int longest_forecast_first(const void *one, const void *other)
{
    const struct ut_field *a = one, *b = other;
    int order = UT_COMPARE(last_forecast_of(b, "time_s"), last_forecast_of(a, "time_s"));

    return order ? order : strcmp(ut_field_find(a, "label").text, ut_field_find(b, "label").text);
}

static struct ut_scaling_table table_of_laws(const struct ut_field *record, size_t most_parts)
{
    struct ut_field parts = ut_field_find(record, "parts"), fitted = UT_EMPTY(NULL, LIST);
    struct ut_scaling_table table = {
        ut_field_printf(
            NULL, "Forecast of each part for %" PRIu64 " %ss, and its likeliest law in seconds",
            last_forecast_of(record, "size"), ut_field_find(record, "unit").text),
        UT_LIST(NULL, UT_LIST(NULL, ut_field_text(NULL, "cost"), ut_field_text(NULL, "from"),
                              ut_field_text(NULL, "to"), ut_field_text(NULL, "law"),
                              ut_field_text(NULL, "part"))),
        .number_columns = 3
    };

    for (size_t i = 0; i < parts.count; i++) {
        if (ut_field_find(&parts.items[i], "forecast").count > 0)
            UT_ADD(&fitted, ut_field_item(NULL, &parts, i));
    }
    if (fitted.count > 0)
        qsort(fitted.items, fitted.count, sizeof *fitted.items, longest_forecast_first);
    table.hidden_rows = fitted.count - UT_MIN(fitted.count, most_parts);
    for (size_t i = 0; i < fitted.count - table.hidden_rows; i++) {
        struct ut_field forecasts = ut_field_find(&fitted.items[i], "forecast");
        const struct ut_field *last = &forecasts.items[forecasts.count - 1];

        UT_ADD(&table.lines, UT_LIST(NULL, cell_of(last, "time_s"), cell_of(last, "low_s"),
                                     cell_of(last, "high_s"), cell_of(&fitted.items[i], "law"),
                                     cell_of(&fitted.items[i], "label")));
    }
    ut_field_free(&fitted);
    return table;
}

struct ut_scaling_tables ut_scaling_tables_of(const struct ut_field *record, size_t most_parts,
                                              size_t most_sizes)
{
    const char *unit = ut_field_find(record, "unit").text;
    bool is_by_rank = strcmp(unit, "rank") == 0;
    struct column size = { "size",
                           is_by_rank                    ? "ranks"
                           : strcmp(unit, "thread") == 0 ? "threads"
                                                         : "size",
                           false };
    struct column ranks = { is_by_rank ? "" : "ranks", "ranks", true };
    const struct column times[] = {
        size,
        ranks,
        { "run_count", "runs", true },
        { "time_s", "time", false },
        { "deviation_s", "+/-", true },
        { "speedup", "speed-up", false },
        { "efficiency", "efficiency", false },
        { "no_core_s", "no core", true },
        { 0 },
    };
    const struct column factors[] = {
        size,
        { "global_efficiency", "global", false },
        { "computation_scaling", "computation", false },
        { "parallel_efficiency", "parallel", false },
        { "load_balance", "balance", false },
        { "communication", "communication", false },
        { "thread_efficiency", "in teams", true },
        { 0 },
    };
    const struct column forecast[] = {
        size,
        { "time_s", "time", false },
        { "low_s", "from", false },
        { "high_s", "to", false },
        { "speedup", "speed-up", false },
        { "efficiency", "efficiency", false },
        { "limit", "largest loss", true },
        { 0 },
    };
    struct ut_field sizes = ut_field_find(record, "sizes");
    struct ut_field forecasts = ut_field_find(record, "forecast");
    struct ut_scaling_tables tables = { 0 };

    *UT_APPEND(&tables) = table_of(ut_field_text(NULL, "Run time"), sizes, times);
    *UT_APPEND(&tables) = table_of_parts(record, most_parts, most_sizes);
    *UT_APPEND(&tables) = table_of(
        ut_field_text(
            NULL, "Efficiency factors with enough cores, where global = computation x parallel"),
        sizes, factors);
    if (forecasts.count > 0) {
        *UT_APPEND(&tables) =
            table_of(ut_field_printf(NULL, "Forecast with enough cores, and its %.0f%% interval",
                                     100 * UT_CONFIDENCE),
                     forecasts, forecast);
        *UT_APPEND(&tables) = table_of_laws(record, most_parts);
    }
    return tables;
}

void ut_scaling_tables_free(struct ut_scaling_tables *tables)
{
    UT_FOR_EACH(table, *tables) {
        ut_field_free(&table->title);
        ut_field_free(&table->lines);
    }
    UT_VECTOR_FREE(tables);
}
