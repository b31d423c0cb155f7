#include "tool/trace/progress.h"

#include <stdio.h>
#include <unistd.h>

enum { NOT_SHOWN = -1, WIDTH = 40 };

static int shown_percent = NOT_SHOWN;

void ut_progress_show(double part)
{
    static const char full[WIDTH + 1] = "########################################";
    int percent = (int)(100 * part);

    if (percent == shown_percent || !isatty(STDERR_FILENO))
        return;
    shown_percent = percent;
    fprintf(stderr, "\rreading the trace [%-*.*s] %3d%%", WIDTH, percent * WIDTH / 100, full,
            percent);
}

void ut_progress_end(void)
{
    if (shown_percent != NOT_SHOWN)
        fputs("\r\033[K", stderr);
    shown_percent = NOT_SHOWN;
}
