/* Each rank meets the first one, which then answers by coming to one of two further meetings. */
#include "tool/runs/copies.h"

#include "base/must.h"
#include "run/launcher.h"
#include "run/meeting.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CALL, YES, NO, MEETINGS };

/* Only a first rank that has died or stopped gives no answer in time. */
enum { CALL_MS = 10000, ANSWER_MS = 60000 };

struct place {
    const char *directory;
    uint64_t key;
};

static void arrive(struct ut_meeting *meeting, struct place place, long rank, unsigned which)
{
    ut_meeting_arrive(meeting, place.directory, place.key, (uint64_t)rank * MEETINGS + which);
}

static bool may_wait(unsigned waited_ms, unsigned limit_ms)
{
    sigset_t pending;

    sigpending(&pending);
    return waited_ms < limit_ms && !sigismember(&pending, SIGINT) &&
           !sigismember(&pending, SIGTERM);
}

static bool await(struct ut_meeting *meeting, unsigned *waited_ms)
{
    while (may_wait(*waited_ms, CALL_MS) && ut_meeting_is_open(meeting))
        ut_meeting_pause(waited_ms);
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
        if (calls[rank].state == UT_MEETING_MET) {
            arrive(&answer, place, rank, has_all ? YES : NO);
            ut_meeting_close(&answer);
        }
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
        while (may_wait(waited_ms, ANSWER_MS) && ut_meeting_is_open(&yes) &&
               ut_meeting_is_open(&no))
            ut_meeting_pause(&waited_ms);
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
    sigset_t held, before;

    /* A signal ends the waiting, and ends the command only once its links are gone. */
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    sigprocmask(SIG_BLOCK, &held, &before);

    bool has_all =
        launch->rank == 0 ? call_ranks(place, launch->size) : answer_call(place, launch->rank);

    sigprocmask(SIG_SETMASK, &before, NULL);
    return has_all;
}
