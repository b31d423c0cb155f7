#include "tool/cli/vendor.h"

#include "base/say.h"
#include "run/advice.h"
#include "run/launcher.h"
#include "tool/launch/program.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NAME_SIZE = 256 };

static bool is_mpi_library(const char *name)
{
    static const char *const patterns[] = { "libmpi.so*",       "libmpich.so*",
                                            "libmpi_cray.so*",  "libmpi_ibm.so*",
                                            "libmpi_gnu*.so*",  "libmpi_intel.so*",
                                            "libmpi_nvidia.so*" };

    for (size_t i = 0; i < UT_COUNT_OF(patterns); i++) {
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    }
    return false;
}

/* A damaged file can crash the dynamic linker, and that core file would look like the job's. */
static pid_t spawn_without_core(char **words, const posix_spawn_file_actions_t *actions)
{
    struct rlimit limit;
    pid_t child;

    if (getrlimit(RLIMIT_CORE, &limit) != 0)
        return 0;
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, limit.rlim_max });
    if (posix_spawn(&child, words[0], actions, NULL, words, environ) != 0)
        child = 0;
    setrlimit(RLIMIT_CORE, &limit);
    return child;
}

/* Our own dynamic linker lists a file's libraries, indirect ones too, and runs none of its code. */
static FILE *start_listing(const char *path, pid_t *child)
{
    const void *base = (const void *)getauxval(AT_BASE); // NOLINT(performance-no-int-to-ptr)
    posix_spawn_file_actions_t actions;
    Dl_info linker;
    int ends[2];

    if (!dladdr(base, &linker) || pipe2(ends, O_CLOEXEC) != 0)
        return NULL;

    char *words[] = { (char *)linker.dli_fname, "--list", (char *)path, NULL };

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    *child = spawn_without_core(words, &actions);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    return fdopen(ends[0], "r");
}

/* Finds an MPI library of the file, other than `known`. */
static bool find_mpi(const char *path, const char *known, char found[NAME_SIZE])
{
    pid_t child = 0;
    FILE *listing = start_listing(path, &child);
    char name[NAME_SIZE];

    found[0] = '\0';
    while (listing && fscanf(listing, " %255s%*[^\n]", name) == 1) {
        if (!found[0] && is_mpi_library(name) && strcmp(name, known) != 0)
            memcpy(found, name, NAME_SIZE);
    }
    if (listing)
        fclose(listing);
    if (child > 0)
        waitpid(child, NULL, 0);
    return found[0];
}

bool ut_vendor_suits(char **words, const char *library)
{
    char ours[NAME_SIZE], theirs[NAME_SIZE], path[PATH_MAX];
    bool is_launched = ut_launcher_is_named(basename(words[0]));

    if (!find_mpi(library, "", ours))
        return true;
    for (char **word = words; *word && (word == words || is_launched); word++) {
        if (ut_program_find(*word, path) && !ut_launcher_is_named(basename(path)) &&
            !ut_program_is_static(path) && find_mpi(path, ours, theirs)) {
            if (ut_launcher_rank() == 0)
                ut_say(
                    "%s uses %s, but this unitrace was built for the MPI of %s. " UT_OTHER_MPI_FIX,
                    *word, theirs, ours);
            else
                sleep(2); /* or the launcher may end the rank that speaks before it has */
            return false;
        }
    }
    return true;
}
