/* The run over time. The text has only its phases, and only if it has several. */
#include "tool/analysis/intervals.h"
#include "tool/report/sections/sections.h"

#define SHORTEST_SHOWN_NS 1000000000
#define SHOWN 0.1 /* of a phase's time */

enum { MOST_PHASES = 6, MOST_NAMED = 2 };

static const struct {
    enum ut_time_part part;
    const char *key, *words;
} parts[] = {
    { UT_COMPUTING, "computing_s", "computing" },
    { UT_WITHOUT_CORE, "no_core_s", "without a core" },
    { UT_MPI_UNSPLIT, "mpi_s", "in MPI" },
    { UT_MPI_STARTUP, "mpi_startup_s", "MPI's start-up" },
    { UT_THREAD_WAITING, "thread_waiting_s", "waiting for threads" },
    { UT_FILE_IO, "io_s", "I/O" },
    { UT_SLEEPING, "sleeping_s", "sleeping" },
    { UT_UNSEEN, "unknown_s", "in the program's code" },
};

static struct ut_field row_of(const struct ut_run_intervals *intervals, size_t index)
{
    const struct ut_run_interval *interval = &intervals->items[index];
    struct ut_field row = UT_FIELDS(NULL, UT_DURATION("from_s", interval->from_ns),
                                    UT_DURATION("to_s", interval->to_ns),
                                    UT_DURATION("all_s", ut_whole_ns(interval->all_ns)));
    struct ut_field of_paths = UT_EMPTY("paths_s", LIST);

    for (size_t i = 0; i < UT_COUNT_OF(parts); i++)
        UT_ADD(&row, UT_DURATION(parts[i].key, ut_whole_ns(interval->of[parts[i].part])));
    for (size_t i = 0; i < intervals->path_count; i++)
        UT_ADD(&of_paths, UT_DURATION(NULL, ut_whole_ns(interval->of_paths[i])));
    return *UT_ADD(&row, of_paths);
}

static struct ut_field table_of(const struct ut_run_intervals *intervals)
{
    struct ut_field table = UT_EMPTY("intervals", TABLE);

    for (size_t i = 0; i < intervals->count; i++)
        UT_ADD(&table, row_of(intervals, i));
    return table;
}

/* Takes the largest share out of a list, and gives its place; or the count if it is not shown. */
static size_t take_largest(double *shares, size_t count, double *share)
{
    size_t largest = 0;

    for (size_t i = 1; i < count; i++)
        largest = shares[i] > shares[largest] ? i : largest;
    if (count == 0 || shares[largest] < SHOWN)
        return count;
    *share = shares[largest];
    shares[largest] = 0;
    return largest;
}

static struct ut_field describe(const struct ut_report *report,
                                const struct ut_run_intervals *phases,
                                const struct ut_run_interval *phase)
{
    double of_parts[UT_COUNT_OF(parts)], of_paths[UT_MAIN_PATHS], share = 0;
    struct ut_bytes text = { 0 };

    for (size_t i = 0; i < UT_COUNT_OF(parts); i++)
        of_parts[i] = phase->of[parts[i].part] / UT_MAX(phase->all_ns, 1);
    for (size_t i = 0; i < phases->path_count; i++) {
        bool is_root = report->profile->paths.items[phases->paths[i]].parent == UT_NO_PARENT;

        of_paths[i] = is_root ? 0 : phase->of_paths[i] / UT_MAX(phase->all_ns, 1);
    }
    for (size_t i; (i = take_largest(of_parts, UT_COUNT_OF(parts), &share)) < UT_COUNT_OF(parts);)
        ut_bytes_printf(&text, "%s%.0f%% %s", text.size > 0 ? ", " : "", 100 * share,
                        parts[i].words);
    for (size_t named = 0; named < MOST_NAMED; named++) {
        size_t i = take_largest(of_paths, phases->path_count, &share);

        if (i == phases->path_count)
            break;
        ut_bytes_printf(&text, "%s%.0f%% in ", named > 0 ? ", " : "; ", 100 * share);
        ut_put_name(&text, ut_region_on(report->profile, phases->paths[i])->name);
    }
    return ut_field_take("text", &text);
}

static struct ut_field phases_of(const struct ut_report *report, struct ut_run_intervals *intervals)
{
    struct ut_field table = UT_EMPTY("phases", TABLE);
    size_t of_program = 0;

    ut_intervals_join_alike(intervals, MOST_PHASES);
    for (size_t i = 0; i < intervals->count; i++)
        of_program += intervals->items[i].of[UT_MPI_STARTUP] < intervals->items[i].all_ns / 2;

    bool is_shown =
        of_program > 1 && (report->shows_all || report->profile->job.wall_ns >= SHORTEST_SHOWN_NS);

    for (size_t i = 0; i < intervals->count; i++) {
        struct ut_field row = row_of(intervals, i);

        UT_ADD(&table, *UT_ADD(&row, describe(report, intervals, &intervals->items[i]),
                               UT_PROSE_IF(is_shown, "{>from_s} to {>to_s}  {text}")));
    }
    return table;
}

static void build(const struct ut_report *report, struct ut_field *fields)
{
    struct ut_run_intervals *intervals =
        ut_intervals_make(report->profile, &report->time, report->owners, report->calls);
    struct ut_field paths = UT_EMPTY("paths", TABLE);

    for (size_t i = 0; i < intervals->path_count; i++)
        UT_ADD(&paths, ut_field_path(NULL, report, intervals->paths[i]));

    struct ut_field all = UT_FIELDS("over_time", paths, table_of(intervals));

    UT_ADD(&all, phases_of(report, intervals));
    UT_ADD(fields, ut_known_if(intervals->count > 0, all));
    free(intervals);
}

static void page_data(const struct ut_report *report, struct ut_field *data)
{
    struct ut_run_intervals *intervals =
        ut_intervals_make(report->profile, &report->time, report->owners, report->calls);
    struct ut_field paths = UT_EMPTY("paths", LIST);

    for (size_t i = 0; i < intervals->path_count; i++) {
        uint32_t path = intervals->paths[i];

        UT_ADD(&paths,
               UT_FIELDS(NULL, ut_page_name("name", ut_region_on(report->profile, path)->name),
                         UT_ID("row", ut_report_page_row_of(report, path))));
    }
    UT_ADD(data,
           ut_known_if(intervals->count > 1, UT_FIELDS("overTime", paths, table_of(intervals))));
    free(intervals);
}

const struct ut_report_section ut_over_time_section = { build, "Over time",
                                                        .page_data = page_data };
