/* unitrace recover: its flags. */
#include "tool/cli/command.h"
#include "tool/runs/create.h"

#include <signal.h>

static int start(int argc, char **argv)
{
    const char *run, *job = NULL;
    int status = ut_command_read_flags(&ut_recover_command, argc, argv, ut_flag_keep, &job);

    if (status != UT_GO_ON)
        return status;
    if (!ut_command_take_run(argc, argv, &run))
        return UT_EXIT_USAGE;
    /* A limit on the size of files is then a write error like any other. */
    signal(SIGXFSZ, SIG_IGN);
    return ut_recover_run(run, job) ? UT_EXIT_DONE : UT_EXIT_FAILED;
}

const struct ut_command ut_recover_command = {
    "recover",
    start,
    "Turn what a killed job has left into a normal run.",
    "[--job ID] [RUN]",
    "Turns the spools of a job that was killed, or that left its archive for later,\n"
    "into a normal run, in place. The default is the newest run in this directory.\n"
    "Under a launcher, as in 'mpirun -n 8 unitrace recover', it works in parallel.",
    .flags = (const struct ut_flag[]){ UT_JOB_FLAG(UT_FIRST_KEY), { 0 } },
};
