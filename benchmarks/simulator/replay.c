#include "replay.h"

#include "base/must.h"
#include "results/recover/virtual_ranks.h"

struct subtree {
    uint32_t top, size;
    struct ut_bytes log; /* the messages in both directions, in their order */
    size_t parent_at;    /* how far into the log the parent is */
    size_t top_at;
    bool has_ended;
};

enum { SUBTREES_PER_RESIDENT = __builtin_ctz(REPLAY_SPACING) };

static struct {
    uint32_t ranks, residents;
    struct replay_calls calls;
    struct subtree *subtrees;
    struct subtree *playing;
    uint32_t unfinished; /* of its ranks */
    void *stacks;        /* for them */
    struct ut_transport transport;
} job;

static bool is_resident(uint32_t rank)
{
    return rank % REPLAY_SPACING == 0;
}

static struct subtree *subtree_of(uint32_t top)
{
    return &job.subtrees[top / REPLAY_SPACING * SUBTREES_PER_RESIDENT + __builtin_ctz(top)];
}

static void write_log(struct ut_bytes *log, size_t *at, const void *data, size_t size)
{
    if (*at == log->size)
        ut_bytes_put(log, data, size);
    if (*at + size > log->size || memcmp(log->data + *at, data, size) != 0)
        abort();
    *at += size;
}

static void read_log(const struct ut_bytes *log, size_t *at, void *data, size_t size)
{
    if (*at + size > log->size)
        abort();
    memcpy(data, log->data + *at, size);
    *at += size;
}

static void play_in_subtree(struct ut_transport *transport, UT_UNUSED void *context)
{
    job.calls.play(job.playing->top + transport->rank);
    job.unfinished--;
}

static void play_subtree(struct subtree *subtree)
{
    struct ut_virtual_ranks shape = { .size = subtree->size };

    job.playing = subtree;
    job.unfinished = subtree->size;
    subtree->top_at = 0;
    if (!ut_virtual_ranks_run_on(job.stacks, shape, play_in_subtree, NULL))
        abort();
    subtree->has_ended = job.unfinished == 0;
    for (uint32_t i = 0; i < subtree->size; i++)
        job.calls.drop(subtree->top + i);
}

/* The number of a rank among those that take turns with it. */
static uint32_t virtual_rank_of(uint32_t rank)
{
    if (is_resident(rank))
        return rank / REPLAY_SPACING;
    if (rank - job.playing->top >= job.playing->size)
        abort();
    return rank - job.playing->top;
}

void replay_send(uint32_t from, uint32_t to, const void *data, size_t size)
{
    if (is_resident(from) == is_resident(to))
        job.transport.send(virtual_rank_of(to), data, size);
    else if (is_resident(from))
        write_log(&subtree_of(to)->log, &subtree_of(to)->parent_at, data, size);
    else
        write_log(&job.playing->log, &job.playing->top_at, data, size);
}

void replay_receive(uint32_t to, uint32_t from, void *data, size_t size)
{
    if (is_resident(from) == is_resident(to)) {
        job.transport.receive(virtual_rank_of(from), data, size);
    } else if (is_resident(to)) {
        struct subtree *subtree = subtree_of(from);

        if (subtree->parent_at == subtree->log.size)
            play_subtree(subtree);
        read_log(&subtree->log, &subtree->parent_at, data, size);
    } else if (job.playing->top_at < job.playing->log.size) {
        read_log(&job.playing->log, &job.playing->top_at, data, size);
    } else {
        job.transport.receive(virtual_rank_of(to), data, size); /* from itself, and so for ever */
    }
}

static void finish_subtree(struct subtree *subtree)
{
    bool is_due = !subtree->has_ended;

    for (uint32_t i = 0; i < subtree->size && !is_due; i++)
        is_due = job.calls.wants_replay(subtree->top + i);
    if (is_due)
        play_subtree(subtree);
    if (!subtree->has_ended || subtree->top_at != subtree->parent_at)
        abort();
    subtree->parent_at = 0;
}

static void play_resident(struct ut_transport *transport, UT_UNUSED void *context)
{
    uint32_t rank = transport->rank * REPLAY_SPACING;

    job.transport = *transport;
    job.calls.play(rank);
    job.calls.drop(rank);
    for (uint32_t step = 1; step < REPLAY_SPACING && rank + step < job.ranks; step *= 2)
        finish_subtree(subtree_of(rank + step));
}

void replay_start(uint32_t ranks, struct replay_calls calls)
{
    job.ranks = ranks;
    job.residents = (ranks + REPLAY_SPACING - 1) / REPLAY_SPACING;
    job.calls = calls;
    job.subtrees = UT_NEW(struct subtree, job.residents * SUBTREES_PER_RESIDENT);
    job.stacks = UT_NEW(char, (size_t)REPLAY_SPACING / 2 * UT_VIRTUAL_STACK_SIZE);
    for (uint32_t rank = 0; rank < ranks; rank += REPLAY_SPACING) {
        for (uint32_t step = 1; step < REPLAY_SPACING && rank + step < ranks; step *= 2)
            *subtree_of(rank + step) =
                (struct subtree){ .top = rank + step, .size = UT_MIN(step, ranks - rank - step) };
    }
}

void replay_job(void)
{
    if (!ut_virtual_ranks_run((struct ut_virtual_ranks){ .size = job.residents }, play_resident,
                              NULL))
        abort();
}

void replay_free(void)
{
    for (size_t i = 0; i < (size_t)job.residents * SUBTREES_PER_RESIDENT; i++)
        ut_bytes_free(&job.subtrees[i].log);
    free(job.subtrees);
    free(job.stacks);
}
