/* unitrace add-mpi: builds the wrappers for another MPI, from the sources in the installation. */
#include "base/files.h"
#include "base/modules.h"
#include "base/say.h"
#include "tool/cli/command.h"
#include "tool/launch/program.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Not by its real path: an MPI's wrapper may be a link that works by its name. */
static bool put_mpi(struct ut_bytes *list, const char *mpi)
{
    char path[PATH_MAX];
    char *directory = strchr(mpi, '/') || access(mpi, F_OK) == 0 ? getcwd(NULL, 0) : NULL;
    bool exists = directory ? access(mpi, F_OK) == 0 : ut_program_find(mpi, path);
    bool is_relative = directory && mpi[0] != '/';

    if (!exists)
        ut_say("cannot find %s", mpi);
    else if (strchr(mpi, ';'))
        ut_say("CMake cannot use %s, since its path has a semicolon", mpi);
    ut_bytes_printf(list, "%s%s%s;", is_relative ? directory : "", is_relative ? "/" : "", mpi);
    free(directory);
    return exists && !strchr(mpi, ';');
}

static int run(int argc, char **argv)
{
    char above[PATH_MAX], prefix[PATH_MAX], script[PATH_MAX], cmake[PATH_MAX];
    int status = ut_command_read_flags(&ut_add_mpi_command, argc, argv, NULL, NULL);
    struct ut_bytes list = { 0 };
    bool is_usable = true;

    if (status != UT_GO_ON)
        return status;
    if (optind == argc) {
        ut_say("add-mpi needs an MPI, as in 'unitrace add-mpi mpicc'");
        return UT_EXIT_USAGE;
    }
    for (int i = optind; is_usable && i < argc; i++)
        is_usable = put_mpi(&list, argv[i]);
    if (!is_usable) {
        status = UT_EXIT_USAGE;
    } else if (!ut_module_find(above, "..") || !realpath(above, prefix) ||
               !ut_module_find(script, "unitrace/add-mpi/add-mpi.sh")) {
        ut_say(
            "this installation lacks the wrappers' sources; install it with UNITRACE_INSTALL=ON");
    } else if (!ut_module_find(above, "unitrace") || access(above, W_OK) != 0) {
        ut_say("cannot write to %s/lib/unitrace (%s). Ask its owner, or copy the installation",
               prefix, strerror(errno));
    } else if (!ut_program_find("cmake", cmake)) {
        ut_say("add-mpi needs CMake, a C compiler and Python, but cmake is not on the PATH");
    } else {
        execl("/bin/sh", "sh", script, prefix, ut_bytes_text(&list), (char *)NULL);
        ut_say("cannot run /bin/sh: %s", strerror(errno));
    }
    ut_bytes_free(&list);
    return status == UT_GO_ON ? UT_EXIT_FAILED : status;
}

const struct ut_command ut_add_mpi_command = {
    "add-mpi",
    run,
    "Add the wrappers for another MPI to this installation.",
    "MPI...",
    .description = "Builds the wrappers for each MPI, and adds them to this installation. Name an\n"
                   "MPI by its mpicc, or by the directory that it is installed in:\n"
                   "  unitrace add-mpi /opt/mpich/bin/mpicc\n\n"
                   "This needs CMake, a C compiler and Python.",
};
