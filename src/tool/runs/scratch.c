#include "tool/runs/scratch.h"

#include "base/entries.h"
#include "base/files.h"
#include "base/say.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const int endings[] = { SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM };

/* Holds all others. */
static char parent[PATH_MAX];
static pid_t owner;

/* Other threads may be adding files meanwhile. */
static void remove_all(void)
{
    enum { MOST_TRIES = 100 };

    for (int i = 0; i < MOST_TRIES && getpid() == owner && access(parent, F_OK) == 0; i++)
        ut_remove_tree(parent);
}

static void end_by(int number)
{
    remove_all();
    signal(number, SIG_DFL);
    raise(number);
}

/* No signal comes between the making of the directory and that of the handlers. */
static bool make_parent(void)
{
    const char *temporary = getenv("TMPDIR");
    struct sigaction action = { .sa_handler = end_by }, before;
    sigset_t blocked;

    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < UT_COUNT_OF(endings); i++)
        sigaddset(&action.sa_mask, endings[i]);
    pthread_sigmask(SIG_BLOCK, &action.sa_mask, &blocked);
    if (ut_path_format(parent, "%s/unitrace-XXXXXX",
                       temporary && *temporary ? temporary : "/tmp") &&
        mkdtemp(parent)) {
        owner = getpid();
        atexit(remove_all);
    }
    for (size_t i = 0; owner && i < UT_COUNT_OF(endings); i++) {
        if (sigaction(endings[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(endings[i], &action, NULL);
    }
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    return owner != 0;
}

bool ut_scratch_directory(char path[PATH_MAX])
{
    static unsigned count;

    if ((owner || make_parent()) && ut_path_format(path, "%s/%u", parent, count++) &&
        mkdir(path, S_IRWXU) == 0)
        return true;
    ut_say("cannot write to %s: %s", parent, strerror(errno));
    return false;
}
