/* The longest rows come first, without the frames that only pass their time on. What room is left
 * goes to those frames, and then to the regions that the user has marked. */
#include "tool/report/sections/paths_choice.h"

#define PASSED_ON 0.9 /* of a frame's time, to one of its children */

enum { MOST_LONG_ROWS = 16, MOST_ROWS = 20 };

struct choice {
    const struct ut_report *report;
    bool *is_shown, *passes_on; /* by row */
    size_t count;
};

static uint64_t counted_ns(const struct ut_report *report, uint32_t row)
{
    return ut_row_counted_ns(report, &report->rows[row]);
}

static uint64_t whole_ns(const struct ut_report *report, uint32_t row)
{
    return ut_row_ns(report, &report->rows[row]) + 1;
}

static bool is_long(const struct ut_report *report, uint32_t row)
{
    return ut_report_shows(report, counted_ns(report, row));
}

/* Shows a row with the callers that it needs, if there is room for all of them. */
static void show(struct choice *choice, uint32_t row, size_t most)
{
    const struct ut_row *rows = choice->report->rows;
    size_t count = choice->count;

    for (uint32_t at = row; at != UT_NO_PARENT && !choice->is_shown[at] && count <= most;
         at = rows[at].parent)
        count += at == row || !choice->passes_on[at];
    for (uint32_t at = row; count <= most && choice->count < count; at = rows[at].parent) {
        choice->is_shown[at] = at == row || !choice->passes_on[at];
        choice->count += choice->is_shown[at];
    }
}

static void find_passing_frames(struct choice *choice)
{
    const struct ut_report *report = choice->report;

    for (uint32_t i = 0; i < report->count; i++) {
        uint32_t parent = report->rows[i].parent;

        if (parent != UT_NO_PARENT && ut_region_is_frame(report->rows[parent].region) &&
            (double)counted_ns(report, i) >= PASSED_ON * (double)counted_ns(report, parent))
            choice->passes_on[parent] = true;
    }
}

/* The nearest caller that has a name, if neither it nor a nearer one is shown; else UT_NO_PARENT.
 */
static uint32_t missing_caller(const struct choice *choice, uint32_t row)
{
    const struct ut_row *rows = choice->report->rows;

    while ((row = rows[row].parent) != UT_NO_PARENT && !choice->is_shown[row]) {
        if (!ut_region_is_unnamed(rows[row].region))
            return row;
    }
    return UT_NO_PARENT;
}

/* First the functions that have made a call from a known line, and then, one level at a time, the
 * callers of the other rows that are shown. */
static void show_passing_frames(struct choice *choice, const struct ut_order *longest)
{
    const struct ut_report *report = choice->report;

    for (int round = 0; round < MOST_ROWS; round++) {
        for (uint32_t i = 0; i < longest->count && is_long(report, longest->indices[i]); i++) {
            uint32_t row = longest->indices[i];
            const struct ut_site *site = report->rows[row].site;

            if (choice->is_shown[row] && (round > 0 || (site && site->line > 0)))
                show(choice, missing_caller(choice, row), MOST_ROWS);
        }
    }
}

static bool is_marked(const struct ut_row *row)
{
    return ut_paradigm(UT_CLASS_PARADIGM(row->region->region_class))->is_program_code;
}

static void choose(struct choice *choice)
{
    const struct ut_report *report = choice->report;
    struct ut_order longest = ut_order_by_weight(report, report->count, counted_ns);

    find_passing_frames(choice);
    for (uint32_t i = 0; i < longest.count && is_long(report, longest.indices[i]); i++) {
        if (!choice->passes_on[longest.indices[i]] && choice->count < MOST_LONG_ROWS)
            show(choice, longest.indices[i], MOST_LONG_ROWS);
    }
    show_passing_frames(choice, &longest);
    free(longest.indices);
    longest = ut_order_by_weight(report, report->count, whole_ns);
    for (uint32_t i = 0; i < longest.count && choice->count < MOST_ROWS; i++) {
        if (is_marked(&report->rows[longest.indices[i]]) || choice->count == 0)
            show(choice, longest.indices[i], MOST_ROWS);
    }
    free(longest.indices);
}

struct ut_shown_rows ut_rows_to_show(const struct ut_report *report)
{
    struct choice choice = { report, UT_NEW(bool, report->count), UT_NEW(bool, report->count), 0 };
    uint32_t *depths = UT_NEW(uint32_t, report->count); /* of the rows' children */
    struct ut_shown_rows shown = { 0 };

    if (!report->shows_all)
        choose(&choice);
    for (uint32_t i = 0; i < report->count; i++) {
        uint32_t parent = report->rows[i].parent;
        uint32_t depth = parent == UT_NO_PARENT ? 0 : depths[parent];

        choice.is_shown[i] |= report->shows_all;
        depths[i] = depth + choice.is_shown[i];
        if (choice.is_shown[i])
            *UT_APPEND(&shown) =
                (struct ut_shown_row){ i, depth,
                                       parent != UT_NO_PARENT && !choice.is_shown[parent] };
    }
    free(choice.is_shown);
    free(choice.passes_on);
    free(depths);
    return shown;
}
