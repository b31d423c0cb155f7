/* bin/unitrace. It needs only the C library, since `unitrace run` starts in the program's
 * environment, whose zlib and other libraries may not suit us. Another file has the other commands.
 */
#include "base/modules.h"
#include "base/say.h"
#include "tool/cli/command.h"
#include "tool/launch/program.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    static char modules[PATH_MAX];
    char others[PATH_MAX];

    if (ut_program_beside(modules, "../lib"))
        ut_module_directory = modules;
    if (argc > 1 && strcmp(argv[1], ut_run_command.name) == 0)
        return ut_run_command.run(argc - 1, argv + 1);
    if (ut_program_beside(others, "../lib/unitrace/unitrace"))
        execv(others, argv);
    ut_say("cannot run %s: %s", others, strerror(errno));
    return UT_EXIT_FAILED;
}
