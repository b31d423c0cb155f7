#include "tool/cli/output.h"

#include "base/say.h"
#include "run/settings.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

int ut_format_of_ending(const char *choices, const char *path)
{
    const char *ending = path ? strrchr(path, '.') : NULL;

    return ending ? UT_MAX(ut_setting_find_choice(choices, ending + 1), 0) : 0;
}

FILE *ut_command_open_output(const char *path)
{
    return path ? fopen(path, "w") : stdout;
}

bool ut_command_close_output(FILE *stream, const char *path, bool is_formatted, const char *what)
{
    bool is_written = stream && !ferror(stream);

    if (stream && fclose(stream) != 0)
        is_written = false;
    if (!is_written)
        ut_say("cannot write to %s: %s", path ? path : "stdout", strerror(errno));
    else if (!is_formatted)
        ut_say("cannot write the %s: a profile is damaged, or memory has run out", what);
    return is_written && is_formatted;
}

bool ut_is_same_file(const char *one, const char *other)
{
    struct stat a, b;

    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool ut_output_spares_run(const char *path, const struct ut_run_paths *run, const char *what)
{
    const char *own = !path                                ? NULL
                      : ut_is_same_file(path, run->stored) ? "profile"
                      : ut_is_same_file(path, run->anchor) ? "trace"
                                                           : NULL;

    if (own)
        ut_say("%s is the run's own %s; choose another name for the %s", path, own, what);
    return !own;
}
