#include "run/meeting.h"

#include "base/entries.h"
#include "base/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define NAME_START ".unitrace-meeting-%016" PRIx64 "-"

enum { LONGEST_PAUSE_MS = 100 };

void ut_meeting_arrive(struct ut_meeting *meeting, const char *directory, uint64_t key,
                       uint64_t number)
{
    meeting->state = UT_MEETING_MISSED;
    if (!ut_path_format(meeting->path, "%s/" NAME_START "%" PRIu64, directory, key, number))
        return;
    if (TEMP_FAILURE_RETRY(symlink("waiting", meeting->path)) == 0)
        meeting->state = UT_MEETING_OPEN;
    else if (errno == EEXIST && TEMP_FAILURE_RETRY(unlink(meeting->path)) == 0)
        meeting->state = UT_MEETING_MET;
}

bool ut_meeting_is_open(const struct ut_meeting *meeting)
{
    struct stat status;

    return meeting->state == UT_MEETING_OPEN && lstat(meeting->path, &status) == 0;
}

void ut_meeting_pause(unsigned *waited_ms)
{
    unsigned ms = UT_MIN(1 + *waited_ms / 2, LONGEST_PAUSE_MS);

    nanosleep(&(struct timespec){ .tv_nsec = ms * 1000000L }, NULL);
    *waited_ms += ms;
}

bool ut_meeting_close(struct ut_meeting *meeting)
{
    if (meeting->state == UT_MEETING_OPEN) {
        bool is_gone =
            TEMP_FAILURE_RETRY(unlink(meeting->path)) != 0 && (errno == ENOENT || errno == ESTALE);

        meeting->state = is_gone ? UT_MEETING_MET : UT_MEETING_MISSED;
    }
    return meeting->state == UT_MEETING_MET;
}

void ut_meeting_remove_all(const char *directory, uint64_t key)
{
    char start[64];

    snprintf(start, sizeof start, NAME_START, key);
    ut_remove_entries(directory, start);
}
