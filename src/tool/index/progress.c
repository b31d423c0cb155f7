#include "tool/index/progress.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum { NOT_SHOWN = -1, WIDTH = 40 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int shown_percent = NOT_SHOWN;

void ut_progress_show(double part)
{
    static const char full[WIDTH + 1] = "########################################";
    int percent = part < 1 ? (int)(100 * part) : 100;

    pthread_mutex_lock(&lock);
    if (percent > shown_percent) {
        shown_percent = percent;
        if (isatty(STDERR_FILENO))
            fprintf(stderr, "\rindexing the trace [%-*.*s] %3d%%", WIDTH, percent * WIDTH / 100,
                    full, percent);
    }
    pthread_mutex_unlock(&lock);
}

void ut_progress_end(void)
{
    if (shown_percent != NOT_SHOWN && isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
    shown_percent = NOT_SHOWN;
}
