/* A command's help, for a terminal. */
#include "base/must.h"
#include "tool/cli/command.h"
#include "tool/report/terminal.h"

enum { WIDTH = 80, INDENT = 4 };

void ut_flag_spell(const struct ut_flag *flag, struct ut_bytes *text)
{
    if (flag->key < UT_FIRST_KEY)
        ut_bytes_printf(text, "-%c, ", flag->key);
    ut_bytes_printf(text, "--%s", flag->name);
    if (flag->value)
        ut_bytes_printf(text, flag->is_optional ? "[=%s]" : " %s", flag->value);
    if (flag->variable)
        ut_bytes_printf(text, "  (%s)", flag->variable);
}

static void put_flag(const struct ut_flag *flag, FILE *stream)
{
    struct ut_bytes text = { 0 };

    ut_flag_spell(flag, &text);
    fprintf(stream, "  %s\n", ut_bytes_text(&text));
    text.size = 0;
    ut_bytes_printf(&text, "%*s", INDENT, "");
    ut_flag_describe(flag, &text);
    ut_terminal_end_paragraph(&(struct ut_terminal){ stream, WIDTH, .line = text });
    ut_bytes_free(&text);
}

void ut_flag_describe(const struct ut_flag *flag, struct ut_bytes *text)
{
    ut_bytes_printf(text, "%s", flag->help);
    if (flag->choices)
        ut_bytes_printf(text, " Values: %s.", flag->choices);
    if (flag->standard)
        ut_bytes_printf(text, " Default: %s.", flag->standard);
}

void ut_help_write_text(const struct ut_command *command, FILE *stream)
{
    struct ut_flags flags = { 0 };

    fprintf(stream, "Usage: unitrace %s %s\n\n%s\n\n", command->name, command->usage,
            command->description);
    for (const struct ut_word *word = command->words; word && word->name; word++)
        fprintf(stream, "  %-8s %s\n%s", word->name, word->help, word[1].name ? "" : "\n");
    ut_command_list_flags(command, &flags);
    UT_FOR_EACH(flag, flags)
        put_flag(flag, stream);
    UT_VECTOR_FREE(&flags);
}
