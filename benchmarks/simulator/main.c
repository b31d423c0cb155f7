/* Usage: simulator shared|mixed RANKS REPEATS [DIRECTORY]
 *
 * Plays each rank of a job through the library's own unification or, with a directory, through all
 * of finalize up to a profile there. A rank's clock advances by the time that it computes, and by
 * a model of the network. Each repeat prints the messages and nanoseconds on the longest path, and
 * the peak bytes of the root, of the largest other rank and of the median one. */
#include "ledger.h"
#include "replay.h"
#include "spools.h"
#include "turns.h"

#include "base/must.h"
#include "results/finalize/finalize.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

/* A rank while it is in memory. */
struct player {
    uint32_t rank;
    size_t turn;
    struct ut_bytes state;
    struct ut_spool_reader spool;
    struct ledger ledger;
};

static struct job job;
static const char *directory;
static bool has_failed;

/* By rank. */
static struct player **players;
static struct turns *turns;
static size_t *peaks;

static struct player *running;
static uint64_t turn_began;

static uint64_t now_ns(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void begin_turn(struct player *player)
{
    running = player;
    open_ledger = &player->ledger;
    turn_began = now_ns();
}

static struct player *end_turn(uint32_t peer, size_t size)
{
    uint64_t ns = now_ns() - turn_began;

    open_ledger = NULL;
    note_turn(&turns[running->rank], running->turn++, ns, peer, size);
    return running;
}

static void send_to(uint32_t to, const void *data, size_t size)
{
    struct player *self = end_turn(to, size);

    replay_send(self->rank, to, data, size);
    begin_turn(self);
}

static void receive_from(uint32_t from, void *data, size_t size)
{
    struct player *self = end_turn(from, size);

    replay_receive(self->rank, from, data, size);
    begin_turn(self);
}

static bool unify(const struct ut_transport *transport, const struct ut_spool_reader *spool)
{
    struct ut_unified_rank unified;
    bool is_right =
        ut_unify(&unified, transport, UT_ONE_PROCESS(spool, spool->header->end_ticks)) &&
        has_right_counts(job, &unified);

    ut_unified_free(&unified);
    return is_right;
}

static void play(uint32_t rank)
{
    struct ut_transport transport = { rank, job.ranks, 0, send_to, receive_from, NULL };
    struct player *self = players[rank] = ut_must(calloc(1, sizeof *self));
    struct ut_spool_reader *spool = &self->spool;

    self->rank = rank;
    make_spool(job, rank, &self->state);
    if (ut_spool_read_extents(
            spool, &(struct ut_spool_extent){ self->state.data, self->state.size }, 1, -1))
        abort();

    struct ut_finalize_request request = {
        &transport,    UT_ONE_PROCESS(spool, spool->header->end_ticks),
        directory,     directory,
        .quiet = true, .keeps_spools = true
    };

    begin_turn(self);
    if (!(directory ? ut_finalize(&request) : unify(&transport, spool)))
        has_failed = true;
    end_turn(NO_PEER, 0);
    has_failed |= self->ledger.block_count > 0;
    peaks[rank] = self->ledger.peak;
}

static void drop(uint32_t rank)
{
    free_blocks(&players[rank]->ledger);
    ut_spool_reader_close(&players[rank]->spool);
    ut_bytes_free(&players[rank]->state);
    free(players[rank]);
}

static bool wants_replay(uint32_t rank)
{
    return has_doubtful_turn(&turns[rank]);
}

static int ascending(const void *one, const void *other)
{
    return UT_COMPARE(*(const size_t *)one, *(const size_t *)other);
}

static void print_outcome(void)
{
    struct path path = longest_path(turns, job.ranks);
    size_t *sorted = memcpy(UT_NEW(size_t, job.ranks), peaks, job.ranks * sizeof *peaks);

    qsort(sorted + 1, job.ranks - 1, sizeof *sorted, ascending);
    printf("%" PRIu64 " %" PRIu64 " %zu %zu %zu\n", path.messages, path.ns, sorted[0],
           sorted[job.ranks - 1], sorted[job.ranks / 2]);
    free(sorted);
}

int main(int argc, char **argv)
{
    if (argc != 4 && argc != 5)
        return 2;
    job = (struct job){ (uint32_t)strtoul(argv[2], NULL, 10), strcmp(argv[1], "mixed") == 0 };
    directory = argv[4];
    players = UT_NEW(struct player *, job.ranks);
    turns = UT_NEW(struct turns, job.ranks);
    peaks = UT_NEW(size_t, job.ranks);
    replay_start(job.ranks, (struct replay_calls){ play, drop, wants_replay });
    for (long repeats = strtol(argv[3], NULL, 10); repeats > 0 && !has_failed; repeats--) {
        replay_job();
        print_outcome();
    }
    replay_free();
    for (uint32_t rank = 0; rank < job.ranks; rank++)
        UT_VECTOR_FREE(&turns[rank]);
    free(players);
    free(turns);
    free(peaks);
    return has_failed;
}
