/* A comparison for a terminal. */
#include "tool/diff/output.h"

#include "tool/report/terminal.h"

enum { MOST_LINES = 10 };

static void put_line(struct ut_terminal *terminal, const struct ut_measure *measure,
                     const struct ut_change *change)
{
    struct ut_bytes growth = { 0 };

    ut_put_signed_value(&growth, measure, ut_change_growth(change));
    ut_bytes_printf(&terminal->line, "  %7s  ", ut_bytes_text(&growth));
    ut_bytes_free(&growth);
    ut_put_change(&terminal->line, change);
    ut_bytes_printf(&terminal->line, " (");
    if (!change->of[UT_BEFORE].profile || !change->of[UT_AFTER].profile)
        ut_bytes_printf(&terminal->line, change->of[UT_AFTER].profile ? "new" : "gone");
    else
        ut_put_growth(&terminal->line, measure, change->of[UT_BEFORE].value,
                      change->of[UT_AFTER].value);
    ut_bytes_printf(&terminal->line, ")");
    ut_terminal_end_paragraph(terminal);
}

static void put_changes(struct ut_terminal *terminal, const struct ut_comparison *comparison,
                        double sign)
{
    struct ut_change_list list = ut_changes_list(comparison, sign, terminal->shows_all);

    fputc('\n', terminal->stream);
    ut_put_list_title(&terminal->line, comparison, sign);
    ut_bytes_printf(&terminal->line, list.count ? ":" : ": nothing");
    ut_terminal_end_paragraph(terminal);
    for (size_t i = 0; i < list.count && i < ut_terminal_limit(terminal, MOST_LINES); i++)
        put_line(terminal, comparison->measure, list.items[i]);
    ut_terminal_put_rest(terminal, list.count, MOST_LINES);
    UT_VECTOR_FREE(&list);
}

static void put_checks(struct ut_terminal *terminal, const struct ut_gate *gate)
{
    struct ut_check_list list = ut_checks_list(gate, terminal->shows_all);

    fputc('\n', terminal->stream);
    ut_bytes_printf(&terminal->line, "Checked against a limit of %g%%, in inclusive ",
                    gate->percent);
    ut_put_checked_measure(&terminal->line, gate->parts.measure);
    ut_bytes_printf(&terminal->line, ":");
    ut_terminal_end_paragraph(terminal);
    for (size_t i = 0; i < list.count && i < ut_terminal_limit(terminal, MOST_LINES); i++) {
        const struct ut_check *check = list.items[i];

        ut_bytes_printf(&terminal->line, "  %-9s  ", ut_outcome_word(check->outcome));
        ut_put_check(&terminal->line, gate, check);
        ut_bytes_printf(&terminal->line, ": ");
        ut_put_check_growth(&terminal->line, gate, check);
        ut_bytes_printf(&terminal->line, ", noise ");
        ut_put_noise(&terminal->line, gate, check);
        ut_terminal_end_paragraph(terminal);
    }
    ut_terminal_put_rest(terminal, list.count, MOST_LINES);
    UT_VECTOR_FREE(&list);
}

static void put_verdict(struct ut_terminal *terminal, const struct ut_gate *gate)
{
    ut_bytes_printf(&terminal->line, "Verdict: ");
    ut_put_gate_verdict(&terminal->line, gate);
    ut_bytes_printf(&terminal->line, ".");
    ut_terminal_end_paragraph(terminal);
}

bool ut_diff_write_text_failure(const struct ut_gate *gate, FILE *stream)
{
    struct ut_terminal terminal = ut_terminal_open(stream, false);

    put_verdict(&terminal, gate);
    return ut_terminal_close(&terminal);
}

bool ut_diff_write_text(const struct ut_diff_output *output, FILE *stream)
{
    struct ut_terminal terminal = ut_terminal_open(stream, output->shows_all);
    const struct ut_comparison *comparison = output->comparison;
    const struct ut_gate *gate = output->gate;

    ut_put_headline(&terminal.line, comparison);
    ut_terminal_end_paragraph(&terminal);
    UT_FOR_EACH(run, *comparison->runs) {
        if (ut_put_incomplete(&terminal.line, comparison->runs, run))
            ut_terminal_end_paragraph(&terminal);
    }
    if (comparison->measure->kind != UT_MEASURE_COUNTER) {
        put_changes(&terminal, comparison, 1);
        put_changes(&terminal, comparison, -1);
    }
    if (gate && gate->outcome != UT_INCOMPARABLE)
        put_checks(&terminal, gate);
    if (gate && (gate->outcome == UT_PASSED || output->repeats_alarm)) {
        fputc('\n', stream);
        put_verdict(&terminal, gate);
    }
    return ut_terminal_close(&terminal);
}
