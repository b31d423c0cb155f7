/* Itoyori's trace log on disk. */
#include "unitrace_itoyori/library.h"

#include <errno.h>
#include <string.h>

FILE *unitrace_ityr_open_file(int rank)
{
    int program_s_errno = errno;
    char text[200];

    snprintf(text, sizeof text, "ityr_log_%d.ignore", rank);

    FILE *file = fopen(text, "we");

    if (!file) {
        /* Without the rank, so that the job warns once. */
        snprintf(text, sizeof text, "cannot create ityr_log_RANK.ignore (%s); going on without it",
                 strerror(errno));
        unitrace_ityr_warn(text);
    }
    errno = program_s_errno;
    return file;
}

void unitrace_ityr_close_file(FILE *file)
{
    int program_s_errno = errno;

    if (file)
        fclose(file); /* each write has been flushed and checked */
    errno = program_s_errno;
}
