/* unitrace help, and its form for a terminal. */
#include "base/must.h"
#include "tool/cli/command.h"
#include "tool/report/terminal.h"

#include <getopt.h>

enum { FORMAT = UT_FIRST_KEY, WIDTH = 80, INDENT = 4 };
enum format { TEXT, MAN, BASH };

static void put_overview(FILE *stream)
{
    fputs("Usage: unitrace COMMAND [ARGUMENTS]\n\n" UT_PURPOSE "\n\n", stream);
    for (const struct ut_command *const *command = ut_commands; *command; command++)
        fprintf(stream, "  %-8s %s\n", (*command)->name, (*command)->summary);
    fputs(
        "\n'unitrace COMMAND --help' lists a command's flags; 'unitrace --version' the release.\n",
        stream);
}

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

    if (!command) {
        put_overview(stream);
        return;
    }
    fprintf(stream, "Usage: unitrace %s %s\n\n%s\n\n", command->name, command->usage,
            command->description);
    for (const struct ut_word *word = command->words; word && word->name; word++)
        fprintf(stream, "  %-8s %s\n%s", word->name, word->help, word[1].name ? "" : "\n");
    ut_command_list_flags(command, &flags);
    UT_FOR_EACH(flag, flags)
        put_flag(flag, stream);
    UT_VECTOR_FREE(&flags);
}

static const struct ut_flag flags[] = {
    { "format", FORMAT, "FORMAT", "For a terminal, as a man page, or as the shell's completion.",
      "text, man, bash", .standard = "text" },
    { 0 },
};

static bool apply_flag(void *format, UT_UNUSED int key)
{
    return (*(int *)format = ut_flag_choice(flags, optarg)) >= 0;
}

static int run(int argc, char **argv)
{
    int format = TEXT,
        status = ut_command_read_flags(&ut_help_command, argc, argv, apply_flag, &format);
    const struct ut_command *command = NULL;

    if (status != UT_GO_ON)
        return status;
    if (optind < argc && !(command = ut_command_named(argv[optind])))
        return UT_EXIT_USAGE;
    if (format == BASH)
        ut_help_write_bash(stdout);
    else
        (format == MAN ? ut_help_write_man : ut_help_write_text)(command, stdout);
    return fflush(stdout) == 0 ? UT_EXIT_DONE : UT_EXIT_FAILED;
}

const struct ut_command ut_help_command = {
    "help",
    run,
    "Describe a command.",
    "[COMMAND]",
    "Describes a command, or lists them all.",
    .flags = flags,
};
