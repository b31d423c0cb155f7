/* A call with several requests does not tell which have ended, so a rank counts as stuck only if
 * all ranks that it may be waiting for are. The search frees whoever could go on, until no one can.
 */
#include "tool/status/hangs.h"

#define NO_RANK UINT32_MAX

/* A call that is younger may be about to get its message. */
enum { SETTLED_NS = 250000000 };

/* A request that nobody waits for cannot be seen, and may be the other end of a long transfer. */
#define LONGEST_TRANSFER_NS UINT64_C(10000000000)

struct search {
    const struct ut_job_state *job;
    struct ut_hangs *hangs;
    struct ut_map swept_comms; /* communicator -> its last sweep; UINT64_MAX once a rank is free */
    bool *is_stuck;
    uint32_t free_ranks;
    uint32_t *visited_from; /* by rank: the start of the walk that reached it, plus 1 */
    uint16_t *matched;      /* by thread: its waits whose other end is waiting too */
    uint64_t sweep;
    bool anyone_sends_ahead;
};

static bool receives(const struct ut_spool_wait *wait, uint32_t sender,
                     const struct ut_spool_wait *send)
{
    return wait->kind == UT_WAIT_RECEIVE && wait->comm == send->comm &&
           (wait->peer == UT_WAIT_ANY || (uint32_t)wait->peer == sender) &&
           (wait->tag == UT_WAIT_ANY ? !ut_is_neighbour_tag((uint32_t)send->tag)
                                     : wait->tag == send->tag);
}

static bool is_rank(const struct ut_job_state *job, int32_t peer)
{
    return peer >= 0 && (uint32_t)peer < job->rank_count;
}

static void match_send(struct search *search, uint32_t sender, uint32_t place)
{
    const struct ut_job_state *job = search->job;
    const struct ut_thread_status *from = &job->threads.items[sender];
    const struct ut_rank_status *peer = &job->ranks[from->place.waits[place].peer];

    for (uint32_t i = peer->first_thread; i < peer->first_thread + peer->thread_count; i++) {
        for (uint32_t k = 0; k < ut_listed_waits(&job->threads.items[i]); k++) {
            if (receives(&job->threads.items[i].place.waits[k], from->rank,
                         &from->place.waits[place])) {
                search->matched[i] |= 1u << k;
                search->matched[sender] |= 1u << place;
            }
        }
    }
}

static void read_waits(struct search *search)
{
    for (uint32_t i = 0; i < search->job->threads.count; i++) {
        const struct ut_thread_status *thread = &search->job->threads.items[i];

        for (uint32_t k = 0; k < ut_listed_waits(thread); k++) {
            const struct ut_spool_wait *wait = &thread->place.waits[k];

            if (ut_wait_is_collective(wait))
                ut_awaited_join(&search->hangs->collectives, search->job, thread, wait);
            if (wait->kind == UT_WAIT_SEND && is_rank(search->job, wait->peer))
                match_send(search, i, k);
        }
    }
}

/* Only calls that were all open at one instant can be a deadlock. */
static bool has_settled(const struct ut_job_state *job, const struct ut_thread_status *thread)
{
    return thread->place.ns >= SETTLED_NS + job->ranks[thread->rank].lag_ns;
}

/* The first of the ranks that is, or is not, stuck. */
static uint32_t first_with(const struct search *search, const struct ut_ids *ranks, bool is_stuck,
                           uint32_t except)
{
    for (size_t i = 0; i < ranks->count; i++) {
        if (search->is_stuck[ranks->items[i]] == is_stuck && ranks->items[i] != except)
            return ranks->items[i];
    }
    return NO_RANK;
}

