/* The help as man pages. */
#include "base/must.h"
#include "tool/cli/command.h"

static void put_escaped(FILE *stream, const char *text, size_t length)
{
    fputs("\\&", stream);
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '-' || text[i] == '\'' || text[i] == '\\')
            fputs(text[i] == '-' ? "\\-" : text[i] == '\'' ? "\\(aq" : "\\e", stream);
        else
            fputc(text[i], stream);
    }
}

static void put_lines(FILE *stream, const char *text)
{
    for (size_t length; *text; text += length + (text[length] != '\0')) {
        bool is_literal = *text == ' ';

        length = strcspn(text, "\n");
        fputs(length == 0 ? ".PP" : is_literal ? ".EX\n" : "", stream);
        if (length > 0)
            put_escaped(stream, text, length);
        fputs(is_literal ? "\n.EE\n" : "\n", stream);
    }
}

static void put_item(FILE *stream, const char *term, const char *text)
{
    fputs(".TP\n\\fB", stream);
    put_escaped(stream, term, strlen(term));
    fputs("\\fR\n", stream);
    put_lines(stream, text);
}

static void put_flags(const struct ut_command *command, FILE *stream)
{
    struct ut_flags flags = { 0 };
    struct ut_bytes term = { 0 }, text = { 0 };

    fputs(".SH OPTIONS\n", stream);
    ut_command_list_flags(command, &flags);
    UT_FOR_EACH(flag, flags) {
        term.size = text.size = 0;
        ut_flag_spell(flag, &term);
        ut_flag_describe(flag, &text);
        put_item(stream, ut_bytes_text(&term), ut_bytes_text(&text));
    }
    UT_VECTOR_FREE(&flags);
    ut_bytes_free(&term);
    ut_bytes_free(&text);
}

static void put_overview(FILE *stream)
{
    fputs(".TH UNITRACE 1 \"\" \"unitrace " UT_VERSION "\"\n.SH NAME\nunitrace \\- " UT_PURPOSE
          "\n.SH SYNOPSIS\n.B unitrace\nCOMMAND [ARGUMENTS]\n.SH COMMANDS\n",
          stream);
    for (const struct ut_command *const *command = ut_commands; *command; command++)
        fprintf(stream, ".TP\n.BR unitrace\\-%s (1)\n%s\n", (*command)->name, (*command)->summary);
    fputs(".SH EXIT STATUS\n0 when done, 1 on failure and 2 for wrong usage.\n.B unitrace run\n"
          "has the program's own.\n",
          stream);
}

void ut_help_write_man(const struct ut_command *command, FILE *stream)
{
    if (!command) {
        put_overview(stream);
        return;
    }
    fprintf(stream,
            ".TH unitrace\\-%s 1 \"\" \"unitrace " UT_VERSION "\"\n.SH NAME\nunitrace\\-%s \\- %s\n"
            ".SH SYNOPSIS\n.B unitrace %s\n",
            command->name, command->name, command->summary, command->name);
    put_lines(stream, command->usage);
    fputs(".SH DESCRIPTION\n", stream);
    put_lines(stream, command->description);
    for (const struct ut_word *word = command->words; word && word->name; word++)
        put_item(stream, word->name, word->help);
    put_flags(command, stream);
    fputs(".SH SEE ALSO\n.BR unitrace (1)\n", stream);
}
