#include "tool/diff/output.h"

#include "base/text.h"
#include "tool/diff/incomplete.h"
#include "tool/report/json/json_parts.h"
#include "tool/report/terminal.h"
#include "tool/report/wording.h"

#include <inttypes.h>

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
    char before[UT_NUMBER_SIZE], after[UT_NUMBER_SIZE];

    ut_bytes_printf(text, "%s -> %s", ut_text_duration(before, (uint64_t)fmin(before_ns, 0x1p63)),
                    ut_text_duration(after, (uint64_t)fmin(after_ns, 0x1p63)));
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

struct sheet {
    const struct ut_comparison *comparison;
    FILE *stream;
    int width;
    bool shows_all;
    struct ut_bytes line;
};

static void end_line(struct sheet *sheet)
{
    ut_terminal_put_paragraph(sheet->stream, ut_bytes_text(&sheet->line), sheet->width);
    sheet->line.size = 0;
}

static void put_line(struct sheet *sheet, const struct ut_change *change)
{
    char time[UT_NUMBER_SIZE], signed_time[UT_NUMBER_SIZE + 1];

    snprintf(signed_time, sizeof signed_time, "%c%s", ut_change_growth_ns(change) > 0 ? '+' : '-',
             ut_text_duration(time, (uint64_t)fmin(fabs(ut_change_growth_ns(change)), 0x1p63)));
    ut_bytes_printf(&sheet->line, "  %7s  ", signed_time);
    ut_put_change(&sheet->line, sheet->comparison, change);
    ut_bytes_printf(&sheet->line, " (");
    if (change->of[UT_BEFORE].path == UT_NO_PARENT || change->of[UT_AFTER].path == UT_NO_PARENT)
        ut_bytes_printf(&sheet->line, side_with(change) == UT_AFTER ? "new" : "gone");
    else
        ut_put_growth(&sheet->line, change->of[UT_BEFORE].exclusive_ns,
                      change->of[UT_AFTER].exclusive_ns);
    ut_bytes_printf(&sheet->line, ")");
    end_line(sheet);
}

static void put_list(struct sheet *sheet, const char *title, double sign)
{
    const double *whole_ns = sheet->comparison->whole_ns;
    double least = sheet->shows_all ? 0 : WORTH_SHOWING * fmax(whole_ns[0], whole_ns[1]);
    struct UT_VECTOR(struct ut_change *) list = { 0 };

    UT_FOR_EACH(change, sheet->comparison->changes) {
        if (sign * ut_change_growth_ns(change) > least)
            *UT_APPEND(&list) = change;
    }
    UT_VECTOR_SORT(&list, largest_first);

    size_t count = list.count;
    size_t shown = sheet->shows_all ? count : UT_MIN(count, MOST_LINES);

    fprintf(sheet->stream, "\n%s, in exclusive time per rank:%s\n", title, count ? "" : " nothing");
    for (size_t i = 0; i < shown; i++)
        put_line(sheet, list.items[i]);
    if (shown < count)
        fprintf(sheet->stream, "  and %zu more; --all shows them\n", count - shown);
    UT_VECTOR_FREE(&list);
}

static void put_incomplete(struct sheet *sheet, enum ut_side side, const char *which)
{
    ut_bytes_printf(&sheet->line, "The %s run is incomplete: ", which);
    if (ut_put_why_incomplete(&sheet->line, sheet->comparison, side)) {
        ut_bytes_printf(&sheet->line, ".");
        end_line(sheet);
    }
    sheet->line.size = 0;
}

bool ut_comparison_write_text(const struct ut_comparison *comparison, bool shows_all, FILE *stream)
{
    struct sheet sheet = { comparison, stream, ut_terminal_start(stream), shows_all, { 0 } };
    const struct ut_profile *before = comparison->profiles[UT_BEFORE];
    const struct ut_profile *after = comparison->profiles[UT_AFTER];

    ut_bytes_printf(&sheet.line, "%s: ", after->program);
    ut_put_growth(&sheet.line, comparison->whole_ns[UT_BEFORE], comparison->whole_ns[UT_AFTER]);
    if (before->selected_ranks != after->selected_ranks)
        ut_bytes_printf(&sheet.line, "; %" PRIu32 " -> %" PRIu32 " ranks", before->selected_ranks,
                        after->selected_ranks);
    if (before->job.ranks > 1 || after->job.ranks > 1)
        ut_bytes_printf(&sheet.line, "; without starting and ending MPI");
    end_line(&sheet);
    put_incomplete(&sheet, UT_BEFORE, "earlier");
    put_incomplete(&sheet, UT_AFTER, "later");
    put_list(&sheet, "Slower", 1);
    put_list(&sheet, "Faster", -1);

    bool is_whole = !sheet.line.failed;

    ut_bytes_free(&sheet.line);
    return is_whole;
}

static json_t *run_of(const struct ut_comparison *comparison, enum ut_side side)
{
    const struct ut_profile *profile = comparison->profiles[side];

    return json_pack("{ss sI sb sf sf}", "program", profile->program, "ranks",
                     (json_int_t)profile->selected_ranks, "complete", profile->job.complete != 0,
                     "wall_s", ut_seconds(profile->job.wall_ns), "compared_s",
                     comparison->whole_ns[side] / 1e9);
}

static json_t *side_of(const struct ut_change *change, enum ut_side side)
{
    if (change->of[side].path == UT_NO_PARENT)
        return json_null();
    return json_pack("{sf sf sf}", "visits", change->of[side].visits, "inclusive_s",
                     change->of[side].inclusive_ns / 1e9, "exclusive_s",
                     change->of[side].exclusive_ns / 1e9);
}

bool ut_comparison_write_json(const struct ut_comparison *comparison, FILE *stream)
{
    json_t *paths = json_array();
    bool is_whole = true;

    UT_FOR_EACH(change, comparison->changes) {
        const struct ut_profile *profile = comparison->profiles[side_with(change)];
        const struct ut_path *path = &profile->paths.items[change->of[side_with(change)].path];

        /* clang-format off */
        is_whole &= json_array_append_new(paths, json_pack("{sI so ss so so so}",
            "id", (json_int_t)json_array_size(paths),
            "parent", ut_json_integer_if(change->parent != UT_NO_PARENT, change->parent),
            "name", profile->regions.items[path->region].name,
            "site", ut_json_site(profile, ut_profile_site(profile, path->site)),
            "before", side_of(change, UT_BEFORE),
            "after", side_of(change, UT_AFTER))) == 0;
        /* clang-format on */
    }

    json_t *all =
        json_pack("{si so so so}", "format", JSON_FORMAT, "before", run_of(comparison, UT_BEFORE),
                  "after", run_of(comparison, UT_AFTER), "paths", paths);

    is_whole = is_whole && all && json_dumpf(all, stream, JSON_INDENT(1)) == 0;
    fputc('\n', stream);
    json_decref(all);
    return is_whole;
}
