/* lib/unitrace/unitrace, which bin/unitrace runs for every command but `run`. */
#include "base/modules.h"
#include "tool/cli/command.h"
#include "tool/launch/program.h"

#include <string.h>

int main(int argc, char **argv)
{
    static char modules[PATH_MAX];

    if (ut_program_beside(modules, ".."))
        ut_module_directory = modules;
    if (argc < 2) {
        ut_help_write_overview(stderr);
        return UT_EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("unitrace " UT_VERSION);
        return UT_EXIT_DONE;
    }

    bool asks_for_help = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
    const struct ut_command *command = asks_for_help ? &ut_help_command : ut_command_named(argv[1]);

    return command ? command->run(argc - 1, argv + 1) : UT_EXIT_USAGE;
}
