/* Preloaded, it makes a process an NFS client of its own. A name that was not found stays missing
 * until the process opens its directory or tries to make it. New names take a while to appear. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))
/* The default model calls the loader, which a sanitizer that is starting cannot pass on. */
#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))

enum { MOST_MISSING = 16, DELAY_US = 100000 };

static PER_THREAD char missing[MOST_MISSING][PATH_MAX / 8];
static PER_THREAD unsigned next_place;

static int is_hidden(const char *path)
{
    for (int i = 0; i < MOST_MISSING; i++) {
        size_t length = strlen(missing[i]);

        if (length && strncmp(path, missing[i], length) == 0 && strchr("/", path[length])) {
            dprintf(STDERR_FILENO, "remembered as missing: %s\n", path);
            errno = ENOENT;
            return 1;
        }
    }
    return 0;
}

/* MPI's own files are left alone. */
static int is_watched(const char *path)
{
    return strstr(path, "-launch-") || strstr(path, "/nfs");
}

static long noted(const char *path, long result)
{
    if (result < 0 && errno == ENOENT && is_watched(path))
        snprintf(missing[next_place++ % MOST_MISSING], sizeof *missing, "%s", path);
    return result;
}

static void forget(const char *path, int only_entries)
{
    for (int i = 0; i < MOST_MISSING; i++) {
        const char *end = only_entries ? strrchr(missing[i], '/') : strchr(missing[i], '\0');

        if (end && end == missing[i] + strlen(path) && strncmp(missing[i], path, strlen(path)) == 0)
            missing[i][0] = '\0';
    }
}

int stat(const char *path, struct stat *status)
{
    return is_hidden(path) ? -1 : (int)noted(path, NEXT(stat)(path, status));
}

ssize_t readlink(const char *path, char *text, size_t size)
{
    return is_hidden(path) ? -1 : noted(path, NEXT(readlink)(path, text, size));
}

int open(const char *path, int flags, ...)
{
    va_list arguments;

    va_start(arguments, flags);
    int mode = flags & O_CREAT ? va_arg(arguments, int) : 0;
    va_end(arguments);

    if (is_hidden(path))
        return -1;
    forget(path, 1);
    return (int)noted(path, NEXT(open)(path, flags, mode));
}

/* A sanitizer calls this before its string functions work, and so before anything is missing. */
int mkdir(const char *path, mode_t mode)
{
    if (next_place > 0)
        forget(path, 0);
    return next_place > 0 && is_hidden(path) ? -1 : mkdirat(AT_FDCWD, path, mode);
}

int symlink(const char *text, const char *path)
{
    forget(path, 0);
    return is_hidden(path) ? -1 : NEXT(symlink)(text, path);
}

int rename(const char *from, const char *to)
{
    usleep(is_watched(to) ? DELAY_US : 0);
    forget(to, 0);
    return is_hidden(to) ? -1 : NEXT(rename)(from, to);
}
