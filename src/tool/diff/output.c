#include "tool/diff/output.h"

#include "tool/report/json/json.h"
#include "tool/report/report.h"
#include "tool/report/terminal.h"
#include "tool/report/wording.h"

#include <math.h>

enum { JSON_FORMAT = 1, MOST_LINES = 10 };

/* Of the longer run. */
#define WORTH_SHOWING 0.005

static enum ut_side side_with(const struct ut_change *change)
{
    return change->of[UT_AFTER].path == UT_NO_PARENT ? UT_BEFORE : UT_AFTER;
}

void ut_put_change(struct ut_bytes *text, const struct ut_comparison *comparison,
                   const struct ut_change *change)
{
    ut_put_path(text, comparison->profiles[side_with(change)], change->of[side_with(change)].path);
}

void ut_put_growth(struct ut_bytes *text, double before_ns, double after_ns)
{
    ut_bytes_printf(text, "%s -> %s", UT_DURATION_TEXT((uint64_t)fmin(before_ns, 0x1p63)),
                    UT_DURATION_TEXT((uint64_t)fmin(after_ns, 0x1p63)));
    if (before_ns > 0)
        ut_bytes_printf(text, ", %+.0f%%", 100 * (after_ns / before_ns - 1));
}

static int largest_first(const void *one, const void *other)
{
    const struct ut_change *a = *(struct ut_change *const *)one,
                           *b = *(struct ut_change *const *)other;
    int order = UT_COMPARE(fabs(ut_change_growth_ns(b)), fabs(ut_change_growth_ns(a)));

    return order ? order : UT_COMPARE(a, b);
}

static void put_line(struct ut_terminal *terminal, const struct ut_comparison *comparison,
                     const struct ut_change *change)
{
    char signed_time[UT_NUMBER_SIZE + 1];

    snprintf(signed_time, sizeof signed_time, "%c%s", ut_change_growth_ns(change) > 0 ? '+' : '-',
             UT_DURATION_TEXT((uint64_t)fmin(fabs(ut_change_growth_ns(change)), 0x1p63)));
    ut_bytes_printf(&terminal->line, "  %7s  ", signed_time);
    ut_put_change(&terminal->line, comparison, change);
    ut_bytes_printf(&terminal->line, " (");
    if (change->of[UT_BEFORE].path == UT_NO_PARENT || change->of[UT_AFTER].path == UT_NO_PARENT)
        ut_bytes_printf(&terminal->line, side_with(change) == UT_AFTER ? "new" : "gone");
    else
        ut_put_growth(&terminal->line, change->of[UT_BEFORE].exclusive_ns,
                      change->of[UT_AFTER].exclusive_ns);
    ut_bytes_printf(&terminal->line, ")");
    ut_terminal_end_paragraph(terminal);
}

static void put_list(struct ut_terminal *terminal, const struct ut_comparison *comparison,
                     const char *title, double sign)
{
    const double *whole_ns = comparison->summed_whole_ns, *threads = comparison->threads_per_rank;
    double least = terminal->shows_all ? 0 : WORTH_SHOWING * fmax(whole_ns[0], whole_ns[1]);
    struct UT_VECTOR(struct ut_change *) list = { 0 };

    UT_FOR_EACH(change, comparison->changes) {
        if (sign * ut_change_growth_ns(change) > least)
            *UT_APPEND(&list) = change;
    }
    UT_VECTOR_SORT(&list, largest_first);
    fprintf(terminal->stream, "\n%s, in exclusive time per rank%s:%s\n", title,
            fmax(threads[UT_BEFORE], threads[UT_AFTER]) > 1 ? ", summed over its threads" : "",
            list.count ? "" : " nothing");
    for (size_t i = 0; i < list.count && i < ut_terminal_limit(terminal, MOST_LINES); i++)
        put_line(terminal, comparison, list.items[i]);
    ut_terminal_put_rest(terminal, list.count, MOST_LINES);
    UT_VECTOR_FREE(&list);
}

