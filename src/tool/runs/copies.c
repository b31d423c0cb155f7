/* Each rank meets the first one, which then answers by coming to one of two further meetings. */
#include "tool/runs/copies.h"

#include "base/checksum.h"
#include "base/must.h"
#include "run/launcher.h"
#include "run/meeting.h"

#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { CALL, YES, NO, MEETINGS };
enum { PATIENCE_MS = 10000, LONGEST_PAUSE_MS = 50 };

struct place {
    const char *directory;
    uint64_t key;
};

static void arrive(struct ut_meeting *meeting, struct place place, long rank, unsigned which)
{
    ut_meeting_arrive(meeting, place.directory, place.key, (uint64_t)rank * MEETINGS + which);
}

static void pause_after(unsigned *waited_ms)
{
    unsigned ms = UT_MIN(1 + *waited_ms / 2, LONGEST_PAUSE_MS);

    nanosleep(&(struct timespec){ .tv_nsec = ms * 1000000L }, NULL);
    *waited_ms += ms;
}

static bool await(struct ut_meeting *meeting, unsigned *waited_ms)
{
    while (*waited_ms < PATIENCE_MS && ut_meeting_is_open(meeting))
        pause_after(waited_ms);
    return ut_meeting_close(meeting);
}

static bool call_ranks(struct place place, long size)
{
    struct ut_meeting *calls = UT_NEW(struct ut_meeting, (size_t)size), answer;
    unsigned waited_ms = 0;
    bool has_all = true;

    for (long rank = 1; rank < size; rank++)
        arrive(&calls[rank], place, rank, CALL);
    for (long rank = 1; rank < size; rank++)
        has_all &= await(&calls[rank], &waited_ms);
    for (long rank = 1; rank < size; rank++) {
        if (calls[rank].state == UT_MEETING_MET)
            arrive(&answer, place, rank, has_all ? YES : NO);
    }
    free(calls);
    return has_all;
}

/* The answers are awaited first, so that they are there to be given once the call is met. */
static bool answer_call(struct place place, long rank)
{
    struct ut_meeting call, yes, no;
    unsigned waited_ms = 0;

    arrive(&yes, place, rank, YES);
    arrive(&no, place, rank, NO);
    arrive(&call, place, rank, CALL);
    if (await(&call, &waited_ms)) {
        while (ut_meeting_is_open(&yes) && ut_meeting_is_open(&no))
            pause_after(&waited_ms);
    }
    ut_meeting_close(&no);
    return ut_meeting_close(&yes);
}

bool ut_copies_are_all_there(const char *run, uint64_t task)
{
    const struct ut_launch *launch = ut_launch();
    const char *home = getenv("HOME");
    struct stat status;

    if (launch->size <= 1 || launch->key == 0)
        return true;
    run = run ? run : ".";

    bool suits = stat(run, &status) == 0 && S_ISDIR(status.st_mode) && access(run, W_OK) == 0;
    struct place place = { suits                             ? run
                           : home && access(home, W_OK) == 0 ? home
                                                             : ".",
                           ut_key_of(launch->key, task) };

    return launch->rank == 0 ? call_ranks(place, launch->size) : answer_call(place, launch->rank);
}
