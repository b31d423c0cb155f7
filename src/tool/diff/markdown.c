/* A comparison in GitHub's Markdown, for a comment on a pull request. */
#include "tool/diff/output.h"

#include "base/text.h"

enum { MOST_ROWS = 10 };

struct page {
    FILE *stream;
    bool shows_all;
    struct ut_bytes words; /* the next text to write */
};

/* Writes the words as a code span, and empties them. Escapes would not do: GitHub makes links of
 * "@name", "#1" and addresses after it has removed those. In a table, '|' ends the cell even in a
 * code span. */
static void put_code(struct page *page, bool is_in_table)
{
    const char *text = ut_bytes_text(&page->words), *end = text + page->words.size;
    size_t fence = 1;

    if (page->words.size > 0)
        ut_text_defuse(page->words.data);
    for (const char *at = text; at < end; at += UT_MAX(strspn(at, "`"), 1))
        fence = UT_MAX(fence, strspn(at, "`") + 1);
    for (size_t i = 0; i < fence; i++)
        fputc('`', page->stream);
    fputs(fence > 1 || text == end ? " " : "", page->stream);
    for (const char *at = text; at < end; at++) {
        /* Parsers disagree on a backslash before an escaped '|'. */
        if (is_in_table && *at == '|')
            fputs(at > text && at[-1] == '\\' ? " \\" : "\\", page->stream);
        fputc(*at, page->stream);
    }
    fputs(fence > 1 ? " " : "", page->stream);
    for (size_t i = 0; i < fence; i++)
        fputc('`', page->stream);
    page->words.size = 0;
}

static void end_paragraph(struct page *page)
{
    put_code(page, false);
    fputs("\n\n", page->stream);
}

/* For words that hold no name. */
static void end_row(struct page *page)
{
    fprintf(page->stream, " | %s |\n", ut_bytes_text(&page->words));
    page->words.size = 0;
}

/* A measure that is no time has a name of the user's. */
static void end_title(struct page *page, const struct ut_measure *measure)
{
    if (ut_measure_is_time(measure))
        fputs(ut_bytes_text(&page->words), page->stream);
    else
        put_code(page, true);
    page->words.size = 0;
}

static void put_cells(struct page *page, const struct ut_measure *measure, double before,
                      double after)
{
    ut_put_value(&page->words, measure, before);
    ut_bytes_printf(&page->words, " | ");
    ut_put_value(&page->words, measure, after);
    ut_bytes_printf(&page->words, " | ");
    ut_put_percent(&page->words, before, after);
}

static size_t rows_to_show(const struct page *page, size_t count)
{
    return page->shows_all ? count : UT_MIN(count, MOST_ROWS);
}

static void end_table(const struct page *page, size_t count)
{
    if (count > rows_to_show(page, count))
        fprintf(page->stream, "\nAnd %zu more; `--all` shows them.\n", count - MOST_ROWS);
    fputc('\n', page->stream);
}

static void put_checks(struct page *page, const struct ut_gate *gate)
{
    struct ut_check_list list = ut_checks_list(gate, page->shows_all);

    fputs("| Part, in inclusive ", page->stream);
    ut_put_checked_measure(&page->words, gate->parts.measure);
    end_title(page, gate->parts.measure);
    fputs(" | Before | After | Change | Noise | Outcome |\n|---|--:|--:|--:|--:|---|\n",
          page->stream);
    for (size_t i = 0; i < rows_to_show(page, list.count); i++) {
        const struct ut_check *check = list.items[i];

        fputs("| ", page->stream);
        ut_put_check(&page->words, gate, check);
        put_code(page, true);
        put_cells(page, gate->parts.measure, check->means[UT_BEFORE], check->means[UT_AFTER]);
        ut_bytes_printf(&page->words, " | ");
        ut_put_noise(&page->words, gate, check);
        ut_bytes_printf(&page->words, check->outcome == UT_REGRESSED ? " | **%s**" : " | %s",
                        ut_outcome_word(check->outcome));
        end_row(page);
    }
    end_table(page, list.count);
    UT_VECTOR_FREE(&list);
}

static void put_changes(struct page *page, const struct ut_comparison *comparison, double sign)
{
    struct ut_change_list list = ut_changes_list(comparison, sign, page->shows_all);

    if (list.count == 0)
        return;
    fputs("| ", page->stream);
    ut_put_list_title(&page->words, comparison, sign);
    end_title(page, comparison->measure);
    fputs(" | Before | After | Change |\n|---|--:|--:|--:|\n", page->stream);
    for (size_t i = 0; i < rows_to_show(page, list.count); i++) {
        const struct ut_change *change = list.items[i];

        fputs("| ", page->stream);
        ut_put_change(&page->words, change);
        put_code(page, true);
        put_cells(page, comparison->measure, change->of[UT_BEFORE].value,
                  change->of[UT_AFTER].value);
        end_row(page);
    }
    end_table(page, list.count);
    UT_VECTOR_FREE(&list);
}

static void put_heading(struct page *page, const struct ut_gate *gate)
{
    fprintf(page->stream, "### Performance: %s\n\n",
            gate ? ut_outcome_word(gate->outcome) : "changes");
    if (gate) {
        ut_put_gate_verdict(&page->words, gate);
        end_paragraph(page);
    }
}

static bool close_page(struct page *page)
{
    bool is_whole = !page->words.failed;

    ut_bytes_free(&page->words);
    return is_whole;
}

bool ut_diff_write_markdown_failure(const struct ut_gate *gate, FILE *stream)
{
    struct page page = { .stream = stream };

    put_heading(&page, gate);
    return close_page(&page);
}

bool ut_diff_write_markdown(const struct ut_diff_output *output, FILE *stream)
{
    struct page page = { stream, output->shows_all, { 0 } };
    const struct ut_comparison *comparison = output->comparison;
    const struct ut_gate *gate = output->gate;

    put_heading(&page, gate);
    ut_put_headline(&page.words, comparison);
    end_paragraph(&page);
    UT_FOR_EACH(run, *comparison->runs) {
        if (ut_put_incomplete(&page.words, comparison->runs, run))
            end_paragraph(&page);
    }
    if (gate && gate->outcome != UT_INCOMPARABLE)
        put_checks(&page, gate);
    put_changes(&page, comparison, 1);
    put_changes(&page, comparison, -1);
    return close_page(&page);
}
