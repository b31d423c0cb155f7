/* One rank polls in tight loops for messages from itself, as its first argument says. The second is
 * the number of polls in a burst. */
#include "check.h"
#include "clocks.h"

#include <mpi.h>
#include <signal.h>

enum { ROUNDS = 100, UNSENT_TAG = 1000 };

static long burst;
static MPI_Request request;

/* Each kind of poll has one call site, and so one path. */
__attribute__((noinline)) static int test(void)
{
    int flag;

    MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    return flag;
}

__attribute__((noinline)) static int test_any(void)
{
    MPI_Request both[] = { MPI_REQUEST_NULL, request };
    int flag, index;

    MPI_Testany(2, both, &index, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag || index == 1);
    request = both[1];
    return flag;
}

__attribute__((noinline)) static int probe(void)
{
    int flag;

    MPI_Iprobe(0, UNSENT_TAG, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    return flag;
}

static void post(int tag)
{
    static char buffer[ROUNDS];

    MPI_Irecv(buffer, ROUNDS, MPI_BYTE, 0, tag, MPI_COMM_WORLD, &request);
}

static void poll_in_vain(int (*poll)(void), long count)
{
    while (count-- > 0)
        CHECK(!poll());
}

/* A loop of each kind, and one with all three. */
static void poll_in_all_ways(void)
{
    post(0);
    poll_in_vain(test, burst);
    poll_in_vain(test_any, burst + 1);
    poll_in_vain(probe, burst + 2);
    for (long i = 0; i < burst; i++)
        CHECK(!test() && !test_any() && !probe());
}

static void ends(void)
{
    poll_in_all_ways();
    MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void is_killed(void)
{
    poll_in_all_ways();
    raise(SIGKILL);
}

/* Prints how long it has worked, and how long it has polled. The work is shorter than a step of the
 * coarse clock, so that only the next timed poll can notice it. */
static void works_between_bursts(void)
{
    double worked = 0, polled = 0, end = now();

    for (int round = 0; round < ROUNDS; round++) {
        poll_in_vain(probe, burst + round);

        double start = now();

        polled += start - end;
        while ((end = now()) < start + 1e-3)
            ;
        worked += end - start;
    }
    printf("%.9f %.9f\n", worked, polled);
}

/* The send is not recorded, so that nothing ends the loop before the poll that finds it. Prints the
 * number of calls of MPI_Test and of MPI_Testany. */
static void finds_messages(void)
{
    static const char data[ROUNDS];
    long calls[2] = { 0 };

    for (int round = 0; round < ROUNDS; round++) {
        int (*poll)(void) = round % 2 ? test_any : test;

        post(round);
        poll_in_vain(poll, burst + round);
        PMPI_Send(data, round, MPI_BYTE, 0, round, MPI_COMM_WORLD);
        for (calls[round % 2] += burst + round + 1; !poll();)
            calls[round % 2]++;
    }
    printf("%ld %ld\n", calls[0], calls[1]);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(ends),
        SCENARIO(is_killed),
        SCENARIO(works_between_bursts),
        SCENARIO(finds_messages),
    };

    MPI_Init(&argc, &argv);
    burst = strtol(argv[2], NULL, 10);
    play(scenarios, COUNT_OF(scenarios), argv);
    MPI_Finalize();
    return 0;
}
