/* Itoyori's trace log on disk. */
#include "support.h"
#include "unitrace_itoyori/library.h"

#include <errno.h>
#include <string.h>

FILE *unitrace_ityr_open_file(int rank)
{
    KEEP_ERRNO;
    char text[200];

    snprintf(text, sizeof text, "ityr_log_%d.ignore", rank);

    FILE *file = fopen(text, "we");

    if (!file) {
        /* Without the rank, so that the job warns once. */
        snprintf(text, sizeof text, "cannot create ityr_log_RANK.ignore (%s); going on without it",
                 strerror(errno));
        unitrace_ityr_warn(text);
    }
    return file;
}

void unitrace_ityr_close_file(FILE *file)
{
    KEEP_ERRNO;

    if (file)
        fclose(file); /* each write has been flushed and checked */
}
