#include "runtime/record_policy.h"

#include "base/text.h"
#include "code/linkage.h"
#include "code/objects.h"
#include "run/launcher.h"
#include "run/settings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static char own_path[PATH_MAX];

static bool is_preloaded(void)
{
    const char *preloads = getenv("LD_PRELOAD");

    return preloads && strstr(preloads, "libunitrace.so") && !ut_linkage_is_static() &&
           !ut_linkage_is_relinked();
}

/* These mostly end in an exec, and Spack, conda or Nix install them anywhere. */
static bool starts_programs(const char *name)
{
    static const char *const names[] = { "sh",      "bash",      "dash",    "zsh",  "ksh",
                                         "csh",     "tcsh",      "env",     "nice", "nohup",
                                         "numactl", "taskset",   "setarch", "chrt", "ionice",
                                         "stdbuf",  "hwloc-bind" };

    for (size_t i = 0; i < UT_COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    return false;
}

static bool is_system_tool(const char *path)
{
    static const char *const places[] = { "/bin/",      "/sbin/",    "/usr/bin/",
                                          "/usr/sbin/", "/usr/lib/", "/usr/libexec/" };

    for (size_t i = 0; i < UT_COUNT_OF(places); i++) {
        if (ut_starts_with(path, places[i]))
            return true;
    }
    return starts_programs(basename(path));
}

/* A shell gives its process id to the last command of a script, which may be any tool. */
static enum ut_record_policy policy_of_preloaded(void)
{
    const char *executed = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    char *named = getenv(UT_PROGRAM_VARIABLE);

    if (readlink("/proc/self/exe", own_path, sizeof own_path - 1) > 0 &&
        ut_launcher_is_named(basename(own_path)))
        return UT_RECORD_NEVER;
    if (!named)
        return UT_RECORD_IF_PARALLEL;

    long pid = strtol(named, NULL, 10);
    bool has_pid = pid == getpid();

    if (pid == getppid() && ut_launcher_forks_its_program(basename(named)))
        return UT_RECORD_FROM_FIRST_EVENT;
    if (has_pid && executed && strcmp(basename(executed), basename(named)) == 0)
        return UT_RECORD_FROM_FIRST_EVENT;
    return is_system_tool(own_path) ? UT_RECORD_IF_MPI_OR_API
           : has_pid                ? UT_RECORD_FROM_FIRST_EVENT
                                    : UT_RECORD_IF_PARALLEL;
}

/* Python is installed with the system's tools, but what it runs is the user's. */
bool ut_record_policy_is_program(enum ut_record_policy policy)
{
    return policy != UT_RECORD_NEVER &&
           (!is_system_tool(own_path) || ut_starts_with(basename(own_path), "python"));
}

enum ut_record_policy ut_record_policy_choose(bool uses_mpi)
{
    if (!ut_linkage_is_static() && ut_objects_have_static_copy())
        return UT_RECORD_NEVER;
    return !uses_mpi && is_preloaded() ? policy_of_preloaded() : UT_RECORD_FROM_START;
}
