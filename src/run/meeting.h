/* Two processes find out through a directory whether both exist, and always agree on the answer.
 *
 * The first to come makes a link. Whoever removes it decides: the second process that both have
 * come, or the first that it has waited long enough. Both steps are atomic on a file server too,
 * and nothing is left behind. A process that cannot write there, or sees another directory by that
 * name, meets nobody and is met by nobody. */
#ifndef UT_MEETING_H
#define UT_MEETING_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct ut_meeting {
    enum { UT_MEETING_MISSED, UT_MEETING_OPEN, UT_MEETING_MET } state;
    char path[PATH_MAX];
};

/* `key` and `number` are the same in both processes, and in no others. */
void ut_meeting_arrive(struct ut_meeting *meeting, const char *directory, uint64_t key,
                       uint64_t number);

/* Whether the other is still awaited. A file system's cache may say so for too long. */
bool ut_meeting_is_open(const struct ut_meeting *meeting);

/* Sleeps between two looks at meetings, the longer the more has been waited, and adds that time. */
void ut_meeting_pause(unsigned *waited_ms);

/* Gives whether the two have met. */
bool ut_meeting_close(struct ut_meeting *meeting);

/* For a job that was killed while its ranks met. */
void ut_meeting_remove_all(const char *directory, uint64_t key);

#endif