/* It goes through a communicator's members at most once in a sweep. */
static bool has_free_member(struct search *search, uint32_t comm)
{
    struct ut_map_slot *slot = ut_map_slot(&search->swept_comms, comm);
    struct ut_ids members = { 0 };

    if (slot->number != UINT64_MAX && slot->number != search->sweep) {
        ut_list_members(search->job, comm, &members);
        slot->number =
            first_with(search, &members, false, NO_RANK) != NO_RANK ? UINT64_MAX : search->sweep;
        UT_VECTOR_FREE(&members);
    }
    return slot->number == UINT64_MAX;
}

static bool may_end(struct search *search, const struct ut_spool_wait *wait)
{
    if (ut_wait_is_collective(wait))
        return ut_awaited_find(&search->hangs->collectives, wait)->is_open;
    if (wait->kind == UT_WAIT_RECEIVE && wait->peer == UT_WAIT_ANY)
        return has_free_member(search, wait->comm);
    return !is_rank(search->job, wait->peer) || !search->is_stuck[wait->peer];
}

static bool sends(const struct ut_thread_status *thread)
{
    for (uint32_t k = 0; k < ut_listed_waits(thread); k++) {
        if (thread->place.waits[k].kind == UT_WAIT_SEND)
            return true;
    }
    return false;
}

static bool may_be_in_transfer(const struct search *search, const struct ut_thread_status *thread)
{
    const struct ut_job_state *job = search->job;
    bool may_move = sends(thread);

    for (uint32_t k = 0; k < ut_listed_waits(thread); k++) {
        const struct ut_spool_wait *wait = &thread->place.waits[k];

        may_move |= wait->kind == UT_WAIT_RECEIVE &&
                    (is_rank(job, wait->peer) ? job->ranks[wait->peer].sends_ahead
                                              : search->anyone_sends_ahead);
    }
    return may_move && thread->place.ns < LONGEST_TRANSFER_NS;
}

static bool joins(const struct ut_job_state *job, const struct ut_thread_status *thread)
{
    return strcmp(ut_job_state_call(job, thread->place.path), "pthread_join") == 0 &&
           has_settled(job, thread);
}

/* A thread that has never blocked in MPI is taken not to be the one that would send. One that joins
 * another goes on only after that one has. */
static bool decides(const struct ut_job_state *job, uint32_t index)
{
    const struct ut_thread_status *thread = &job->threads.items[index];
    const struct ut_rank_status *rank = &job->ranks[thread->rank];

    if (!thread->uses_mpi || !joins(job, thread))
        return thread->uses_mpi;
    for (uint32_t i = rank->first_thread; i < rank->first_thread + rank->thread_count; i++) {
        if (!job->threads.items[i].uses_mpi && !joins(job, &job->threads.items[i]))
            return true;
    }
    return false;
}

/* Of a job that was killed, it is often not known how long a call had lasted. */
static bool may_go_on(struct search *search, uint32_t index)
{
    const struct ut_thread_status *thread = &search->job->threads.items[index];
    bool has_unmatched = false;

    if (((search->job->is_running || sends(thread)) && !has_settled(search->job, thread)) ||
        (thread->place.wait_count > UT_MAX_WAITS && search->free_ranks > 0))
        return true;
    for (uint32_t k = 0; k < ut_listed_waits(thread); k++) {
        if (search->matched[index] >> k & 1)
            continue;
        if (may_end(search, &thread->place.waits[k]))
            return true;
        has_unmatched = true;
    }
    return !has_unmatched;
}

static bool is_free(struct search *search, uint32_t number)
{
    const struct ut_rank_status *rank = &search->job->ranks[number];
    bool has_waiter = false;

    for (uint32_t i = rank->first_thread; i < rank->first_thread + rank->thread_count; i++) {
        if (!decides(search->job, i))
            continue;
        if (may_go_on(search, i))
            return true;
        has_waiter = true;
    }
    return !has_waiter;
}

