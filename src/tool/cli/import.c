/* unitrace import: its flags. */
#include "base/say.h"
#include "tool/cli/command.h"
#include "tool/runs/create.h"

#include <getopt.h>

static int run(int argc, char **argv)
{
    const char *output = NULL;
    int status = ut_command_read_flags(&ut_import_command, argc, argv, ut_flag_keep, &output);

    if (status != UT_GO_ON)
        return status;
    if (argc - optind != 2 || strcasecmp(argv[optind], "tau") != 0 || (output && !*output)) {
        ut_say(
            "import takes the word tau, a directory and perhaps -o with a name; --help says more");
        return UT_EXIT_USAGE;
    }
    return ut_import_run(argv[optind + 1], output) ? UT_EXIT_DONE : UT_EXIT_FAILED;
}

const struct ut_command ut_import_command = {
    "import",
    run,
    "Turn TAU's traces into a run.",
    "tau DIRECTORY [-o RUN]",
    "Turns another tool's traces into a run, with a profile and an OTF2 archive.",
    (const struct ut_flag[]){
        { "output", 'o', "RUN", "The run's directory.", .standard = "unitrace-tau, here" }, { 0 } },
    .words =
        (const struct ut_word[]){
            { "tau", "A directory of .trc and .edf files, or a merged .trc file." }, { 0 } },
};
