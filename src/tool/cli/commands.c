/* The list of all commands. */
#include "base/say.h"
#include "tool/cli/command.h"

#include <string.h>

const struct ut_command *const ut_commands[] = {
    &ut_run_command,
    &ut_report_command,
    &ut_view_command,
    &ut_diff_command,
    &ut_scaling_command,
    &ut_status_command,
    &ut_recover_command,
    &ut_import_command,
    &ut_export_command,
    &ut_counters_command,
    &ut_add_mpi_command,
    &ut_help_command,
    NULL,
};

const struct ut_command *ut_command_named(const char *name)
{
    for (const struct ut_command *const *command = ut_commands; *command; command++) {
        if (strcmp(name, (*command)->name) == 0)
            return *command;
    }
    ut_say("'%s' is not a command; 'unitrace --help' lists them", name);
    return NULL;
}

void ut_help_write_overview(FILE *stream)
{
    fputs("Usage: unitrace COMMAND [ARGUMENTS]\n\n" UT_PURPOSE "\n\n", stream);
    for (const struct ut_command *const *command = ut_commands; *command; command++)
        fprintf(stream, "  %-8s %s\n", (*command)->name, (*command)->summary);
    fputs(
        "\n'unitrace COMMAND --help' lists a command's flags; 'unitrace --version' the release.\n",
        stream);
}