/* Sweeps go up and down in turn, since ranks mostly wait in chains of neighbours. */
static void free_ranks(struct search *search)
{
    uint32_t count = search->job->rank_count;

    memset(search->is_stuck, true, count);
    for (uint32_t before = UINT32_MAX; before != search->free_ranks;) {
        before = search->free_ranks;
        search->sweep++;
        UT_FOR_EACH(collective, search->hangs->collectives.list) {
            collective->is_open =
                collective->missing.count == 0 ||
                (collective->needs_all
                     ? first_with(search, &collective->missing, true, NO_RANK) == NO_RANK
                     : first_with(search, &collective->missing, false, NO_RANK) != NO_RANK);
        }
        for (uint32_t i = 0; i < count; i++) {
            uint32_t rank = search->sweep % 2 ? i : count - 1 - i;

            if (search->is_stuck[rank] && is_free(search, rank)) {
                search->is_stuck[rank] = false;
                search->free_ranks++;
            }
        }
    }
}

static uint32_t waiter_of(const struct ut_job_state *job, uint32_t rank)
{
    uint32_t index = job->ranks[rank].first_thread;

    while (!decides(job, index))
        index++;
    return index;
}

/* One of the stuck ranks that a stuck one waits for. */
static uint32_t awaited_by(const struct search *search, uint32_t rank)
{
    uint32_t index = waiter_of(search->job, rank), place = 0;
    struct ut_ids members = { 0 };

    while (search->matched[index] >> place & 1)
        place++;

    const struct ut_spool_wait *wait = &search->job->threads.items[index].place.waits[place];

    if (ut_wait_is_collective(wait))
        return first_with(search, &ut_awaited_find(&search->hangs->collectives, wait)->missing,
                          true, NO_RANK);
    if (wait->peer != UT_WAIT_ANY)
        return (uint32_t)wait->peer;
    ut_list_members(search->job, wait->comm, &members);

    uint32_t other = first_with(search, &members, true, rank);

    UT_VECTOR_FREE(&members);
    return other == NO_RANK ? rank : other;
}

static void add_cycle(struct search *search, uint32_t first)
{
    struct ut_cycle cycle = { .is_certain = true };
    uint32_t rank = first;

    do {
        uint32_t index = waiter_of(search->job, rank);
        const struct ut_thread_status *thread = &search->job->threads.items[index];

        *UT_APPEND(&cycle.threads) = index;
        cycle.is_certain &= !search->matched[index] && has_settled(search->job, thread) &&
                            !may_be_in_transfer(search, thread);
    } while ((rank = awaited_by(search, rank)) != first);
    *UT_APPEND(&search->hangs->cycles) = cycle;
}

static void find_cycles(struct search *search)
{
    for (uint32_t start = 0; start < search->job->rank_count; start++) {
        uint32_t rank = start;

        for (; rank != NO_RANK && search->is_stuck[rank] && !search->visited_from[rank];
             rank = awaited_by(search, rank))
            search->visited_from[rank] = start + 1;
        if (rank != NO_RANK && search->visited_from[rank] == start + 1)
            add_cycle(search, rank);
    }
}

void ut_hangs_find(struct ut_hangs *hangs, const struct ut_job_state *job)
{
    struct search search = {
        .job = job,
        .hangs = hangs,
        .is_stuck = UT_NEW(bool, job->rank_count),
        .visited_from = UT_NEW(uint32_t, job->rank_count),
        .matched = UT_NEW(uint16_t, job->threads.count),
    };

    *hangs = (struct ut_hangs){ 0 };
    for (uint32_t rank = 0; rank < job->rank_count; rank++)
        search.anyone_sends_ahead |= job->ranks[rank].sends_ahead;
    read_waits(&search);
    free_ranks(&search);
    find_cycles(&search);
    ut_map_free(&search.swept_comms);
    free(search.is_stuck);
    free(search.visited_from);
    free(search.matched);
}

void ut_hangs_free(struct ut_hangs *hangs)
{
    for (size_t i = 0; i < hangs->cycles.count; i++)
        UT_VECTOR_FREE(&hangs->cycles.items[i].threads);
    ut_awaited_free(&hangs->collectives);
    UT_VECTOR_FREE(&hangs->cycles);
}