static void put_incomplete(struct ut_terminal *terminal, const struct ut_comparison *comparison,
                           enum ut_side side, const char *which)
{
    ut_bytes_printf(&terminal->line, "The %s run is incomplete: ", which);
    if (ut_put_why_incomplete(&terminal->line, comparison, side)) {
        ut_bytes_printf(&terminal->line, ".");
        ut_terminal_end_paragraph(terminal);
    }
    terminal->line.size = 0;
}

bool ut_comparison_write_text(const struct ut_comparison *comparison, bool shows_all, FILE *stream)
{
    struct ut_terminal terminal = ut_terminal_open(stream, shows_all);
    const struct ut_profile *before = comparison->profiles[UT_BEFORE];
    const struct ut_profile *after = comparison->profiles[UT_AFTER];
    const double *threads = comparison->threads_per_rank;

    ut_bytes_printf(&terminal.line, "%s: ", after->program);
    ut_put_growth(&terminal.line, comparison->whole_ns[UT_BEFORE], comparison->whole_ns[UT_AFTER]);
    if (before->selected_ranks != after->selected_ranks)
        ut_bytes_printf(&terminal.line, "; %" PRIu32 " -> %" PRIu32 " ranks",
                        before->selected_ranks, after->selected_ranks);
    if (threads[UT_BEFORE] != threads[UT_AFTER])
        ut_bytes_printf(&terminal.line, "; %.4g -> %.4g threads per rank", threads[UT_BEFORE],
                        threads[UT_AFTER]);
    if (before->job.ranks > 1 || after->job.ranks > 1)
        ut_bytes_printf(&terminal.line, "; without starting and ending MPI");
    ut_terminal_end_paragraph(&terminal);
    put_incomplete(&terminal, comparison, UT_BEFORE, "earlier");
    put_incomplete(&terminal, comparison, UT_AFTER, "later");
    put_list(&terminal, comparison, "Slower", 1);
    put_list(&terminal, comparison, "Faster", -1);
    return ut_terminal_close(&terminal);
}

static struct ut_field run_of(const char *key, const struct ut_comparison *comparison,
                              enum ut_side side)
{
    const struct ut_profile *profile = comparison->profiles[side];

    return UT_FIELDS(
        key, ut_field_text("program", profile->program), UT_COUNT("ranks", profile->selected_ranks),
        UT_FLAG("complete", profile->job.complete), UT_DURATION("wall_s", profile->job.wall_ns),
        UT_REAL("compared_s", comparison->summed_whole_ns[side] / 1e9),
        UT_REAL("elapsed_s", comparison->whole_ns[side] / 1e9));
}

static struct ut_field side_of(const char *key, const struct ut_change *change, enum ut_side side)
{
    if (change->of[side].path == UT_NO_PARENT)
        return UT_NULL(key);
    return UT_FIELDS(key, UT_REAL("visits", change->of[side].visits),
                     UT_REAL("inclusive_s", change->of[side].inclusive_ns / 1e9),
                     UT_REAL("exclusive_s", change->of[side].exclusive_ns / 1e9));
}

bool ut_comparison_write_json(const struct ut_comparison *comparison, FILE *stream)
{
    struct ut_field paths = UT_EMPTY("paths", LIST);

    UT_FOR_EACH(change, comparison->changes) {
        const struct ut_profile *profile = comparison->profiles[side_with(change)];
        const struct ut_path *path = &profile->paths.items[change->of[side_with(change)].path];

        UT_ADD(&paths,
               UT_FIELDS(NULL, UT_ID("id", paths.count), UT_ID("parent", change->parent),
                         ut_field_text("name", profile->regions.items[path->region].name),
                         ut_field_site(profile, ut_profile_site(profile, path->site)),
                         side_of("before", change, UT_BEFORE), side_of("after", change, UT_AFTER)));
    }
    return ut_json_write(NULL,
                         UT_FIELDS(NULL, UT_COUNT("format", JSON_FORMAT),
                                   run_of("before", comparison, UT_BEFORE),
                                   run_of("after", comparison, UT_AFTER), paths),
                         UT_JSON_INDENTED, stream);
}
