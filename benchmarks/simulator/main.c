/* Usage: simulator shared|mixed RANKS REPEATS [DIRECTORY]
 *
 * Plays each rank of a job through the library's own unification or, with a directory, through all
 * of finalize up to a profile there. A rank's clock advances by the time that it computes, and by
 * a model of the network. Each repeat prints the messages and nanoseconds on the longest path, and
 * the peak bytes of the root, of the largest other rank and of the median one. */
#include "ledger.h"
#include "spools.h"

#include "results/finalize/finalize.h"
#include "results/recover/virtual_ranks.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LATENCY_NS = 1000, BYTES_PER_NS = 10 };

struct rank {
    uint64_t messages, ns; /* on the longest path that leads to it */
    struct rank *waits_for;
    struct ledger ledger;
};

static struct job job;
static const char *directory;
static struct rank *ranks, *running;
static struct ut_transport team_transport;
static bool has_failed;

/* The turns come in the same order in every repeat. Each counts with its quickest time so far, or
 * the longest path would collect every hiccup of this machine. */
static struct ut_ids quickest_turns;
static size_t turn;
static uint64_t turn_began;

static uint64_t now_ns(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void begin_turn(struct rank *rank)
{
    running = rank;
    open_ledger = &rank->ledger;
    turn_began = now_ns();
}

static struct rank *end_turn(void)
{
    uint32_t ns = (uint32_t)UT_MIN(now_ns() - turn_began, UINT32_MAX);

    open_ledger = NULL;
    if (turn == quickest_turns.count)
        UT_PUSH(&quickest_turns, ns);

    uint32_t *quickest = &quickest_turns.items[turn++];

    *quickest = UT_MIN(*quickest, ns);
    running->ns += *quickest;
    return running;
}

/* Every message holds up both of its ends. */
static struct rank *meet(uint32_t peer, size_t size)
{
    struct rank *self = end_turn(), *other = &ranks[peer];

    if (other->waits_for != self) {
        self->waits_for = other;
        return self;
    }
    other->waits_for = NULL;
    self->messages = other->messages = UT_MAX(self->messages, other->messages) + 1;
    self->ns = other->ns = UT_MAX(self->ns, other->ns) + LATENCY_NS + size / BYTES_PER_NS;
    return self;
}

static void send_to(uint32_t to, const void *data, size_t size)
{
    struct rank *self = meet(to, size);

    team_transport.send(to, data, size);
    begin_turn(self);
}

static void receive_from(uint32_t from, void *data, size_t size)
{
    struct rank *self = meet(from, size);

    team_transport.receive(from, data, size);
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

static void play(struct ut_transport *given, UT_UNUSED void *context)
{
    struct ut_transport transport = { given->rank, given->size, 0, send_to, receive_from, NULL };
    struct ut_bytes state = { 0 };
    struct ut_spool_reader spool;

    team_transport = *given;
    make_spool(job, given->rank, &state);
    if (ut_spool_read_extents(&spool, &(struct ut_spool_extent){ state.data, state.size }, 1, -1))
        abort();

    struct ut_finalize_request request = {
        &transport,    UT_ONE_PROCESS(&spool, spool.header->end_ticks),
        directory,     directory,
        .quiet = true, .keeps_spools = true
    };

    begin_turn(&ranks[given->rank]);
    if (!(directory ? ut_finalize(&request) : unify(&transport, &spool)))
        has_failed = true;
    end_turn();
    ut_spool_reader_close(&spool);
    ut_bytes_free(&state);
}

static int by_peak(const void *one, const void *other)
{
    return UT_COMPARE(((const struct rank *)one)->ledger.peak,
                      ((const struct rank *)other)->ledger.peak);
}

static void print_outcome(void)
{
    uint64_t messages = 0, ns = 0;

    for (uint32_t i = 0; i < job.ranks; i++) {
        messages = UT_MAX(messages, ranks[i].messages);
        ns = UT_MAX(ns, ranks[i].ns);
    }
    qsort(ranks + 1, job.ranks - 1, sizeof *ranks, by_peak);
    printf("%" PRIu64 " %" PRIu64 " %zu %zu %zu\n", messages, ns, ranks[0].ledger.peak,
           ranks[job.ranks - 1].ledger.peak, ranks[job.ranks / 2].ledger.peak);
}

int main(int argc, char **argv)
{
    if (argc != 4 && argc != 5)
        return 2;
    job = (struct job){ (uint32_t)strtoul(argv[2], NULL, 10), strcmp(argv[1], "mixed") == 0 };
    directory = argv[4];
    for (long repeats = strtol(argv[3], NULL, 10); repeats > 0 && !has_failed; repeats--) {
        turn = 0;
        ranks = calloc(job.ranks, sizeof *ranks);
        if (!ranks ||
            !ut_virtual_ranks_run((struct ut_virtual_ranks){ .size = job.ranks }, play, NULL))
            abort();
        print_outcome();
        free(ranks);
    }
    UT_VECTOR_FREE(&quickest_turns);
    return has_failed;
}
