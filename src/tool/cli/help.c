/* unitrace help. */
#include "tool/cli/command.h"

#include <getopt.h>

enum { FORMAT = UT_FIRST_KEY };
enum format { TEXT, MAN, BASH };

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
    else if (format == MAN)
        ut_help_write_man(command, stdout);
    else if (command)
        ut_help_write_text(command, stdout);
    else
        ut_help_write_overview(stdout);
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
