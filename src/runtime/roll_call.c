#include "runtime/roll_call.h"

#include "core/process.h"
#include "model/run_files.h"
#include "results/unify/tree.h"
#include "run/launcher.h"
#include "run/meeting.h"
#include "runtime/startup.h"

#include <stdlib.h>
#include <unistd.h>

enum { PARENT, FIRST_CHILD, NEIGHBOURS = FIRST_CHILD + 2 };

/* How long ranks that have left MPI_Init together wait for each other. */
enum { ONE_HOST_MS = 500, MANY_HOSTS_MS = 2000 };

static struct ut_meeting meetings[NEIGHBOURS];

/* Without a key, jobs could not tell their files apart. */
static bool is_held(void)
{
    return ut_settings.mixed == UT_MIXED_ON ||
           (ut_settings.mixed == UT_MIXED_AUTO && ut_launch()->key != 0);
}

static const char *if_writable(const char *directory)
{
    return directory && access(directory, W_OK) == 0 ? directory : ut_startup_nearest_place();
}

static uint64_t rank_of(int neighbour, uint64_t rank)
{
    return neighbour == PARENT ? (rank - 1) / 2 : 2 * rank + (uint64_t)neighbour;
}

static bool exists(int neighbour, uint64_t rank, uint64_t size)
{
    return neighbour == PARENT ? rank > 0 : rank_of(neighbour, rank) < size;
}

/* A meeting has the number of its child, and of the attempt. */
static void arrive(int neighbour, uint64_t rank, const char *directory, unsigned attempt)
{
    ut_meeting_arrive(&meetings[neighbour], directory, ut_launch()->key,
                      2 * (neighbour == PARENT ? rank : rank_of(neighbour, rank)) + attempt);
}

void ut_roll_call_begin(void)
{
    const struct ut_launch *launch = ut_launch();
    uint64_t rank = (uint64_t)launch->rank,
             size = launch->size ? (uint64_t)launch->size : UINT64_MAX;

    if (!is_held() || size == 1)
        return;

    const char *directory =
        ut_launch_has_one_host(launch) ? UT_NODE_MEMORY : if_writable(ut_startup.first_directory);

    for (int neighbour = 0; neighbour < NEIGHBOURS; neighbour++) {
        if (exists(neighbour, rank, size))
            arrive(neighbour, rank, directory, 0);
    }
}

static void await_open_meetings(void)
{
    unsigned waited_ms = 0,
             limit_ms = ut_launch_has_one_host(ut_launch()) ? ONE_HOST_MS : MANY_HOSTS_MS;

    for (int neighbour = 0; neighbour < NEIGHBOURS; neighbour++) {
        while (waited_ms < limit_ms && ut_meeting_is_open(&meetings[neighbour]))
            ut_meeting_pause(&waited_ms);
    }
}

/* Ranks may have directories of their own, or containers. They nearly always share a home, but that
 * is too slow for all ranks of a large job, and so comes second. */
static void meet_at_home(const struct ut_transport *world)
{
    for (int neighbour = 0; neighbour < NEIGHBOURS; neighbour++) {
        if (exists(neighbour, world->rank, world->size) &&
            meetings[neighbour].state != UT_MEETING_MET)
            arrive(neighbour, world->rank, if_writable(getenv("HOME")), 1);
    }
    await_open_meetings();
}

/* Each rank tells its parent whether its subtree is whole, and the root's answer goes back down. */
static bool agree(const struct ut_transport *world, const bool has_met[NEIGHBOURS])
{
    uint32_t parent = (uint32_t)rank_of(PARENT, world->rank);
    bool has_all = world->rank == 0 || has_met[PARENT];

    for (int child = FIRST_CHILD; child < NEIGHBOURS && exists(child, world->rank, world->size);
         child++) {
        bool is_whole = false;

        if (has_met[child])
            world->receive((uint32_t)rank_of(child, world->rank), &is_whole, sizeof is_whole);
        has_all &= is_whole;
    }
    if (has_met[PARENT]) {
        world->send(parent, &has_all, sizeof has_all);
        world->receive(parent, &has_all, sizeof has_all);
    }
    for (int child = FIRST_CHILD; child < NEIGHBOURS; child++) {
        if (has_met[child])
            world->send((uint32_t)rank_of(child, world->rank), &has_all, sizeof has_all);
    }
    return has_all;
}

bool ut_roll_call_finds_all(const struct ut_transport *world)
{
    /* The variables may be those of an outer launcher. */
    bool was_told_right = world && (ut_launch()->size == 0 || ut_launch()->size == world->size);
    bool has_met[NEIGHBOURS];

    for (int neighbour = 0; neighbour < NEIGHBOURS; neighbour++) {
        if (!ut_meeting_close(&meetings[neighbour]) || !was_told_right ||
            !exists(neighbour, world->rank, world->size))
            meetings[neighbour].state = UT_MEETING_MISSED;
    }
    if (!world || world->size == 1 || !is_held())
        return true;
    meet_at_home(world);
    for (int neighbour = 0; neighbour < NEIGHBOURS; neighbour++)
        has_met[neighbour] = ut_meeting_close(&meetings[neighbour]);
    return agree(world, has_met);
}
