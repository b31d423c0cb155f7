/* The main loop, and what its iterations take over the run. */
#include "tool/report/sections/sections.h"

#define SHORTEST_SHOWN_NS 500000000

static struct ut_field stretch_of(const struct ut_loop_stretch *stretch)
{
    return UT_FIELDS(NULL, UT_DURATION("from_s", stretch->from_ns),
                     UT_DURATION("to_s", stretch->to_ns), UT_COUNT("first", stretch->first),
                     UT_COUNT("iterations", stretch->count),
                     UT_DURATION("net_s", ut_whole_ns(stretch->net_ns)));
}

static struct ut_field row_of(const struct ut_report *report, size_t index)
{
    return stretch_of(&report->iterations.stretches.items[index]);
}

static struct ut_field longest_of(const struct ut_iterations *iterations)
{
    struct ut_field table = UT_EMPTY("longest", TABLE);

    UT_FOR_EACH(iteration, iterations->longest) {
        if (ut_is_twice_as_long(iteration))
            UT_ADD(&table, stretch_of(&iteration->stretch));
    }
    return table;
}

static struct ut_field describe(const struct ut_report *report, const char *key)
{
    const struct ut_iterations *iterations = &report->iterations;
    struct ut_bytes text = { 0 };

    ut_bytes_printf(&text, "%" PRIu64 " iterations from %s to %s, typically of %s. Each ",
                    iterations->loop.end - iterations->loop.first,
                    UT_DURATION_TEXT(iterations->from_ns), UT_DURATION_TEXT(iterations->to_ns),
                    UT_DURATION_TEXT(ut_whole_ns(iterations->typical_ns)));
    if (iterations->loop.burst > 1)
        ut_bytes_printf(&text, "ends with %u calls of ", iterations->loop.burst);
    else
        ut_bytes_printf(&text,
                        iterations->loop.is_region ? "is a visit of " : "ends with a call of ");
    ut_put_path(&text, report->profile, iterations->loop.path);
    if (report->profile->job.ranks > 1)
        ut_bytes_printf(&text, " on rank %" PRIu32, iterations->location->rank);
    ut_bytes_printf(&text, ".");
    return ut_field_take(key, &text);
}

static struct ut_field loop_of(const struct ut_report *report, const char *key)
{
    const struct ut_iterations *iterations = &report->iterations;

    if (!iterations->location)
        return UT_NULL(key);

    struct ut_field loop = ut_field_path(key, report, iterations->loop.path);

    return *UT_ADD(
        &loop, UT_ID("rank", iterations->location->rank),
        UT_FLAG("is_region", iterations->loop.is_region),
        UT_COUNT("visits_in_iteration", iterations->loop.burst),
        UT_COUNT("iterations", iterations->loop.end - iterations->loop.first),
        UT_DURATION("from_s", iterations->from_ns), UT_DURATION("to_s", iterations->to_ns),
        UT_DURATION("typical_s", ut_whole_ns(iterations->typical_ns)),
        UT_DURATION("typical_net_s", ut_whole_ns(iterations->typical_net_ns)),
        describe(report, "text"),
        UT_PROSE_IF(report->shows_all ||
                        iterations->to_ns - iterations->from_ns >= SHORTEST_SHOWN_NS,
                    "{text}"),
        longest_of(iterations), UT_TABLE("stretches", iterations->stretches.count, row_of));
}

static void build(const struct ut_report *report, struct ut_field *fields)
{
    UT_ADD(fields, loop_of(report, "main_loop"));
}

static void page_data(const struct ut_report *report, struct ut_field *data)
{
    struct ut_field loop = loop_of(report, "mainLoop");

    if (report->iterations.location) {
        ut_field_set(
            &loop, ut_page_name("name",
                                ut_region_on(report->profile, report->iterations.loop.path)->name));
        ut_field_set(&loop, UT_NULL("site"));
        ut_field_set(&loop, UT_NULL("text"));
    }
    UT_ADD(data, loop);
}

const struct ut_report_section ut_main_loop_section = { build, "Main loop",
                                                        .page_data = page_data };
